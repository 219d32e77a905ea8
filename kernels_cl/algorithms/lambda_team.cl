// How the LOOM_TEAM_LANES work-items of one point act together. Where there are warps, a team of up to 32 is part of
// one, and takes its own way beside the others of its work-group. Any other team uses its work-group's barriers, and
// shares them with up to LOOM_MOST_TEAMS.
#include <gridloom/detail/async_copy.cl>
#include <gridloom/detail/sub_group.cl>

#define LOOM_IN_WARP (LOOM_WARPS && LOOM_TEAM_LANES <= 32)

LOOM_INLINE void loom_barrier(void) {
#if LOOM_IN_WARP
  loom_barrier_among(LOOM_TEAM_LANES);
#else
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
#endif
}

// Ends the copies into one slot of a ring, and waits for those into the next.
#define LOOM_AWAIT_SLOT(slots) \
  LOOM_CLOSE_BATCH_();         \
  LOOM_AWAIT_BATCHES_((slots)-1)

// With shuffles, only the first lane of each warp is ever read through local memory.
#define LOOM_LANES_IN_SLOT (LOOM_WARPS ? 32 : 1)
#define LOOM_SLOTS ((LOOM_TEAM_LANES + LOOM_LANES_IN_SLOT - 1) / LOOM_LANES_IN_SLOT)

// The bits that lane `source` gives. All lanes must call it. `is_near` if that lies in the caller's aligned run of 32.
LOOM_INLINE ulong loom_exchange(local ulong* slots, ulong bits, int source, bool is_near, bool is_wide) {
#if LOOM_WARPS
  const uint near = LOOM_IN_WARP ? LOOM_TEAM_LANES : 32;
  if (is_near)
    return upsample(is_wide ? loom_shuffle_among(bits >> 32, source, near) : 0u,
                    loom_shuffle_among(bits, source, near));
#endif
  const uint lane = (uint)get_local_id(0) % LOOM_TEAM_LANES;
  if (lane % LOOM_LANES_IN_SLOT == 0) slots[lane / LOOM_LANES_IN_SLOT] = bits;
  barrier(CLK_LOCAL_MEM_FENCE);
  bits = slots[source / LOOM_LANES_IN_SLOT];
  barrier(CLK_LOCAL_MEM_FENCE);
  return bits;
}
#define LOOM_EXCHANGE_INTEGER(value, source, is_near) loom_exchange(c->slots, value, source, is_near, sizeof(value) > 4)
#define LOOM_EXCHANGE_FLOAT(value, source, is_near) \
  as_float((uint)LOOM_EXCHANGE_INTEGER(as_uint(value), source, is_near))
#define LOOM_EXCHANGE_DOUBLE(value, source, is_near) as_double(LOOM_EXCHANGE_INTEGER(as_ulong(value), source, is_near))
