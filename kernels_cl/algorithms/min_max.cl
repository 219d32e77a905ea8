// A reduction's operator (see reduce_tile.cl): with LOOM_LEAST the least element, with LOOM_GREATEST the greatest.
#include <algorithms/bounds.cl>

#define LOOM_ANY_ORDER
typedef loom_bounds loom_part;
typedef loom_bounds loom_value;
typedef struct {
  LOOM_T ends[LOOM_LEAST + LOOM_GREATEST];
} loom_result;
#define LOOM_FIELDS(X) X(loom_key, low, .low) X(loom_key, high, .high)

LOOM_INLINE loom_part loom_no_part(const loom_context* c) { return loom_no_bounds(); }
LOOM_INLINE loom_part loom_add(const loom_context* c, loom_part part, loom_element element, loom_element pivot,
                               int position) {
  return loom_widen(part, element);
}
LOOM_INLINE loom_part loom_join_parts(const loom_context* c, loom_part a, loom_part b) {
  return loom_join_bounds(a, b);
}
LOOM_INLINE loom_value loom_close(const loom_context* c, loom_part part, loom_element pivot, long first, int count) {
  return part;
}

#define loom_identity loom_no_part
#define loom_join loom_join_parts
LOOM_INLINE loom_result loom_finish(const loom_context* c, loom_value value) {
  loom_result result;
  if (LOOM_LEAST) result.ends[0] = loom_bound(value, value.low);
  if (LOOM_GREATEST) result.ends[LOOM_LEAST] = loom_bound(value, value.high);
  return result;
}
