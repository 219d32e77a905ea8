// A reduction's operator (see reduce_tile.cl): the sum as LOOM_RESULT, or with LOOM_MULTIPLY the product. loom_element
// must be wide enough for a whole tile's total. The source is an array, unless the includer has defined another.
#ifndef LOOM_PARAMETERS
#include <algorithms/array_source.cl>
#endif

#ifdef LOOM_MULTIPLY
#define LOOM_OPERATOR *
#define LOOM_NEUTRAL 1
#else
#define LOOM_OPERATOR +
#define LOOM_NEUTRAL 0
#endif

typedef loom_element loom_part;
typedef LOOM_RESULT loom_value;
typedef LOOM_RESULT loom_result;
#define LOOM_FIELDS(X) X(loom_part, total, )

LOOM_INLINE loom_part loom_no_part(const loom_context* c) { return LOOM_NEUTRAL; }
LOOM_INLINE loom_part loom_add(const loom_context* c, loom_part part, loom_element element, loom_element pivot,
                               int position) {
  return part LOOM_OPERATOR element;
}
LOOM_INLINE loom_part loom_join_parts(const loom_context* c, loom_part a, loom_part b) { return a LOOM_OPERATOR b; }
LOOM_INLINE loom_value loom_close(const loom_context* c, loom_part part, loom_element pivot, long first, int count) {
  return (loom_value)(LOOM_NEUTRAL == 0 ? LOOM_FROM_ZERO(part) : part);
}

LOOM_INLINE loom_value loom_identity(const loom_context* c) { return LOOM_NEUTRAL; }
LOOM_INLINE loom_value loom_join(const loom_context* c, loom_value a, loom_value b) { return a LOOM_OPERATOR b; }
LOOM_INLINE loom_result loom_finish(const loom_context* c, loom_value value) { return LOOM_CANONICAL(value); }
