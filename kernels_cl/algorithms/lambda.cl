// What the code that is generated from a lambda uses.
#include <algorithms/base.cl>
#include <gridloom/grid.cl>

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

// A wide store of four numbers, which must be aligned for all four.
#define LOOM_STORE_FOUR(T, four, pointer) *(global T##4 *)(pointer) = (T##4)(four[0], four[1], four[2], four[3])
