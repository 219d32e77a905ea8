// A reduction's operator (see reduce_tile.cl): the Euclidean norm, as LOOM_RESULT.
//
// As in Blue's algorithm (1978), squares are added in three classes by size. Those that could overflow or underflow are
// scaled by a power of two first.
#include <algorithms/array_source.cl>

typedef LOOM_RESULT loom_result;
typedef struct {
  loom_result small, middle, large;
} loom_part;
typedef loom_part loom_value;
#define LOOM_FIELDS(X) X(loom_result, small, .small) X(loom_result, middle, .middle) X(loom_result, large, .large)

// Each of the three sums can take 2^46 squares without overflow.
#if LOOM_WIDE
#define LOOM_LIMIT 0x1p480
#define LOOM_SCALE 0x1p600
#else
#define LOOM_LIMIT 0x1p40f
#define LOOM_SCALE 0x1p88f
#endif

LOOM_INLINE loom_part loom_no_part(const loom_context* c) {
  const loom_part none = {0, 0, 0};
  return none;
}
LOOM_INLINE loom_part loom_join_parts(const loom_context* c, loom_part a, loom_part b) {
  const loom_part both = {a.small + b.small, a.middle + b.middle, a.large + b.large};
  return both;
}
LOOM_INLINE loom_part loom_add(const loom_context* c, loom_part part, loom_element element, loom_element pivot,
                               int position) {
  const loom_result value = element, size = value < 0 ? -value : value;
  const bool small = size<1 / LOOM_LIMIT, large = size> LOOM_LIMIT;
  const loom_result scaled = value * (small ? LOOM_SCALE : large ? 1 / LOOM_SCALE : 1), square = scaled * scaled;
  const loom_part alone = {small ? square : 0, small | large ? 0 : square, large ? square : 0};
  return loom_join_parts(c, part, alone);
}
LOOM_INLINE loom_value loom_close(const loom_context* c, loom_part part, loom_element pivot, long first, int count) {
  return part;
}

#define loom_identity loom_no_part
#define loom_join loom_join_parts
LOOM_INLINE loom_result loom_finish(const loom_context* c, loom_value value) {
  const loom_result down = 1 / LOOM_SCALE;
  const loom_result norm = value.large != 0    ? sqrt(value.large + value.middle * down * down) * LOOM_SCALE
                           : value.middle != 0 ? sqrt(value.middle + value.small * down * down)
                                               : sqrt(value.small) * down;
  return LOOM_CANONICAL(norm);
}
