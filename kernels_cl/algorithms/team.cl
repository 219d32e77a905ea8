// Teams of 32 neighbouring work-items. Where sub-groups are narrower, or there are none, local memory makes up for
// them.
#ifndef LOOM_TEAM_CL
#define LOOM_TEAM_CL

#include <algorithms/base.cl>

#define LOOM_TEAM 32
#define LOOM_TEAMS (LOOM_GROUP / LOOM_TEAM)

LOOM_INLINE uint loom_lane(void) { return (uint)get_local_id(0) % LOOM_TEAM; }
LOOM_INLINE uint loom_team(void) { return (uint)get_local_id(0) / LOOM_TEAM; }

// A bit for each work-item of the team before this one.
LOOM_INLINE uint loom_earlier_lanes(void) { return (1u << loom_lane()) - 1; }

// Orders the team's accesses to local memory. With LOOM_WARPS the whole team must call it; otherwise the whole group.
LOOM_INLINE void loom_team_barrier(void) {
#if LOOM_WARPS
  loom_sub_group_barrier();
#else
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
}

// Transposes the team's 32 x 32 bits, which is 32 ballots at once: bit j of lane k's result is bit k of lane j's word.
// `room` has LOOM_TRANSPOSE_ROOM words, and is free again after a barrier.
#define LOOM_TRANSPOSE_ROOM (LOOM_WARPS ? 1 : LOOM_GROUP)
LOOM_INLINE uint loom_transpose_bits(uint word, local uint* room) {
  const uint lane = loom_lane(), width = loom_shuffle_width();
  // Shuffles transpose each square of a sub-group's width.
  LOOM_EACH(level, 5) {
    const uint d = 1 << level, low = ~0u / ((1u << d) + 1);
    if (d >= width) continue;
    const uint other = loom_shuffle_word(word, lane ^ d);
    word = (lane & d) != 0 ? (word & ~low) | (other >> d & low) : (word & low) | (other << d & ~low);
  }
#if !LOOM_WARPS
  room[get_local_id(0)] = word;
  barrier(CLK_LOCAL_MEM_FENCE);
  word = 0;
  LOOM_EACH(first, LOOM_TEAM) {
    if ((first & (width - 1)) != 0) continue;
    const uint other = room[loom_team() * LOOM_TEAM + first + (lane & (width - 1))];
    word |= (other >> (lane & -width) & ~0u >> (32 - width)) << first;
  }
#endif
  return word;
}

#endif
