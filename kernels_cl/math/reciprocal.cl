// Reciprocals and their square roots, by Newton's method from a guess that the bits give. That is as quick as an exact
// division, and has the same bits on devices that lack one.

// 1 / x to about an ulp, where both are normal.
INLINE real reciprocal(real x) {
  // Negating the bits gives it to 5%.
  real y = as_real(as_uword((real)0x1.e6p-1f) + EXPONENT_FIELD(BIAS) - as_uword(x));
  real miss = fused(-x, y, 1);
  y = fused(y, fused(miss, miss, miss), y);
#if DOUBLE
  miss = fused(-x, y, 1);
  y = fused(y, fused(miss, miss, miss), y);
#endif
  return fused(y, fused(-x, y, 1), y);
}

// From a y for which x y^2 = 1 - miss, a 1 / sqrt(x) with three times the correct bits.
INLINE real refined_rsqrt(real y, real miss) { return fused(y * miss, fused(miss, 0.375f, 0.5f), y); }

// 1 / sqrt(x) to 9 bits for a float and 27 for a double, where x is normal. It stays finite at 0.
INLINE real rough_rsqrt(real x) {
  // Halving and negating the bits gives a guess whose x y^2 is in [1, 32/27].
  const real guess = as_real(EXPONENT_FIELD(3 * BIAS) / 2 - (as_uword(x) >> 1));
  const real y = guess * rsqrt_series(x * guess * guess);
  return BY_TYPE(y, refined_rsqrt(y, fused(-x * y, y, 1)));
}
