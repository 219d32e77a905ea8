// Conversions of half and bfloat16, which are held as the bits of a ushort, to and from float. They give the bits that
// gridloom/half.hpp does, and need no extension. A half needs no subnormal floats either. A name's final number counts
// its lanes.
#ifndef LOOM_SHORT_FLOATS_CL
#define LOOM_SHORT_FLOATS_CL

#include <algorithms/base.cl>

// For bits that are read or written through a pointer to half.
typedef ushort __attribute__((may_alias)) loom_half_bits;
typedef ushort8 __attribute__((may_alias)) loom_half_bits8;
typedef ushort16 __attribute__((may_alias)) loom_half_bits16;

#define LOOM_BFLOAT16_(N)                                                                                          \
  LOOM_INLINE float##N loom_from_bfloat16_##N(ushort##N bits) { return as_float##N(convert_uint##N(bits) << 16); } \
  LOOM_INLINE ushort##N loom_to_bfloat16_##N(float##N value) {                                                     \
    const uint##N bits = as_uint##N(value);                                                                        \
    return convert_ushort##N((bits & 0x7fffffffu) > 0x7f800000u ? (uint##N)0x7fff                                  \
                                                                : (bits + 0x7fffu + (bits >> 16 & 1u)) >> 16);     \
  }

#if LOOM_CONTIGUOUS
// A CPU's driver can vectorize these, where it calls a function for each vload_half.
#define LOOM_HALF_(N)                                                                                    \
  LOOM_INLINE float##N loom_from_half_##N(ushort##N narrow) {                                            \
    const uint##N bits = convert_uint##N(narrow), size = bits & 0x7fffu;                                 \
    const uint##N small = as_uint##N(convert_float##N(as_int##N(size)) * 0x1p-24f);                      \
    const uint##N large = (size << 13) + (size < 0x7c00u ? (uint##N)0x38000000 : (uint##N)0x70000000);   \
    const uint##N quiet = size > 0x7c00u ? (uint##N)0x400000 : (uint##N)0;                               \
    return as_float##N((size < 0x400u ? small : large) | quiet | (bits & 0x8000u) << 16);                \
  }                                                                                                      \
  LOOM_INLINE ushort##N loom_to_half_##N(float##N value) {                                               \
    const uint##N bits = as_uint##N(value), size = bits & 0x7fffffffu;                                   \
    const uint##N small = as_uint##N(as_float##N(size) + 0.5f) - 0x3f000000u;                            \
    const uint##N large = min((size - 0x38000000u + 0xfffu + (size >> 13 & 1u)) >> 13, (uint##N)0x7c00); \
    const uint##N number = (size < 0x38800000u ? small : large) | (bits >> 16 & 0x8000u);                \
    return convert_ushort##N(size > 0x7f800000u ? (uint##N)0x7fff : number);                             \
  }
#else
// A GPU has an instruction for each. OpenCL leaves a NaN's bits open.
#define LOOM_HALF_(N)                                                                                              \
  LOOM_INLINE float##N loom_from_half_##N(loom_half_bits##N bits) { return vload_half##N(0, (const half*)&bits); } \
  LOOM_INLINE ushort##N loom_to_half_##N(float##N value) {                                                         \
    loom_half_bits##N bits;                                                                                        \
    vstore_half##N##_rte(value, 0, (half*)&bits);                                                                  \
    return convert_ushort##N((as_uint##N(value) & 0x7fffffffu) > 0x7f800000u ? (uint##N)0x7fff                     \
                                                                             : convert_uint##N(bits));             \
  }
#endif

// A double as a float whose last bit is set if it is not exact, so that rounding it again gives what rounding once
// would.
#if LOOM_FP64
#define LOOM_TO_ODD_(N)                                                                          \
  LOOM_INLINE float##N loom_to_odd_##N(double##N value) {                                        \
    const int##N bits = as_int##N(convert_float##N(value));                                      \
    const double##N exact = fabs(value), near = fabs(convert_double##N(as_float##N(bits)));      \
    const int##N step = (convert_int##N(exact > near) & 1) - (convert_int##N(exact < near) & 1); \
    return as_float##N(bits + (~bits & 1) * step);                                               \
  }
#else
#define LOOM_TO_ODD_(N)
#endif

#define LOOM_SHORT_FLOATS_(N) LOOM_BFLOAT16_(N) LOOM_HALF_(N) LOOM_TO_ODD_(N)
#if LOOM_CONTIGUOUS && defined(__clang__) && defined(__F16C__)
// These become the processor's instructions, in a vectorized loop too.
LOOM_INLINE float loom_from_half_(loom_half_bits bits) { return __builtin_load_halff((const half*)&bits); }
LOOM_INLINE ushort loom_to_half_(float value) {
  loom_half_bits bits;
  __builtin_store_halff(value, (half*)&bits);
  return (as_uint(value) & 0x7fffffffu) > 0x7f800000u ? 0x7fff : bits;
}
LOOM_BFLOAT16_()
LOOM_TO_ODD_()
#else
LOOM_SHORT_FLOATS_()
#endif
LOOM_SHORT_FLOATS_(8) LOOM_SHORT_FLOATS_(16)

#endif
