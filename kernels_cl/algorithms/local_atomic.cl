// The functions of <gridloom/atomic.cl> for local memory, as loom_local_atomic_OP_T.
#include <gridloom/atomic.cl>

// OP ends in an underscore, as some drivers make min and max macros.
#define LOOM_LOCAL_(OP, T) LOOM_INLINE T loom_local_atomic_##OP##T(volatile local T* target, T value)
#define LOOM_LOCAL_CALL_(OP, T, NAME) \
  LOOM_LOCAL_(OP, T) { return NAME(target, value); }

#define LOOM_LOCAL_COMPARE_(T, NAME)                                                                      \
  LOOM_INLINE T loom_local_atomic_compare_exchange_##T(volatile local T* target, T expected, T desired) { \
    return NAME(target, expected, desired);                                                               \
  }

#define LOOM_LOCAL_LOOP_(OP, T, BITS, UPDATE)                                            \
  LOOM_LOCAL_(OP, T) {                                                                   \
    LOOM_ATOMIC_RETRY_(local, loom_local_atomic_compare_exchange_##BITS,                 \
                       LOOM_LIKELY_BITS_((volatile local BITS*)target), T, BITS, UPDATE) \
  }

#define LOOM_LOCAL_NUMBER_(T, BITS)                          \
  LOOM_LOCAL_LOOP_(add_, T, BITS, old + value)               \
  LOOM_LOCAL_LOOP_(sub_, T, BITS, old - value)               \
  LOOM_LOCAL_LOOP_(exchange_, T, BITS, value)                \
  LOOM_LOCAL_LOOP_(min_, T, BITS, value < old ? value : old) \
  LOOM_LOCAL_LOOP_(max_, T, BITS, old < value ? value : old)

#define LOOM_LOCAL_NARROW_(T)                 \
  LOOM_LOCAL_COMPARE_(T, atomic_cmpxchg)      \
  LOOM_LOCAL_CALL_(add_, T, atomic_add)       \
  LOOM_LOCAL_CALL_(sub_, T, atomic_sub)       \
  LOOM_LOCAL_CALL_(exchange_, T, atomic_xchg) \
  LOOM_LOCAL_CALL_(min_, T, atomic_min)       \
  LOOM_LOCAL_CALL_(max_, T, atomic_max)       \
  LOOM_LOCAL_CALL_(and_, T, atomic_and)       \
  LOOM_LOCAL_CALL_(or_, T, atomic_or)         \
  LOOM_LOCAL_CALL_(xor_, T, atomic_xor)

#define LOOM_LOCAL_WIDE_(T)                \
  LOOM_LOCAL_COMPARE_(T, atom_cmpxchg)     \
  LOOM_LOCAL_NUMBER_(T, T)                 \
  LOOM_LOCAL_LOOP_(and_, T, T, old& value) \
  LOOM_LOCAL_LOOP_(or_, T, T, old | value) \
  LOOM_LOCAL_LOOP_(xor_, T, T, old ^ value)

LOOM_LOCAL_NARROW_(int)
LOOM_LOCAL_NARROW_(uint)
LOOM_LOCAL_NUMBER_(float, uint)
#if LOOM_ATOMICS64
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
LOOM_LOCAL_WIDE_(long)
LOOM_LOCAL_WIDE_(ulong)
#if LOOM_FP64
LOOM_LOCAL_NUMBER_(double, ulong)
#endif
#endif
