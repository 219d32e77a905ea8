// A reduction's operator (see reduce_tile.cl): the first NaN, else the first least element, with its index.
// With LOOM_GREATEST, the first greatest.
#include <algorithms/array_source.cl>
#include <algorithms/compare.cl>

#define LOOM_LARGE_PART

#if LOOM_GREATEST
#define LOOM_WORST LOOM_LOWEST
#define LOOM_BEATS(a, b) (!LOOM_AT_MOST(a, b) & ((b) == (b)))
#else
#define LOOM_WORST LOOM_HIGHEST
#define LOOM_BEATS(a, b) (!LOOM_AT_MOST(b, a) & ((b) == (b)))
#endif

typedef struct {
  LOOM_T best;
  int position;
#if LOOM_MESA && LOOM_T_BYTES == 8
  int padding;
#endif
} loom_part;
typedef struct {
  long index;  // -1 for no elements.
  LOOM_T best;
#if LOOM_MESA && LOOM_T_BYTES < 8
  char padding[8 - LOOM_T_BYTES];
#endif
} loom_value;
typedef loom_value loom_result;
#define LOOM_FIELDS(X) X(LOOM_T, best, .best) X(int, position, .position)

// The identity. If no element beats it, all of them equal it, so position 0 is the right answer.
LOOM_INLINE loom_part loom_no_part(const loom_context* c) {
  const loom_part none = {LOOM_WORST, 0};
  return none;
}
LOOM_INLINE loom_part loom_add(const loom_context* c, loom_part part, loom_element element, loom_element pivot,
                               int position) {
  const bool beats = LOOM_BEATS(element, part.best);
  const loom_part next = {beats ? element : part.best, beats ? position : part.position};
  return next;
}
LOOM_INLINE loom_part loom_join_parts(const loom_context* c, loom_part a, loom_part b) {
  const bool second = LOOM_BEATS(b.best, a.best) | (!LOOM_BEATS(a.best, b.best) & (b.position < a.position));
  const loom_part both = {second ? b.best : a.best, second ? b.position : a.position};
  return both;
}
LOOM_INLINE loom_value loom_close(const loom_context* c, loom_part part, loom_element pivot, long first, int count) {
  const loom_value value = {count > 0 ? first + part.position : -1, part.best};
  return value;
}

LOOM_INLINE loom_value loom_identity(const loom_context* c) { return loom_close(c, loom_no_part(c), 0, 0, 0); }
LOOM_INLINE loom_value loom_join(const loom_context* c, loom_value a, loom_value b) {
  if (a.index < 0 || LOOM_BEATS(b.best, a.best)) return b;
  return a;
}
LOOM_INLINE loom_result loom_finish(const loom_context* c, loom_value value) {
  value.best = LOOM_CANONICAL(value.best);
  return value;
}
