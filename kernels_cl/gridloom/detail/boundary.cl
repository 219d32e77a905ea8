// What lies beyond the ends of an axis a b c d.
#ifndef LOOM_BOUNDARY_CL
#define LOOM_BOUNDARY_CL

#include <gridloom/detail/sub_group.cl>

#define LOOM_CLAMP 0     // a a | a b c d | d d
#define LOOM_WRAP 1      // c d | a b c d | a b
#define LOOM_MIRROR 2    // c b | a b c d | c b
#define LOOM_CONSTANT 3  // k k | a b c d | k k

// The index that stands for `index` on an axis of at least one element, or -1 for the constant.
LOOM_INLINE long loom_bound(long index, long extent, int boundary) {
  if (boundary == LOOM_CLAMP) return index < 0 ? 0 : index < extent ? index : extent - 1;
  if (boundary == LOOM_CONSTANT) return (ulong)index < (ulong)extent ? index : -1;
  const long period = boundary == LOOM_WRAP || extent == 1 ? extent : 2 * extent - 2;
  index += index < 0 ? period : index >= period ? -period : 0;
  if ((ulong)index >= (ulong)period) index = (index % period + period) % period;
  return index < extent ? index : period - index;
}

#endif
