// x^y, as e^(y log(x)). The product's absolute error is the result's relative one, so the logarithm needs as many extra
// bits as an exponent has.

// About sqrt(1/2), which centres s below on 0.
#define PRECISE_LOG_LEAST 0x1.6ap-1f

// A tight pair, by log(m) = 2 atanh(s / 2) = s + s^3 / 12 + ..., where s = 2 (m - 1) / (m + 1).
INLINE pair precise_log(factors parts) {
  const real f = parts.mantissa - 1;
  const real half_f = 0.5f * f;
  const real inverse = reciprocal(1 + half_f);
  const real s = f * inverse;
  const real s_low = fused(-s, half_f, f - s) * inverse;
  const pair square = exact_product(s, s);
  const pair cube = pair_times(square, s);
  const pair weight =
      plus_small(fused_pair(precise_log_series(square.hi), square.hi, PRECISE_LOG_0), PRECISE_LOG_0_LOW);
  const pair sum = fused_pair(cube.hi, weight.hi, s);
  // s_low counts 1 / (1 - s^2 / 4) times.
  const real slope = fused(fused(square.hi, 0x1.08p-4f, 0.25f), square.hi, 1);
  const real low = fused(s_low, slope, fused(cube.lo, weight.hi, fused(cube.hi, weight.lo, sum.lo)));
  return plus_multiple(pair_of(sum.hi, low), parts.exponent, LN2, LN2_LOW);
}

// C's rules for signs, zeros, infinities and NaN, given |x|^y as `size`.
INLINE real pow_by_cases(real x, real y, real size) {
  const mask is_whole = nearest_whole(fabs(y)) == fabs(y);
  const real with_sign = is_whole && is_odd(fabs(y)) ? flipped(size, as_uword(x)) : size;
  const mask is_one = y == 0 || x == 1 || (x == -1 && fabs(y) == ENDLESS);
  return y == 2 ? x * x : is_one ? 1 : x < 0 && x > -ENDLESS && !is_whole ? UNDEFINED : with_sign;
}

ENTRY real loom_pow(real x, real y) {
  // The commonest power is one product. Beside other powers it is an unusual case, with the same result.
  if (!any_lane(y != 2)) return x * x;
  const factors parts = factor(fabs(x), PRECISE_LOG_LEAST);
  const pair exponent = pair_times(precise_log(parts), y);
  const real shifted = shifted_exponent(exponent.hi);
  const real n = shifted - ROUNDER;
  const real m = rounded(exp_reduced(exponent, n));
  const real usual = scaled_nearby(m, shifted);
  const mask is_unusual = !(fabs(n) < BIAS - 1 && x > 0 && y != 2);
  if (rarely(is_unusual)) {
    const real size = scaled_widely(m, fabs(parts.exponent) == ENDLESS ? parts.exponent * y : n);
    return is_unusual ? pow_by_cases(x, y, size) : usual;
  }
  return usual;
}
