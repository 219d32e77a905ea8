// Taking whole quarter turns out of an angle.

// quarters pi / 2 + rest, with |rest| about pi / 4 at most. `quarters` is shifted, and only its last two bits count.
typedef struct angle {
  pair rest;
  real quarters;
} angle;

// Up to here, three numbers hold enough of pi / 2, even for the operands that are nearest to its multiples.
#define MODERATE_ANGLE BY_TYPE(0x1p17f, 0x1p40)

// Cody and Waite's method, for 0 <= x < MODERATE_ANGLE.
INLINE angle reduce_moderate(real x) {
  const real quarters = fused(x, TWO_OVER_PI, ROUNDER);
  const real n = quarters - ROUNDER;
  const real first = fused(n, -HALF_PI, x);
  // The product is rounded before it is subtracted, so that first - hi is exact however much cancels.
  const real hi = first - n * HALF_PI_LOW;
  const angle reduced = {{hi, fused(n, -HALF_PI_LOWER, fused(n, -HALF_PI_LOW, first - hi))}, quarters};
  return reduced;
}

// A word of the bits of 2 / pi, of which the first word is zeros before the point.
INLINE unit bits_of_two_over_pi(int first) {
  const int at = first / WORD_BITS;
  const int shift = first % WORD_BITS;
  return two_over_pi[at] << shift | two_over_pi[at + 1] >> 1 >> (WORD_BITS - 1 - shift);
}

// Payne and Hanek's method, for one number. It is an integer times 2^e, so the bits of 2 / pi that 2^e lifts to 4 or
// more add only whole turns, and three words from there on are enough.
INLINE angle reduce_huge(real x) {
  const unit integer = (as_uword(x) & FRACTION_MASK) | EXPONENT_FIELD(1);
  const int first = (int)(as_uword(x) >> FRACTION_BITS & (2 * BIAS + 1)) - BIAS - FRACTION_BITS - 2 + WORD_BITS;
  const unit middle = bits_of_two_over_pi(first + WORD_BITS);
  const unit carried = mul_hi(integer, bits_of_two_over_pi(first + 2 * WORD_BITS));
  // The fraction of a turn, with an eighth added so that its top two bits are the nearest quarter.
  const unit low = integer * middle + carried;
  const unit high =
      integer * bits_of_two_over_pi(first) + mul_hi(integer, middle) + (unit)(low < carried) + (SIGN_BIT >> 2);
  // Half a word converts exactly.
  const int split = WORD_BITS / 2;
  const unit low_half = ((unit)1 << split) - 1;
  const real step = BY_TYPE(0x1p-16f, 0x1p-32);
  pair rest =
      ordered_sum((real)(high << 2 >> (split + 2)) * (4 * step) - 0.5f, (real)(high & low_half) * (4 * step * step));
  rest = plus_small(ordered_sum(rest.hi, (real)(low >> split) * (4 * step * step * step)), rest.lo);
  rest = plus_small(ordered_sum(rest.hi, (real)(low & low_half) * (4 * step * step * step * step)), rest.lo);
  rest = pair_product(rest, pair_of(HALF_PI, HALF_PI_LOW));
  const angle reduced = {ordered_sum(x < ENDLESS ? rest.hi : UNDEFINED, rest.lo),
                         (real)(high >> (WORD_BITS - 2)) + ROUNDER};
  return reduced;
}

// For x >= 0, or NaN.
INLINE angle reduce_angle(real x) {
  const angle usual = reduce_moderate(x);
  const mask is_huge = x >= MODERATE_ANGLE;
  if (rarely(is_huge)) return reduce_huge_lanes(x, is_huge, usual);
  return usual;
}
