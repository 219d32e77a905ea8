// What the code that is generated from a lambda uses.
#include <algorithms/base.cl>

// A body without loops is unrolled, which spares a GPU the set-up of a pointer for each of its accesses.
#if LOOM_STRAIGHT
#define LOOM_LAST_AXIS_(space, d, k)                                                                                   \
  for (long loom_first = get_global_id(d); loom_first < (space).count[d]; loom_first += 4 * (ulong)get_global_size(d)) \
    LOOM_EACH(loom_turn, 4)                                                                                            \
      for (long k = loom_first + loom_turn * (ulong)get_global_size(d), loom_due = k < (space).count[d]; loom_due;     \
           loom_due = 0)
#endif
#include <gridloom/grid.cl>

// An element's place in a row-major array. A GPU multiplies 32 bits in one step, and 64 in several. In a body with
// loops the column stays wide, so that unrolled passes share one address.
#if LOOM_HUGE_ARRAYS || LOOM_CONTIGUOUS
#define LOOM_AT(row, extent, column) ((row) * (extent) + (column))
#elif LOOM_STRAIGHT && LOOM_PTX
// Written in C, this is widened again and masked.
LOOM_INLINE uint LOOM_AT(uint row, uint extent, uint column) {
  asm("mad.lo.u32 %0, %1, %2, %0;" : "+r"(column) : "r"(row), "r"(extent));
  return column;
}
#elif LOOM_STRAIGHT
#define LOOM_AT(row, extent, column) ((uint)(row) * (uint)(extent) + (uint)(column))
#else
#define LOOM_AT(row, extent, column) ((long)((int)(row) * (int)(extent)) + (column))
#endif

// In checked mode: whether an index is bad. The first one is left in `faults` for the host.
LOOM_INLINE bool loom_is_fault(long index, long begin, long end, bool of_share, global long* faults) {
  if (index >= begin && index < end) return false;
  if (atomic_xchg((volatile global int*)faults, 1) == 0) {
    faults[1] = index;
    faults[2] = end;
    faults[3] = of_share;
  }
  return true;
}
#define loom_out_of_range(index, extent, faults) loom_is_fault(index, 0, extent, false, faults)
#define loom_out_of_reach(row, begin, end, faults) loom_is_fault(row, begin, end, true, faults)

// A GPU reaches its memory's speed only with wide accesses, so a work-item takes four points in a row where it can.
LOOM_INLINE bool loom_suits_fours(loom_space space) {
  return space.step[0] == 1 && space.count[0] > 3 * (long)get_global_size(0);
}

#define LOOM_FOR_FOURS(space, first)                                                                                 \
  for (long first = (space).begin[0] + 4 * (long)get_global_id(0); first + 4 <= (space).begin[0] + (space).count[0]; \
       first += 4 * (long)get_global_size(0))

LOOM_INLINE loom_space loom_after_fours(loom_space space) {
  space.begin[0] += space.count[0] & ~3l;
  space.count[0] &= 3;
  return space;
}

// A CPU's loop over eight points at a time. At a row's end its last point is repeated, which is harmless as all lanes
// load before any stores, and keeps every point on the same code.
#define LOOM_FOR_EIGHTS(space, rank) \
  LOOM_ROWS_(space, rank) for (long loom_x = loom_at.x; loom_x < loom_at.x_end; loom_x += 8)
#define LOOM_EIGHT_ARE_CONSECUTIVE(space) ((space).step[0] == 1 && loom_x + 8 <= loom_at.x_end)
#define LOOM_EIGHT_FROM(first) ((first) + (long8)(0, 1, 2, 3, 4, 5, 6, 7))
#define LOOM_EIGHT_INDICES(space) LOOM_INDEX_(space, 0, min(LOOM_EIGHT_FROM(loom_x), (long8)(loom_at.x_end - 1)))

#define LOOM_LOAD_FOUR(T, four, pointer)                                        \
  do {                                                                          \
    const T##4 wide = *(global const T##4 *)(pointer);                          \
    four[0] = wide.s0, four[1] = wide.s1, four[2] = wide.s2, four[3] = wide.s3; \
  } while (0)
#define LOOM_STORE_FOUR(T, four, pointer) *(global T##4 *)(pointer) = (T##4)(four[0], four[1], four[2], four[3])
