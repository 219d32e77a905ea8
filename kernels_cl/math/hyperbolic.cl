// The hyperbolic functions and their inverses.

// (e^a + sign e^-a) / 2, for a >= 0. With a = n log(2) + r and w = sign / 4^n, that is 2^(n - 1) times
// (1 + w) cosh(r) + (1 - w) sinh(r), in which nothing cancels for small a.
INLINE real mean_of_exponentials(real a, real sign) {
  const real bounded = at_most(a, BY_TYPE(89.5f, 710.5));
  const real n = shifted_exponent(bounded) - ROUNDER;
  const real r = fused(n, -LN2, bounded);
  const real r_low = n * -LN2_LOW;
  const real whole_r = r + r_low;
  const real z = whole_r * whole_r;
  const real cosh_tail = z * cosh_series(z);
  const real sinh_tail = fused(z * whole_r, sinh_series(z), r_low);
  // A w too small for 1 + w to be exact is added apart, times about e^-r.
  const pair grown = ordered_sum(1, power_of_two(-2 * at_most(n, 32)));
  const real w = sign * (grown.hi - 1);
  const pair start = fused_pair(1 - w, r, 1 + w);
  const real small = fused(sign * grown.lo, 1 - r, start.lo);
  const real sum = start.hi + fused(1 + w, cosh_tail, fused(1 - w, sinh_tail, small));
  return (sum + sum) * power_of_two(n - 2);
}

ENTRY real loom_sinh(real x) { return flipped(mean_of_exponentials(fabs(x), -1), as_uword(x)); }

ENTRY real loom_cosh(real x) { return mean_of_exponentials(fabs(x), 1); }

// Near 0 it is an odd polynomial, and further out a polynomial in u = e^(-2 a), for (1 - u) / (1 + u).
ENTRY real loom_tanh(real x) {
  const real a = at_most(fabs(x), 20);
  const real z = a * a;
  const real inner = fused(a * z, tanh_near_series(z), a);
  const real shifted = shifted_exponent(-2 * a);
  const real r = exp_rest(-2 * a, shifted - ROUNDER);
  const real u = scaled_nearby(fused(exp_slope(r), r, 1), shifted);
  return flipped(a >= TANH_SWITCH ? fused(tanh_far_series(u), u, 1) : inner, as_uword(x));
}

// log(a + root), where root is sqrt(a^2 + 1) or sqrt(a^2 - 1), from that sum. For a large a that is log(2 a), and a's
// square may have overflowed.
INLINE real log_of_sum(real a, pair sum) {
  const mask is_large = a > 1 / NEGLIGIBLE;
  return log_of_pair(either(is_large, pair_of(a, 0), sum), is_large ? 1 : (real)0);
}

ENTRY real loom_asinh(real x) {
  const real a = fabs(x);
  const pair square = fused_pair(a, a, 1);
  // Near 0 the root's 1 cancels, so its low part needs a better reciprocal than pair_root() has.
  const real rough = rough_rsqrt(square.hi);
  const real inverse = refined_rsqrt(rough, fused(-square.hi * rough, rough, 1));
  const real root = square.hi * inverse;
  const real low = (fused(-root, root, square.hi) + square.lo) * (0.5f * inverse);
  return a < NEGLIGIBLE ? x : flipped(log_of_sum(a, plus_small(ordered_sum(root, a), low)), as_uword(x));
}

ENTRY real loom_acosh(real x) {
  const pair square = exact_product(x, x);
  const pair less = ordered_sum(square.hi, -1);
  const pair root = pair_root(ordered_sum(less.hi, less.lo + square.lo));
  return x < 1 ? UNDEFINED : log_of_sum(x, plus_small(exact_sum(x, root.hi), root.lo));
}

ENTRY real loom_atanh(real x) {
  const real a = fabs(x);
  const real size = 0.5f * log_of_pair(pair_quotient(ordered_sum(1, a), ordered_sum(1, -a)), 0);
  return a < NEGLIGIBLE ? x : flipped(a < 1 ? size : a == 1 ? ENDLESS : UNDEFINED, as_uword(x));
}
