// Rounding to a whole number, on a device. The results are exact, so the host uses <cmath>.
//
// A CPU has instructions for this, where its driver's functions may take dozens. Elsewhere, a driver that needs it is
// kept from NaN and from numbers too large to have a fraction.

#define BY_DRIVER(name, x) (LOOM_MISROUNDS_CONSTANTS ? (fabs(x) < WHOLE ? name(x) : x) : name(x))

INLINE real loom_floor(real x) {
#if __clang_major__ >= 14 && (defined(__SSE4_1__) || defined(__aarch64__))
  return __builtin_elementwise_floor(x);
#else
  return BY_DRIVER(floor, x);
#endif
}

INLINE real loom_ceil(real x) { return -loom_floor(-x); }

INLINE real loom_trunc(real x) {
#if __clang_major__ >= 14 && (defined(__SSE4_1__) || defined(__aarch64__))
  return __builtin_elementwise_trunc(x);
#else
  return BY_DRIVER(trunc, x);
#endif
}

INLINE real loom_rint(real x) {
#if __clang_major__ >= 14 && (defined(__SSE4_1__) || defined(__aarch64__))
  return __builtin_elementwise_roundeven(x);
#else
  return BY_DRIVER(rint, x);
#endif
}

// With the last number below 1/2, only a half or more reaches the next whole one.
INLINE real loom_round(real x) {
  return loom_trunc(x + flipped(as_real((uword)(EXPONENT_FIELD(BIAS - 1) - 1)), as_uword(x)));
}
