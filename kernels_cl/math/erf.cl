// The error function and its complement.

ENTRY real loom_erf(real x) {
  // Near 0 it is an odd polynomial.
  const real z = x * x;
  const real inner = fused(x, erf_near_series(z), x);
  // Further out it is 1 - e^v, where -v is a^2 plus a polynomial. At the bound it has rounded to 1.
  const real a = at_most(fabs(x), BY_TYPE(4, 6));
  const real v = fused(-a, a, erf_far_series(a - 1));
  const real n = shifted_exponent(v) - ROUNDER;
  const real r = exp_rest(v, n);
  const real power = power_of_two(n);
  const real outer = fused(-power * r, exp_slope(r), 1 - power);
  return a < ERF_SWITCH ? inner : flipped(outer, as_uword(x));
}

// e^(a^2) erfc(a), for a >= 0. It is v times a polynomial in 1 - v, where v = 4 / (a + 2) maps the half-line to (0, 2].
INLINE pair scaled_erfc(real a) {
  const real inverse = reciprocal(a + 2);
  // Dropping v's last bits makes 1 - v and 4 - 2 v exact.
  const real v = fused(inverse, 4, 2) - 2;
  const real v_low = fused(-v, a, fused(v, -2, 4)) * inverse;
  const pair t = pair_of(1 - v, -v_low);
  const real tail = erfc_series(t.hi);
  const pair inner = plus_small(fused_pair(tail, t.hi, ERFC_1), fused(tail, t.lo, ERFC_1_LOW));
  return pair_product(pair_step(inner, t, ERFC_0, ERFC_0_LOW), pair_of(v, v_low));
}

ENTRY real loom_erfc(real x) {
  // At the bound the result has rounded to 0 or 2.
  const real a = at_most(fabs(x), BY_TYPE(10.125f, 27.25));
  const pair exponent = exact_product(-a, a);
  const real n = shifted_exponent(exponent.hi) - ROUNDER;
  const pair m = pair_product(exp_reduced(exponent, n), scaled_erfc(a));
  // The power is 2^64 too large, so that it is normal.
  const real power = power_of_two(n + 64);
  const pair tail = times_exactly(m, power * -0x1p-64f);
  return x < 0 ? rounded(plus_small(ordered_sum(2, tail.hi), tail.lo)) : rounded(m) * power * 0x1p-64f;
}
