// Exponentials. With x = n log(2) + r and |r| <= log(2) / 2, e^x is 2^n e^r.

INLINE real shifted_exponent(real x) { return fused(x, LOG2_E, ROUNDER); }

// The inner step is exact.
INLINE real exp_rest(real x, real n) { return fused(n, -LN2_LOW, fused(n, -LN2, x)); }

// (e^r - 1) / r.
INLINE real exp_slope(real r) { return fused(exp_series(r), r, 1); }

ENTRY real loom_exp(real x) {
  const real shifted = shifted_exponent(x);
  const real r = exp_rest(x, shifted - ROUNDER);
  return scaled(fused(exp_slope(r), r, 1), shifted);
}

ENTRY real loom_exp2(real x) {
  const real shifted = x + ROUNDER;
  const real r = x - (shifted - ROUNDER);
  return scaled(fused(exp2_series(r), r, 1), shifted);
}

// e^x / 2^n - 1, to about five more bits than a number has. x must be tight, and the result is not.
INLINE pair expm1_reduced(pair x, real n) {
  const real r = fused(n, -LN2, x.hi);
  const real r_low = fused(n, -LN2_LOW, x.lo);
  const pair start = fused_pair(0.5f * r, r, r);
  const real tail = fused(r * r * r, expm1_series(r), start.lo);
  return pair_of(start.hi, fused(r_low, start.hi + tail, r_low) + tail);
}

// e^x / 2^n, likewise.
INLINE pair exp_reduced(pair x, real n) {
  const pair excess = expm1_reduced(x, n);
  return plus_small(ordered_sum(1, excess.hi), excess.lo);
}

// (e^x - 1) / 2. The half keeps the power of two finite for as long as e^x is.
INLINE pair half_expm1(real x) {
  const real n = shifted_exponent(x) - ROUNDER;
  const pair excess = expm1_reduced(pair_of(x, 0), n);
  const real power = power_of_two(n - 1);
  const pair whole = ordered_sum(power, -0.5f);
  return plus_small(fused_pair(power, excess.hi, whole.hi), fused(power, excess.lo, whole.lo));
}

ENTRY real loom_expm1(real x) {
  // Past these the result is -1, or overflows.
  const real bounded = at_most(at_least(x, -40), BY_TYPE(88.875f, 709.875));
  return fabs(x) < NEGLIGIBLE * NEGLIGIBLE ? x : 2 * rounded(half_expm1(bounded));
}
