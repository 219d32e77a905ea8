// Numbers of about twice the precision, as unevaluated sums (Dekker, "A floating-point technique for extending the
// available precision", 1971).

// A pair is `tight` if lo is within a few units in the last place of hi.
typedef struct pair {
  real hi, lo;
} pair;

INLINE pair pair_of(real hi, real lo) {
  const pair made = {hi, lo};
  return made;
}

INLINE real rounded(pair a) { return a.hi + a.lo; }

INLINE pair either(mask condition, pair a, pair b) { return pair_of(condition ? a.hi : b.hi, condition ? a.lo : b.lo); }

// For a factor that is a power of two, of either sign.
INLINE pair times_exactly(pair a, real power) { return pair_of(a.hi * power, a.lo * power); }

// Exact if |a| >= |b|, or if a is a multiple of b's last place.
INLINE pair ordered_sum(real a, real b) {
  const real hi = a + b;
  return pair_of(hi, (a - hi) + b);
}

INLINE pair exact_sum(real a, real b) {
  const real hi = a + b;
  const real from_b = hi - a;
  return pair_of(hi, (a - (hi - from_b)) + (b - from_b));
}

INLINE pair exact_product(real a, real b) {
  const real hi = a * b;
  return pair_of(hi, fused(a, b, -hi));
}

// a b + c, where the result is within a factor of 2 of c, or its difference from c is otherwise exact.
INLINE pair fused_pair(real a, real b, real c) {
  const real hi = fused(a, b, c);
  return pair_of(hi, fused(a, b, c - hi));
}

INLINE pair plus_small(pair a, real small) { return pair_of(a.hi, a.lo + small); }

// The result is tight, even if the operands cancel.
INLINE pair pair_sum(pair a, pair b) {
  const pair sum = exact_sum(a.hi, b.hi);
  return ordered_sum(sum.hi, sum.lo + (a.lo + b.lo));
}

INLINE pair pair_times(pair a, real b) {
  const pair product = exact_product(a.hi, b);
  return pair_of(product.hi, fused(a.lo, b, product.lo));
}

// b must be tight.
INLINE pair pair_product(pair a, pair b) {
  const pair product = pair_times(a, b.hi);
  return pair_of(product.hi, fused(a.hi, b.lo, product.lo));
}

// b must be tight, and its reciprocal normal.
INLINE pair pair_quotient(pair a, pair b) {
  const real inverse = reciprocal(b.hi);
  const real hi = a.hi * inverse;
  return pair_of(hi, fused(-hi, b.lo, fused(-hi, b.hi, a.hi) + a.lo) * inverse);
}

// A step of Horner's rule, sum x + c, for a coefficient c = hi + lo that suits fused_pair().
INLINE pair pair_step(pair sum, pair x, real hi, real lo) {
  return plus_small(fused_pair(sum.hi, x.hi, hi), fused(sum.hi, x.lo, fused(sum.lo, x.hi, lo)));
}

// k c + a, for a whole k and a constant c = hi + lo that is over 3/2 |a|, or a whole multiple of a's last place.
INLINE pair plus_multiple(pair a, real k, real hi, real lo) {
  const real sum = fused(k, hi, a.hi);
  return pair_of(sum, (fused(k, hi, -sum) + a.hi) + fused(k, lo, a.lo));
}

// The square root of a tight pair that is normal or 0, as a tight pair with about eight more bits than a number has.
INLINE pair pair_root(pair a) {
  const real inverse = rough_rsqrt(a.hi);
  const real rough = a.hi * inverse;
  const real half_inverse = 0.5f * inverse;
  real root = fused(fused(-rough, rough, a.hi), half_inverse, rough);
#if !DOUBLE
  root = fused(fused(-root, root, a.hi), half_inverse, root);
#endif
  return pair_of(root, (fused(-root, root, a.hi) + a.lo) * half_inverse);
}
