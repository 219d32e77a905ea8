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

// For a finite a that is 2^62 times the least normal number or more, so that the residual does not underflow.
INLINE real cbrt_moderate(real a) {
  // Negating a third of the bits gives the reciprocal to 4%.
  const uword third = (as_uword(a) >> (WORD_BITS / 2)) * (((unit)1 << (WORD_BITS / 2)) / 3);
  const real guess = as_real(EXPONENT_FIELD(4 * BIAS) / 3 - EXPONENT_FIELD(1) / 16 - third);
  const real rest = fused(-a * guess, guess * guess, 1);
  // The series of (1 - rest)^(-1/3), whose coefficients are 1/3, 2/9 and 14/81.
  real inverse = fused(guess * rest, fused(fused(rest, 0x1.61f9aep-3f, 0x1.c71c72p-3f), rest, THIRD), guess);
#if DOUBLE
  inverse = fused(inverse * THIRD, fused(-a * inverse, inverse * inverse, 1), inverse);
#endif
  const real inverse_square = inverse * inverse;
  const real root = a * inverse_square;
  const pair square = exact_product(root, root);
  const real miss = fused(-square.lo, root, fused(-square.hi, root, a));
  return fused(miss, inverse_square * THIRD, root);
}

ENTRY real loom_cbrt(real x) {
  const real a = fabs(x);
  const real usual = flipped(cbrt_moderate(a), as_uword(x));
  const mask is_unusual = as_uword(a) - EXPONENT_FIELD(63) >= EXPONENT_MASK - EXPONENT_FIELD(63);
  if (rarely(is_unusual)) {
    const real small = flipped(cbrt_moderate(a * 0x1p96f) * 0x1p-32f, as_uword(x));
    return is_unusual ? a > 0 && a < 1 ? small : x : usual;
  }
  return usual;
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
