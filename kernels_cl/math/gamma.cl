// The gamma function and its logarithm. Both come from log|gamma(x)| as a pair.

// From here on Stirling's series serves.
#define STIRLING_FROM 8

// 1 / x for x > 0, where it multiplies a term too small to matter if x is extreme.
INLINE real bounded_reciprocal(real x) { return reciprocal(at_least(at_most(x, 0x1p60f), 0x1p-60f)); }

INLINE pair precise_log_of_pair(pair x) {
  return plus_small(precise_log(factor(x.hi, PRECISE_LOG_LEAST)), x.lo * bounded_reciprocal(x.hi));
}

// log(gamma(2 + t)), for |t| <= 1/2.
INLINE pair log_gamma_near_two(real t) {
  const pair x = pair_of(t, 0);
  const pair inner = plus_small(fused_pair(lgamma_series(t), t, LGAMMA_2), LGAMMA_2_LOW);
  return pair_times(pair_step(pair_step(inner, x, LGAMMA_1, LGAMMA_1_LOW), x, LGAMMA_0, LGAMMA_0_LOW), t);
}

// (x - 1/2) (log(x) - 1) + (log(2 pi) - 1) / 2 + 1 / (12 x) - ...
INLINE pair stirling(real x, pair log_x) {
  const real inverse = bounded_reciprocal(x);
  const pair rest = plus_small(fused_pair(stirling_series(inverse * inverse), inverse, STIRLING), STIRLING_LOW);
  // In halves, no step overflows before the result does.
  const pair leading = pair_product(plus_small(ordered_sum(log_x.hi, -1), log_x.lo), ordered_sum(0.5f * x, -0.25f));
  const pair sum = times_exactly(pair_sum(leading, times_exactly(rest, 0.5f)), 2);
  return either(leading.hi < ENDLESS, sum, pair_of(leading.hi, 0));
}

// For x >= -1/2. Below STIRLING_FROM, gamma(x + 1) = x gamma(x) leads to the neighbourhood of 2.
INLINE pair log_gamma_direct(real x) {
  const mask is_large = x >= STIRLING_FROM;
  const real n = (x + ROUNDER) - ROUNDER;
  const real t = x - n;
  pair steps = either(n == 0, times_exactly(fused_pair(t, t, t), flipped(1, as_uword(t))), pair_of(n == 1 ? x : 1, 0));
  for (int k = 2; k < STIRLING_FROM; ++k) steps = pair_times(steps, n > (scalar)k ? t + (scalar)k : 1);
  const pair logarithm = precise_log_of_pair(either(is_large, pair_of(x, 0), steps));
  const pair small = pair_sum(log_gamma_near_two(t), times_exactly(logarithm, n < 2 ? -1 : (real)1));
  return either(is_large, stirling(x, logarithm), small);
}

// sin(pi f) / pi, for 0 <= f <= 1/2.
INLINE pair sine_of_half_turns(real f) {
  const pair z = exact_product(f, f);
  const pair inner = plus_small(fused_pair(sinpi_series(z.hi), z.hi, SINPI_1), SINPI_1_LOW);
  return pair_times(pair_step(pair_step(inner, z, SINPI_0, SINPI_0_LOW), z, 1, 0), f);
}

// Away from the poles. Further left, |gamma(-a)| is pi / (a |sin(pi a)| gamma(a)).
INLINE pair log_gamma(real x) {
  const mask is_reflected = x < -0.5f;
  const pair direct = log_gamma_direct(is_reflected ? -x : x);
  if (!any_lane(is_reflected)) return direct;
  const pair divisor = pair_times(sine_of_half_turns(fabs(x + nearest_whole(-x))), -x);
  return either(is_reflected, times_exactly(pair_sum(direct, precise_log_of_pair(divisor)), -1), direct);
}

INLINE mask is_pole(real x) { return x <= 0 && nearest_whole(-x) == -x; }

ENTRY real loom_lgamma(real x) {
  const real size = rounded(log_gamma(x));
  return is_pole(x) || x == ENDLESS ? ENDLESS : size;
}

ENTRY real loom_tgamma(real x) {
  const pair logarithm = log_gamma(at_most(x, 200));
  const real shifted = shifted_exponent(logarithm.hi);
  const real size = scaled(rounded(exp_reduced(logarithm, shifted - ROUNDER)), shifted);
  // It is negative between -1 and 0, -3 and -2, and so on.
  const real nearest = nearest_whole(fabs(x));
  const mask is_negative = x < 0 && is_odd(-x < nearest ? nearest : nearest + 1);
  return x == 0 ? flipped(ENDLESS, as_uword(x)) : is_pole(x) ? UNDEFINED : is_negative ? -size : size;
}
