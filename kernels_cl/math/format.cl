// The fields of a floating-point number, and powers of two.

#define WORD_BITS BY_TYPE(32, 64)
#define FRACTION_BITS BY_TYPE(23, 52)
#define BIAS BY_TYPE(127, 1023)
#define SIGN_BIT ((unit)1 << (WORD_BITS - 1))
#define FRACTION_MASK (((unit)1 << FRACTION_BITS) - 1)
#define EXPONENT_FIELD(value) ((unit)(value) << FRACTION_BITS)
#define EXPONENT_MASK EXPONENT_FIELD(2 * BIAS + 1)
#define LEAST_NORMAL BY_TYPE(0x1p-126f, 0x1p-1022)
#define ENDLESS ((real)INFINITY)
#define UNDEFINED ((real)NAN)

// From here on every number is whole.
#define WHOLE BY_TYPE(0x1p23f, 0x1p52)

// Adding this to a number of either sign below WHOLE / 2 rounds it to a whole one, which the sum's low bits then hold.
// Such a sum is called `shifted`.
#define ROUNDER BY_TYPE(0x1.8p23f, 0x1.8p52)

// Below this, x^2 is too small to change a sum with 1.
#define NEGLIGIBLE BY_TYPE(0x1p-13f, 0x1p-27)

// These two keep a NaN in x.
INLINE real at_most(real x, real limit) { return x > limit ? limit : x; }

INLINE real at_least(real x, real limit) { return x < limit ? limit : x; }

// x, negated if the sign bit of `sign` is set.
INLINE real flipped(real x, uword sign) { return as_real(as_uword(x) ^ (sign & SIGN_BIT)); }

// For a >= 0.
INLINE real nearest_whole(real a) { return a < WHOLE ? (a + WHOLE) - WHOLE : a; }

// For a whole a >= 0.
INLINE mask is_odd(real a) { return 2 * nearest_whole(0.5f * a) != a; }

// 2^n, for a whole n that gives a normal number.
INLINE real power_of_two(real n) { return as_real(as_uword(n + (ROUNDER + BIAS)) << FRACTION_BITS); }

// m 2^n, for any whole n. If n is so far out that the result is 0 or infinite, m does not matter.
INLINE real scaled_widely(real m, real n) {
  const real part = fused(n, 0.5f, ROUNDER) - ROUNDER;
  const real product = m * power_of_two(part) * power_of_two(n - part);
  return n > 2 * BIAS - 4 ? ENDLESS : n < 4 - 2 * BIAS ? 0 : product;
}

// The same for m in [1/2, 2) and |n| < BIAS - 1, from the shifted n.
INLINE real scaled_nearby(real m, real shifted) { return as_real(as_uword(m) + (as_uword(shifted) << FRACTION_BITS)); }

// The same for any n.
INLINE real scaled(real m, real shifted) {
  const real n = shifted - ROUNDER;
  const real usual = scaled_nearby(m, shifted);
  const mask is_far = !(fabs(n) < BIAS - 1);
  if (rarely(is_far)) return is_far ? scaled_widely(m, n) : usual;
  return usual;
}

// Whether x is anything but positive, finite and normal.
INLINE mask is_irregular(real x) { return as_uword(x) - EXPONENT_FIELD(1) >= EXPONENT_FIELD(2 * BIAS); }

// The number mantissa 2^exponent.
typedef struct factors {
  real mantissa, exponent;
} factors;

// For a regular x, with the mantissa in [least, 2 least).
INLINE factors factor_regular(real x, real least) {
  const uword moved = as_uword(x) + (EXPONENT_FIELD(BIAS) - as_uword(least));
  const factors parts = {as_real((moved & FRACTION_MASK) + as_uword(least)),
                         as_real((moved >> FRACTION_BITS) + EXPONENT_FIELD(BIAS + FRACTION_BITS)) - (WHOLE + BIAS)};
  return parts;
}

// For any x. Where its logarithm is infinite or NaN, the exponent is that, and the mantissa is still in range.
INLINE factors factor(real x, real least) {
  factors parts = factor_regular(x, least);
  const mask is_unusual = is_irregular(x);
  if (rarely(is_unusual)) {
    const factors raised = factor_regular(x * WHOLE, least);
    const real special = x == 0 ? -ENDLESS : x < 0 ? UNDEFINED : x;
    parts.mantissa = is_unusual ? raised.mantissa : parts.mantissa;
    parts.exponent = x > 0 && x < LEAST_NORMAL ? raised.exponent - FRACTION_BITS
                     : is_unusual              ? special
                                               : parts.exponent;
  }
  return parts;
}
