// A reduction's operator (see reduce_tile.cl): the count, the mean and variance as LOOM_RESULT, and the bounds.
//
// A tile adds up distances from a pivot among its own elements, and their squares, which avoids both a division for
// each element and the cancellation of raw squares. Tiles are joined by the formula of Chan, Golub and LeVeque (1979).
// Where one of those steps overflows, it is done again on scaled numbers, which costs other input only a test.
#include <algorithms/bounds.cl>

#define LOOM_LARGE_PART

#define LOOM_PIVOT
typedef LOOM_RESULT loom_real;
typedef struct {
  loom_real distances, squares;
  loom_bounds bounds;
} loom_part;
// The mean is kept as the unevaluated sum base + rest, so that nearby means subtract accurately. `squares` is the sum
// of squared distances from the mean. If that would overflow, it holds minus the same sum for distances scaled by
// LOOM_DOWN, so the sign marks the scaling.
typedef struct {
  long count;
  loom_real base, rest, squares;
  loom_bounds bounds;
#if LOOM_MESA && !LOOM_WIDE
  int padding;
#endif
} loom_value;
typedef struct {
  long count;
  loom_real mean, variance;
  LOOM_T least, greatest;
} loom_result;
#define LOOM_FIELDS(X)                \
  X(loom_real, distances, .distances) \
  X(loom_real, squares, .squares) X(loom_key, low, .bounds.low) X(loom_key, high, .bounds.high)

// Scaled by this, no sum overflows unless the variance does.
#define LOOM_DOWN ((loom_real)0x1p-32f)
#define LOOM_UP ((loom_real)0x1p32f)

// Above 2^53, double cannot tell neighbouring integers apart. Where they lie close, their differences are taken first.
#define LOOM_LONG_INTEGERS (!LOOM_FLOAT && LOOM_T_BYTES == 8)
#if LOOM_LONG_INTEGERS
#define LOOM_CLOSE 0x1p44
// Split a 64-bit integer into two exact doubles. Each puts 32 bits in the mantissa of a power of two, and subtracts
// that power. This vectorizes on a CPU, whereas converting a 64-bit integer does not.
LOOM_INLINE double loom_high_half(loom_element element) {
  const ulong bias = LOOM_LOWEST < 0 ? 1ul << 31 : 0;
  return as_double((as_ulong(0x1p84) | bias) ^ (ulong)element >> 32) - as_double(as_ulong(0x1p84) | bias);
}
LOOM_INLINE double loom_low_half(loom_element element) {
  return as_double(as_ulong(0x1p52) | ((ulong)element & 0xffffffff)) - 0x1p52;
}
#endif

// The median of three, so that one outlier cannot become the pivot. It is 0 if the median is not finite.
LOOM_INLINE loom_element loom_pivot(loom_element a, loom_element b, loom_element c) {
  const loom_element median = (a < b) == (b < c) ? b : (b < a) == (a < c) ? a : c;
  return median - median == 0 ? median : 0;
}

LOOM_INLINE loom_part loom_no_part(const loom_context* c) {
  const loom_part none = {0, 0, loom_no_bounds()};
  return none;
}
LOOM_INLINE loom_part loom_add(const loom_context* c, loom_part part, loom_element element, loom_element pivot,
                               int position) {
#if LOOM_LONG_INTEGERS
  const double high = loom_high_half(element), low = loom_low_half(element), rounded = (high + low) - (double)pivot;
  const double exact = (high - loom_high_half(pivot)) + (low - loom_low_half(pivot));
  const double distance = fabs(rounded) < LOOM_CLOSE ? exact : rounded;
#else
  const loom_real distance = (loom_real)element - (loom_real)pivot;
#endif
  const loom_part next = {part.distances + distance, part.squares + distance * distance,
                          loom_widen(part.bounds, element)};
  return next;
}
LOOM_INLINE loom_part loom_join_parts(const loom_context* c, loom_part a, loom_part b) {
  const loom_part both = {a.distances + b.distances, a.squares + b.squares, loom_join_bounds(a.bounds, b.bounds)};
  return both;
}
LOOM_INLINE loom_value loom_close(const loom_context* c, loom_part part, loom_element pivot, long first, int count) {
  const loom_real rest = part.distances / (loom_real)max(count, 1), squares = part.squares - part.distances * rest;
  loom_value value = {count, pivot, rest, squares < 0 ? 0 : squares, part.bounds};
#if LOOM_LONG_INTEGERS
  // Add back the error of rounding the pivot to a double.
  if ((ulong)part.bounds.high - (ulong)part.bounds.low < (ulong)LOOM_CLOSE)
    value.rest += (loom_high_half(pivot) - value.base) + loom_low_half(pivot);
#endif
  return value;
}

