// A reduction's operator (see reduce_tile.cl): the count, the mean and variance as LOOM_RESULT, and the bounds.
//
// A tile adds up distances from a pivot among its own elements, and their squares, which avoids both a division for
// each element and the cancellation of raw squares. Tiles are joined by the formula of Chan, Golub and LeVeque (1979).
#include <algorithms/bounds.cl>

#define LOOM_LARGE_PART

#define LOOM_PIVOT
typedef LOOM_RESULT loom_real;
typedef struct {
  loom_real distances, squares;
  loom_bounds bounds;
} loom_part;
// The mean is base + rest, so that close means have an exact difference.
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

// The median, which one outlier cannot move.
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
  const loom_real distance = (loom_real)element - (loom_real)pivot;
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
  const loom_value value = {count, pivot, rest, squares < 0 ? 0 : squares, part.bounds};
  return value;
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
  const loom_real rest = gap - gap == 0 ? a.rest + gap * share : a.rest + b_rest;
  const loom_real base = rest - rest == 0 ? a.base + rest : a.base;
  const loom_value both = {count, base, rest - (base - a.base),
                           a.squares + b.squares + gap * gap * ((loom_real)a.count * share),
                           loom_join_bounds(a.bounds, b.bounds)};
  return both;
}
LOOM_INLINE loom_result loom_finish(const loom_context* c, loom_value value) {
  const loom_real mean = value.count > 0 ? value.base + value.rest : LOOM_NAN;
  const loom_real variance = value.count > 0 ? value.squares / (loom_real)value.count : LOOM_NAN;
  const loom_result result = {value.count, LOOM_CANONICAL(mean), LOOM_CANONICAL(variance),
                              loom_bound(value.bounds, value.bounds.low), loom_bound(value.bounds, value.bounds.high)};
  return result;
}
