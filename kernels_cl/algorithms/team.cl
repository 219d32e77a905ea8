// Teams of 32 neighbouring work-items. On NVIDIA a team is a warp, which needs no local memory to act together.
#ifndef LOOM_TEAM_CL
#define LOOM_TEAM_CL

#include <algorithms/base.cl>

#define LOOM_TEAM 32
#define LOOM_TEAMS (LOOM_GROUP / LOOM_TEAM)

LOOM_INLINE uint loom_lane(void) { return (uint)get_local_id(0) % LOOM_TEAM; }
LOOM_INLINE uint loom_team(void) { return (uint)get_local_id(0) / LOOM_TEAM; }

// A bit for each work-item of the team before this one.
LOOM_INLINE uint loom_earlier_lanes(void) { return (1u << loom_lane()) - 1; }

// Orders the team's accesses to local memory. With LOOM_PTX the whole team must call it; otherwise the whole group.
LOOM_INLINE void loom_team_barrier(void) {
#if LOOM_PTX
  asm volatile("bar.warp.sync 0xffffffff;" ::: "memory");
#else
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
}

#if LOOM_PTX
// A bit for each work-item of the team in which the condition holds.
LOOM_INLINE uint loom_ballot(uint condition) {
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; vote.sync.ballot.b32 %0, p, 0xffffffff; }" : "+r"(condition));
  return condition;
}
#endif

#endif
