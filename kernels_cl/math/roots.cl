// Roots, by Newton's method on their reciprocals, which needs no division. The last step has an exact residual.

INLINE real rsqrt_regular(real x) {
  const real y = rough_rsqrt(x);
  const pair root = exact_product(x, y);
  return refined_rsqrt(y, fused(-root.lo, y, fused(-root.hi, y, 1)));
}

ENTRY real loom_rsqrt(real x) {
  const real usual = rsqrt_regular(x);
  const mask is_unusual = is_irregular(x);
  if (rarely(is_unusual)) {
    const real special = x == 0 ? flipped(ENDLESS, as_uword(x)) : x == ENDLESS ? 0 : UNDEFINED;
    return x > 0 && x < LEAST_NORMAL ? rsqrt_regular(x * 0x1p64f) * 0x1p32f : is_unusual ? special : usual;
  }
  return usual;
}

ENTRY real loom_cbrt(real x) {
  // |x| is a 8^k, with a in [1/2, 4).
  const factors parts = factor(fabs(x), 1);
  const real k = fused(parts.exponent, THIRD, ROUNDER) - ROUNDER;
  const real spare = fused(k, -3, parts.exponent);
  const real a = parts.mantissa * power_of_two(spare);
  real inverse = cbrt_series(parts.mantissa - 1.5f) * (spare < 0 ? CBRT_2 : spare > 0 ? CBRT_HALF : (real)1);
#if DOUBLE
  inverse = fused(inverse * THIRD, fused(-a * inverse, inverse * inverse, 1), inverse);
#endif
  const real inverse_square = inverse * inverse;
  const real root = a * inverse_square;
  const pair square = exact_product(root, root);
  const real miss = fused(-square.lo, root, fused(-square.hi, root, a));
  const real size = fused(miss, inverse_square * THIRD, root) * power_of_two(k);
  return fabs(parts.exponent) < ENDLESS ? flipped(size, as_uword(x)) : x;
}

// For a >= b, where a^2 and its rounding error are normal.
INLINE real hypot_moderate(real a, real b) {
  const pair first = exact_product(a, a);
  const pair second = exact_product(b, b);
  return rounded(pair_root(plus_small(ordered_sum(first.hi, second.hi), first.lo + second.lo)));
}

ENTRY real loom_hypot(real x, real y) {
  const real a = fabs(x);
  const real b = fabs(y);
  const real greater = a > b ? a : b;
  const real lesser = a > b ? b : a;
  const real usual = hypot_moderate(greater, lesser);
  const mask is_unusual = as_uword(greater) - EXPONENT_FIELD(BIAS - 32) >= EXPONENT_FIELD(BIAS / 2 + 32);
  if (rarely(is_unusual)) {
    // This power of two brings the greater one near 1.
    const uword scale = as_uword(at_most(at_least(greater, LEAST_NORMAL), 1 / LEAST_NORMAL)) & EXPONENT_MASK;
    const real inverse = as_real(EXPONENT_FIELD(2 * BIAS) - scale);
    const real size = hypot_moderate(greater * inverse, lesser * inverse) * as_real(scale);
    return a == ENDLESS || b == ENDLESS ? ENDLESS : is_unusual ? size : usual;
  }
  return usual;
}
