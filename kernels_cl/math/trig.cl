// Sine, cosine and tangent, from the sine and cosine of an angle's rest.

// r^2, with one rounding that matters.
INLINE real square_of_rest(pair r) { return fused(r.hi, r.hi, (r.hi + r.hi) * r.lo); }

// sin(quarters pi / 2 + r), negated if `sign` is negative.
INLINE real sine_of(pair r, uword quarters, uword sign) {
  const real z = square_of_rest(r);
  const real sine = r.hi + fused(z * r.hi, sin_series(z), r.lo);
  const real cosine = fused(fused(cos_series(z), z, -0.5f), z, 1);
  return flipped((quarters & 1) != 0 ? cosine : sine, (quarters << (WORD_BITS - 2)) ^ sign);
}

ENTRY real loom_sin(real x) {
  const angle reduced = reduce_angle(fabs(x));
  return sine_of(reduced.rest, as_uword(reduced.quarters), as_uword(x));
}

ENTRY real loom_cos(real x) {
  const angle reduced = reduce_angle(fabs(x));
  return sine_of(reduced.rest, as_uword(reduced.quarters) + 1, 0);
}

ENTRY real loom_tan(real x) {
  const angle reduced = reduce_angle(fabs(x));
  const pair r = reduced.rest;
  const real z = r.hi * r.hi;
  const pair start = fused_pair(-0.5f * r.hi, r.hi, 1);
  const pair sine = plus_small(fused_pair(z * r.hi, sin_series(z), r.hi), r.lo * start.hi);
  const pair cosine = ordered_sum(start.hi, fused(z * z, cos_series(z), fused(-r.lo, sine.hi, start.lo)));
  // After an odd number of quarters it is -cos / sin.
  const uword quarters = as_uword(reduced.quarters);
  const mask is_turned = (quarters & 1) != 0;
  const pair divisor = either(is_turned, ordered_sum(sine.hi, sine.lo), cosine);
  const real size = rounded(pair_quotient(either(is_turned, cosine, sine), divisor));
  return flipped(size, (quarters << (WORD_BITS - 1)) ^ as_uword(x));
}
