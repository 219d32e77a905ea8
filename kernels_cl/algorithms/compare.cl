// LOOM_AT_MOST(a, b) is a <= b for elements, with the same answer on every device.
//
// With LOOM_FLUSHES, the elements are floats, and the device may take subnormal ones for zero. Their bits decide then.
#ifndef LOOM_COMPARE_CL
#define LOOM_COMPARE_CL

#include <algorithms/base.cl>

#if LOOM_FLUSHES
LOOM_INLINE bool loom_at_most(int a, int b) {
  const int a_size = a & INT_MAX, b_size = b & INT_MAX, infinity = 0x7f800000;
  return (a_size <= infinity) & (b_size <= infinity) & ((a < 0 ? -a_size : a_size) <= (b < 0 ? -b_size : b_size));
}
#define LOOM_AT_MOST(a, b) loom_at_most(as_int(a), as_int(b))
#else
#define LOOM_AT_MOST(a, b) ((a) <= (b))
#endif

#endif
