// Remainders, and the other functions that have one right answer.

// a modulo b, for a >= 0 and b > 0. Each pass takes out a multiple of b times a power of two, which is chosen so that
// the quotient fits a number, and the fused step is exact.
INLINE real modulo(real a, real b) {
  const real mantissa = factor(b, 1).mantissa;
  real rest = a;
  mask goes_on;
  do {
    const real large = mantissa * (as_real(as_uword(rest) & EXPONENT_MASK) * (32 / WHOLE));
    const real divisor = large > b ? large : b;
    const real signed_rest = fma(WHOLE - (rest / divisor + WHOLE), divisor, rest);
    rest = rest < b ? rest : signed_rest < 0 ? signed_rest + divisor : signed_rest;
    goes_on = rest >= b && divisor > b;
  } while (any_lane(goes_on));
  return rest;
}

ENTRY real loom_fmod(real x, real y) { return flipped(modulo(fabs(x), y == 0 ? UNDEFINED : fabs(y)), as_uword(x)); }

ENTRY real loom_remainder(real x, real y) {
  // Modulo 2 b, the quotient's parity is still known, and decides a tie.
  const real b = y == 0 ? UNDEFINED : fabs(y);
  const real rest = modulo(fabs(x), b + b);
  const real once = rest - b;
  return flipped(rest + rest > b ? (once + once >= b ? once - b : once) : rest, as_uword(x));
}

ENTRY real loom_logb(real x) { return factor(fabs(x), 1).exponent; }

ENTRY real loom_fdim(real x, real y) { return x <= y ? 0 : x - y; }

ENTRY real loom_nextafter(real x, real y) {
  const uword bits = as_uword(x);
  const real next = as_real((x > 0 && y > x) || (x < 0 && y < x) ? bits + 1 : bits - 1);
  const real moved = x == 0 ? flipped(as_real((uword)1), as_uword(y)) : next;
  return x == y ? y : x < y || x > y ? moved : x + y;
}
