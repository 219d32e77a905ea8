// Atomic updates of global memory, under one spelling for every type. Each gives the old value.
//
//   T loom_atomic_OP_T(volatile global T* target, T value)
//
// OP is add, sub, min, max or exchange; for integers also and, or, xor, and compare_exchange(target, expected,
// desired). T is int, uint or float, and on a device with 64-bit atomics long, ulong or double.
#ifndef LOOM_ATOMIC_CL
#define LOOM_ATOMIC_CL

// OP ends in an underscore, as some drivers make min and max macros.
#define LOOM_ATOMIC_(OP, T) static inline T loom_atomic_##OP##T(volatile global T* target, T value)
#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
// A CPU's driver has functions that are not inlined, and so loop to fetch an old value that may never be used.
#define LOOM_ATOMIC_BUILT_IN_(OP, T, NAME, CLANGS) \
  LOOM_ATOMIC_(OP, T) { return __atomic_##CLANGS(target, value, __ATOMIC_SEQ_CST); }
#define LOOM_LIKELY_BITS_(target) __atomic_load_n(target, __ATOMIC_RELAXED)
#else
#define LOOM_ATOMIC_BUILT_IN_(OP, T, NAME, CLANGS) \
  LOOM_ATOMIC_(OP, T) { return NAME(target, value); }
// OpenCL 1.2 has no atomic load. A plain one does for a guess, which the exchange then verifies.
#if LOOM_CHECKS_RACES
#define LOOM_LIKELY_BITS_(target) 0
#else
#define LOOM_LIKELY_BITS_(target) *(target)
#endif
#endif

// Retries until no other work-item has come between the read and the write. BITS is an integer of T's size.
#define LOOM_ATOMIC_RETRY_(SPACE, EXCHANGE, GUESS, T, BITS, UPDATE)                              \
  for (BITS expected = GUESS;;) {                                                                \
    const T old = as_##T(expected);                                                              \
    const BITS found = EXCHANGE((volatile SPACE BITS*)target, expected, as_##BITS((T)(UPDATE))); \
    if (found == expected) return old;                                                           \
    expected = found;                                                                            \
  }
#define LOOM_ATOMIC_LOOP_(OP, T, BITS, UPDATE)                                                                        \
  LOOM_ATOMIC_(OP, T) {                                                                                               \
    LOOM_ATOMIC_RETRY_(global, loom_atomic_compare_exchange_##BITS, LOOM_LIKELY_BITS_((volatile global BITS*)target), \
                       T, BITS, UPDATE)                                                                               \
  }

#define LOOM_ATOMIC_BASE_(T, PREFIX)                                                                   \
  static inline T loom_atomic_compare_exchange_##T(volatile global T* target, T expected, T desired) { \
    return PREFIX##_cmpxchg(target, expected, desired);                                                \
  }                                                                                                    \
  LOOM_ATOMIC_BUILT_IN_(add_, T, PREFIX##_add, fetch_add)                                              \
  LOOM_ATOMIC_BUILT_IN_(sub_, T, PREFIX##_sub, fetch_sub)                                              \
  LOOM_ATOMIC_BUILT_IN_(exchange_, T, PREFIX##_xchg, exchange_n)

#define LOOM_ATOMIC_EXTENDED_(T, PREFIX)                  \
  LOOM_ATOMIC_BUILT_IN_(min_, T, PREFIX##_min, fetch_min) \
  LOOM_ATOMIC_BUILT_IN_(max_, T, PREFIX##_max, fetch_max) \
  LOOM_ATOMIC_BUILT_IN_(and_, T, PREFIX##_and, fetch_and) \
  LOOM_ATOMIC_BUILT_IN_(or_, T, PREFIX##_or, fetch_or)    \
  LOOM_ATOMIC_BUILT_IN_(xor_, T, PREFIX##_xor, fetch_xor)

#define LOOM_ATOMIC_ORDER_(T, BITS)                           \
  LOOM_ATOMIC_LOOP_(min_, T, BITS, value < old ? value : old) \
  LOOM_ATOMIC_LOOP_(max_, T, BITS, old < value ? value : old)

#define LOOM_ATOMIC_EMULATED_(T)            \
  LOOM_ATOMIC_ORDER_(T, T)                  \
  LOOM_ATOMIC_LOOP_(and_, T, T, old& value) \
  LOOM_ATOMIC_LOOP_(or_, T, T, old | value) \
  LOOM_ATOMIC_LOOP_(xor_, T, T, old ^ value)

#define LOOM_ATOMIC_FLOAT_(T, BITS)                                                              \
  LOOM_ATOMIC_(sub_, T) { return loom_atomic_add_##T(target, -value); }                          \
  LOOM_ATOMIC_(exchange_, T) {                                                                   \
    return as_##T(loom_atomic_exchange_##BITS((volatile global BITS*)target, as_##BITS(value))); \
  }                                                                                              \
  LOOM_ATOMIC_ORDER_(T, BITS)

LOOM_ATOMIC_BASE_(int, atomic)
LOOM_ATOMIC_BASE_(uint, atomic)
LOOM_ATOMIC_EXTENDED_(int, atomic)
LOOM_ATOMIC_EXTENDED_(uint, atomic)

#if LOOM_FLOAT_ATOMICS && defined(__opencl_c_atomic_scope_device)
#define LOOM_ADD_BY_EXTENSION_(T) \
  atomic_fetch_add_explicit((volatile global atomic_##T*)target, value, memory_order_relaxed, memory_scope_device)
#endif

#if LOOM_PTX || (defined(LOOM_ADD_BY_EXTENSION_) && defined(__opencl_c_ext_fp32_global_atomic_add))
// The instruction may flush subnormal operands and results to zero. That is harmless if |value| >= 2^-101: a subnormal
// target is then under half an ulp of the value, and a sum that cancels is either 0 or at least 2^-125.
LOOM_ATOMIC_(add_, float) {
  if (!(fabs(value) < 0x1p-101f)) {
#if LOOM_PTX
    asm volatile("atom.global.add.f32 %0, [%1], %0;" : "+f"(value) : "l"(target) : "memory");
    return value;
#else
    return LOOM_ADD_BY_EXTENSION_(float);
#endif
  }
  // A value that leaves the total as it is, as a zero does, costs one load and never retries.
  volatile global uint* bits = (volatile global uint*)target;
  for (uint expected = *bits;;) {
    const uint sum = as_uint(as_float(expected) + value);
    const uint found = sum == expected ? expected : loom_atomic_compare_exchange_uint(bits, expected, sum);
    if (found == expected) return as_float(found);
    expected = found;
  }
}
#else
LOOM_ATOMIC_LOOP_(add_, float, uint, old + value)
#endif
LOOM_ATOMIC_FLOAT_(float, uint)

#if LOOM_ATOMICS64
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
LOOM_ATOMIC_BASE_(long, atom)
LOOM_ATOMIC_BASE_(ulong, atom)

#ifdef cl_khr_int64_extended_atomics
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
LOOM_ATOMIC_EXTENDED_(long, atom)
LOOM_ATOMIC_EXTENDED_(ulong, atom)
#else
LOOM_ATOMIC_EMULATED_(long)
LOOM_ATOMIC_EMULATED_(ulong)
#endif

#if LOOM_FP64
#if LOOM_PTX >= 60
LOOM_ATOMIC_(add_, double) {
  asm volatile("atom.global.add.f64 %0, [%1], %0;" : "+d"(value) : "l"(target) : "memory");
  return value;
}
#elif defined(LOOM_ADD_BY_EXTENSION_) && defined(__opencl_c_ext_fp64_global_atomic_add) && \
    defined(cl_khr_int64_extended_atomics)
LOOM_ATOMIC_(add_, double) { return LOOM_ADD_BY_EXTENSION_(double); }
#else
LOOM_ATOMIC_LOOP_(add_, double, ulong, old + value)
#endif
LOOM_ATOMIC_FLOAT_(double, ulong)
#endif
#endif

#endif