// Whether there are elements, and none is infinite or NaN.
LOOM_INLINE bool loom_all_finite(loom_bounds bounds) {
  return bounds.low <= bounds.high &&
         (!LOOM_FLOAT || (bounds.low > loom_key_of(LOOM_LOWEST) && bounds.high < loom_key_of(LOOM_HIGHEST)));
}

#if LOOM_FLOAT
// The second pass, after an overflow. If only the squares overflowed, the mean is still right, and this sums the scaled
// squares. If the distances did too, the variance is infinite, and this sums the scaled elements to get the mean. The
// pass is sequential, so it uses Kahan summation.
#define LOOM_SECOND_PASS
typedef struct {
  loom_real total, excess;
  LOOM_BITS for_mean;
} loom_second_pass;

LOOM_INLINE bool loom_needs_second_pass(loom_part part) {
  return !isfinite(part.squares) && loom_all_finite(part.bounds);
}
LOOM_INLINE loom_second_pass loom_begin_second_pass(loom_part part) {
  const loom_second_pass pass = {0, 0, !isfinite(part.distances)};
  return pass;
}
LOOM_INLINE void loom_add_again(loom_second_pass* pass, const loom_value* value, loom_element element) {
  const loom_real distance = ((element - value->base) - value->rest) * LOOM_DOWN;
  const loom_real term = (pass->for_mean ? element * LOOM_DOWN : distance * distance) - pass->excess;
  const loom_real total = pass->total + term;
  pass->excess = (total - pass->total) - term;
  pass->total = total;
}
LOOM_INLINE void loom_end_second_pass(const loom_second_pass* pass, loom_value* value) {
  value->squares = pass->for_mean || !isfinite(pass->total) ? -INFINITY : -pass->total;
  if (!pass->for_mean) return;
  value->base = pass->total / (loom_real)value->count * LOOM_UP;
  value->rest = 0;
}
#endif

LOOM_INLINE loom_real loom_scaled_squares(loom_real squares) {
  return squares < 0 ? -squares : squares * (LOOM_DOWN * LOOM_DOWN);
}

LOOM_INLINE loom_value loom_identity(const loom_context* c) {
  const loom_value none = {0, 0, 0, 0, loom_no_bounds()};
  return none;
}
LOOM_INLINE loom_value loom_join(const loom_context* c, loom_value a, loom_value b) {
  if (b.count == 0) return a;
  if (a.count == 0) return b;
  const long count = a.count + b.count;
  const loom_real share = (loom_real)b.count / (loom_real)count, b_rest = (b.base - a.base) + b.rest,
                  gap = b_rest - a.rest;
  const loom_real rest = a.rest + gap * share, base = a.base + rest, weight = (loom_real)a.count * share;
  loom_value both = {count, base, rest - (base - a.base), a.squares + b.squares + gap * gap * weight,
                     loom_join_bounds(a.bounds, b.bounds)};
  if (!LOOM_FLOAT || (isfinite(both.squares) & (a.squares >= 0) & (b.squares >= 0))) return both;
  if (isfinite(base)) {
    const loom_real scaled_gap = gap * LOOM_DOWN;
    both.squares =
        -(loom_scaled_squares(a.squares) + loom_scaled_squares(b.squares) + scaled_gap * scaled_gap * weight);
  } else {
    // The means lie far apart on either side of 0.
    both.base = (a.base + a.rest) * ((loom_real)a.count / (loom_real)count) + (b.base + b.rest) * share;
    both.rest = 0;
    both.squares = -INFINITY;
  }
  return both;
}
LOOM_INLINE loom_result loom_finish(const loom_context* c, loom_value value) {
  const LOOM_T least = loom_bound(value.bounds, value.bounds.low),
               greatest = loom_bound(value.bounds, value.bounds.high);
  loom_real mean = value.base + value.rest, variance = value.squares / (loom_real)value.count;
  if (value.squares < 0) variance *= -(LOOM_UP * LOOM_UP);
  if (!loom_all_finite(value.bounds)) {
    // The sums are meaningless here. Adding the bounds gives the right mean: an infinity, or NaN.
    mean = value.count > 0 ? (loom_real)least + (loom_real)greatest : LOOM_NAN;
    variance = LOOM_NAN;
  }
  const loom_result result = {value.count, LOOM_CANONICAL(mean), LOOM_CANONICAL(variance), least, greatest};
  return result;
}
