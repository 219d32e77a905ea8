// Logarithms. With x = (1 + f) 2^e and |f| about 1/3 at most, log(x) is e log(2) + log(1 + f). That takes a polynomial
// and no division, which would cost as much as the extra terms do.

// About 2/3, which centres f on 0.
#define LOG_LEAST 0x1.56p-1f

ENTRY real loom_log(real x) {
  const factors parts = factor(x, LOG_LEAST);
  const real f = parts.mantissa - 1;
  const real slope = fused(log_series(f), f, -0.5f) * f;
#if DOUBLE
  return fused(parts.exponent, LN2, f + fused(slope, f, parts.exponent * LN2_LOW));
#else
  // As a float, log(2) happens to be right to 28 bits.
  return fused(parts.exponent, LN2, fused(slope, f, f));
#endif
}

// log(1 + f), to about three more bits than a number has. It is not tight.
INLINE pair log_near_one(real f) {
  const pair start = fused_pair(-0.5f * f, f, f);
  return pair_of(start.hi, fused(f * f * f, log_series(f), start.lo));
}

// exponent (hi + lo) + rest. An exponent that is not finite is the result.
INLINE real finish_log(pair rest, real exponent, real hi, real lo) {
  return fabs(exponent) < ENDLESS ? rounded(plus_multiple(rest, exponent, hi, lo)) : exponent;
}

ENTRY real loom_log2(real x) {
  const factors parts = factor(x, LOG_LEAST);
  const pair rest = pair_product(log_near_one(parts.mantissa - 1), pair_of(LOG2_E, LOG2_E_LOW));
  const real sum = rounded(plus_small(ordered_sum(parts.exponent, rest.hi), rest.lo));
  return fabs(parts.exponent) < ENDLESS ? sum : parts.exponent;
}

ENTRY real loom_log10(real x) {
  const factors parts = factor(x, LOG_LEAST);
  const pair rest = pair_product(log_near_one(parts.mantissa - 1), pair_of(LOG10_E, LOG10_E_LOW));
  return finish_log(rest, parts.exponent, LOG10_2, LOG10_2_LOW);
}

// log(x 2^doublings), for a tight x that is not subnormal.
INLINE real log_of_pair(pair x, real doublings) {
  const factors parts = factor(x.hi, LOG_LEAST);
  const pair f = ordered_sum(parts.mantissa - 1, x.lo * power_of_two(-at_most(parts.exponent, BIAS - 1)));
  // f.lo counts 1 / (1 + f) times.
  const pair rest = plus_small(log_near_one(f.hi), fused(f.lo, fused(f.hi, f.hi, -f.hi), f.lo));
  return finish_log(rest, parts.exponent + doublings, LN2, LN2_LOW);
}

ENTRY real loom_log1p(real x) { return x == 0 ? x : log_of_pair(exact_sum(1, x), 0); }
