// Inverse sine, cosine and tangent. Each is a multiple of pi / 4, plus or minus that function of at most 1/2.

INLINE real plus_eighths(pair a, real eighths) {
  return rounded(plus_multiple(a, eighths, HALF_PI / 2, HALF_PI_LOW / 2));
}

// asin(a) for a <= 1/2, and else asin(sqrt((1 - a) / 2)), which is half of acos(a).
INLINE pair folded_asin(real a) {
  const mask is_far = a > 0.5f;
  const real z = a > 1 ? UNDEFINED : is_far ? fused(a, -0.5f, 0.5f) : a * a;
  const pair s = either(is_far, pair_root(pair_of(z, -0.0f)), pair_of(a, 0));
  return pair_of(s.hi, fused(s.hi * z, asin_series(z), s.lo));
}

ENTRY real loom_asin(real x) {
  const mask is_far = fabs(x) > 0.5f;
  const pair folded = folded_asin(fabs(x));
  return flipped(is_far ? plus_eighths(times_exactly(folded, -2), 2) : rounded(folded), as_uword(x));
}

ENTRY real loom_acos(real x) {
  const mask is_far = fabs(x) > 0.5f;
  const real weight = flipped(is_far ? 2 : (real)-1, as_uword(x));
  return plus_eighths(times_exactly(folded_asin(fabs(x)), weight), is_far ? 2 - weight : 2);
}

// eighths pi / 4 + sign atan(lesser / greater).
INLINE real plus_atan(real lesser, real greater, real eighths, real sign) {
  // From a ratio of 1/2 on, turn back by pi / 4. The difference is then exact.
  const real turns = lesser + lesser > greater ? 1 : (real)0;
  const pair t =
      pair_quotient(pair_of(sign * fused(-turns, greater, lesser), -0.0f), fused_pair(turns, lesser, greater));
  const real z = t.hi * t.hi;
  // t.lo counts 1 / (1 + z) times.
  const real tail = fused(z, fused(t.hi, atan_series(z), -0.8125f * t.lo), t.lo);
  return plus_eighths(pair_of(t.hi, tail), fused(sign, turns, eighths));
}

ENTRY real loom_atan(real x) {
  const real a = at_most(fabs(x), 0x1p60f);
  const mask is_steep = a > 1;
  const real sign = is_steep ? -1 : (real)1;
  return flipped(plus_atan(is_steep ? 1 : a, is_steep ? a : 1, 1 - sign, sign), as_uword(x));
}

// Beyond this and its reciprocal, a quotient's reciprocal or remainder could underflow.
#define ATAN2_RANGE BY_TYPE(0x1p100f, 0x1p900)

ENTRY real loom_atan2(real y, real x) {
  const mask is_steep = fabs(y) > fabs(x);
  real lesser = is_steep ? fabs(x) : fabs(y);
  real greater = is_steep ? fabs(y) : fabs(x);
  const mask is_large = greater > ATAN2_RANGE;
  const mask is_small = lesser < 1 / ATAN2_RANGE;
  if (rarely(is_large || is_small)) {
    const real scale = is_large ? 0x1p-26f : is_small && greater < 0x1p40f ? BY_TYPE(0x1p60f, 0x1p200) : (real)1;
    lesser = lesser == ENDLESS && greater == ENDLESS ? 1 : lesser * (greater == ENDLESS ? 0 : scale);
    greater = greater == ENDLESS || greater == 0 ? 1 : greater * scale;
  }
  const real side = flipped(1, as_uword(x));
  const real size = plus_atan(lesser, greater, is_steep ? 2 : fused(side, -2, 2), is_steep ? -side : side);
  return flipped(size, as_uword(y));
}
