// The order of a reduction, and what its schedules share. docs/reductions.md states the order.
//
// The input is cut into tiles of LOOM_TILE elements. A tile's elements are dealt to LOOM_LANES accumulators, its lanes.
// Lanes, and then tiles, are joined as a tree of adjacent pairs. A source and an operator are defined before this file.
//
// The source supplies elements:
//   LOOM_PARAMETERS, LOOM_CONTEXT  the kernels' first parameters, and a loom_context made of them
//   loom_load                      the loom_element at an index
//   LOOM_ADJACENT                  how many consecutive elements a work-item best loads at once: 1, 2 or 4
//   loom_load4, loom_aligned       four elements in such runs, which start `apart`, and whether an index allows that
//   LOOM_VECTORIZE                 a pragma for short loops of loads
//   LOOM_STAGED                    optional: a CPU loads a whole tile with loom_stage, rather than one at a time
//   LOOM_WEIGH                     optional: transforms an element, given its index in its line
//   LOOM_LOAD_WEIGHED_FOUR         with LOOM_WEIGH: replaces loom_load4, and takes four consecutive elements
//
// The operator combines them. It has two accumulators: a loom_part within a tile, which can be cheaper, and a
// loom_value for one or more whole tiles.
//   loom_no_part, loom_add         the identity for parts, and a part with one more element
//   loom_join_parts                combines two parts
//   LOOM_FIELDS(X)                 X(type, name, path) for each number in a part, which a CPU keeps in separate arrays
//   loom_close                     converts a tile's part to a value
//   loom_identity, loom_join       the identity for values, and how to combine two
//   loom_finish                    converts the final value to a loom_result
//   LOOM_RESULT_OF                 optional: replaces loom_finish, and also receives the output's old value
//   LOOM_PIVOT                     optional: loom_pivot picks an element of each tile, for loom_add and loom_close
//   LOOM_SECOND_PASS               optional: a tile may have to be read again (see LOOM_PASS_AGAIN)
//   LOOM_IN_ORDER                  optional: a lane holds consecutive elements, so that the join need not commute
//   LOOM_ANY_ORDER                 optional: the order cannot change the result

#ifndef LOOM_WEIGH
#define LOOM_WEIGH(c, element, along) (element)
#endif
#ifndef LOOM_RESULT_OF
#define LOOM_RESULT_OF(c, value, old) loom_finish(c, value)
#endif

#define LOOM_LANES 128
#define LOOM_ROWS 8
#define LOOM_TILE (LOOM_LANES * LOOM_ROWS)

#ifdef LOOM_IN_ORDER
#define LOOM_POSITION(lane, row) ((lane)*LOOM_ROWS + (row))
#else
#define LOOM_POSITION(lane, row) ((row)*LOOM_LANES + (lane))
#endif

// `count` elements, at every `stride` of the source's indices from `at` on. The first is element `first` of its line.
typedef struct {
  long at;
  long stride;
  long first;
  int count;
  LOOM_LAST_MEMBER
} loom_tile;

// Tile `index` of a line of `length` elements.
LOOM_INLINE loom_tile loom_tile_of(long at, long stride, long first, long length, long index) {
  const loom_tile tile = {at + index * LOOM_TILE * stride, stride, first + index * LOOM_TILE,
                          (int)clamp(length - index * LOOM_TILE, 0l, (long)LOOM_TILE)};
  return tile;
}

LOOM_INLINE loom_element loom_element_of(const loom_context* c, loom_tile tile, long position) {
  return LOOM_WEIGH(c, loom_load(c, tile.at + position * tile.stride), tile.first + position);
}

// The same, where the stride is known to be 1.
LOOM_INLINE loom_element loom_dense_element(const loom_context* c, loom_tile tile, long position) {
  return LOOM_WEIGH(c, loom_load(c, tile.at + position), tile.first + position);
}

LOOM_INLINE loom_element loom_pivot_of(const loom_context* c, loom_tile tile) {
  loom_element pivot = {0};
#ifdef LOOM_PIVOT
  if (tile.count > 0) {
    pivot = loom_pivot(loom_element_of(c, tile, 0), loom_element_of(c, tile, tile.count / 2),
                       loom_element_of(c, tile, tile.count - 1));
  }
#endif
  return pivot;
}

// Recomputes a tile's value if its part overflowed. One work-item rereads the tile in order, so every schedule gives
// the same bits. `element` is an expression in terms of `position`.
#ifdef LOOM_SECOND_PASS
#define LOOM_PASS_AGAIN(part, value, count, element)                                                                   \
  if (loom_needs_second_pass(part)) {                                                                                  \
    loom_second_pass pass = loom_begin_second_pass(part);                                                              \
    _Pragma("nounroll") for (int position = 0; position < (count); ++position) loom_add_again(&pass, &value, element); \
    loom_end_second_pass(&pass, &value);                                                                               \
  }
#else
#define LOOM_PASS_AGAIN(part, value, count, element)
#endif

// A tile's value, from the join of all its lanes.
LOOM_INLINE loom_value loom_close_tile(const loom_context* c, loom_part part, loom_element pivot, loom_tile tile) {
  loom_value value = loom_close(c, part, pivot, tile.first, tile.count);
  LOOM_PASS_AGAIN(part, value, tile.count, loom_element_of(c, tile, position))
  return value;
}

// How many of a tile's lanes hold an element.
LOOM_INLINE int loom_lanes_used(int count) {
#ifdef LOOM_IN_ORDER
  return (count + LOOM_ROWS - 1) / LOOM_ROWS;
#else
  return min(count, LOOM_LANES);
#endif
}

// With `finish`, stores the final result. Otherwise stores the value, for a later pass to join.
LOOM_INLINE void loom_store(const loom_context* c, loom_value value, global char* out, long index, int finish) {
  if (finish) {
    ((global loom_result*)out)[index] = LOOM_RESULT_OF(c, value, ((global loom_result*)out)[index]);
  } else {
    ((global loom_value*)out)[index] = value;
  }
}

#define LOOM_JOIN_EIGHT(c, JOIN, x) \
  JOIN(c, JOIN(c, JOIN(c, x[0], x[1]), JOIN(c, x[2], x[3])), JOIN(c, JOIN(c, x[4], x[5]), JOIN(c, x[6], x[7])))

// Joins up to eight values, which lie `stride` apart, as a pairwise tree. `count` is how many are left in the input.
#define LOOM_FEW 8
LOOM_INLINE loom_value loom_join_few(const loom_context* c, global const loom_value* in, long stride, long count) {
  loom_value few[LOOM_FEW];
  LOOM_EACH(k, LOOM_FEW) {
    few[k] = loom_identity(c);
    if (k < count) few[k] = in[k * stride];
  }
  return LOOM_JOIN_EIGHT(c, loom_join, few);
}

// Builds the pairwise tree one value at a time, like a binary counter. `count` values have been pushed so far, and
// `pending[k]` is a finished subtree of 2^k values wherever bit k of `count` is set.
#define LOOM_PUSH(c, T, JOIN, pending, count, pushed)                                        \
  do {                                                                                       \
    T subtree = pushed;                                                                      \
    int level = 0;                                                                           \
    for (; ((count) >> level & 1) != 0; ++level) subtree = JOIN(c, pending[level], subtree); \
    pending[level] = subtree;                                                                \
  } while (0)

// Joins what is pending into `total`, which holds the identity.
#define LOOM_DRAIN(c, JOIN, pending, count, total)                           \
  for (int level = 0; (count) >> level != 0; ++level) {                      \
    if (((count) >> level & 1) != 0) total = JOIN(c, pending[level], total); \
  }

// Joins 1 to 2^16 values as a pairwise tree.
LOOM_INLINE loom_value loom_join_many(const loom_context* c, global const loom_value* in, long stride, int count) {
  if (count <= LOOM_FEW) return loom_join_few(c, in, stride, count);
  loom_value pending[14];
  const int groups = (count + LOOM_FEW - 1) / LOOM_FEW;
  for (int k = 0; k < groups; ++k) {
    LOOM_PUSH(c, loom_value, loom_join, pending, k,
              loom_join_few(c, in + k * LOOM_FEW * stride, stride, count - k * LOOM_FEW));
  }
  loom_value value = loom_identity(c);
  LOOM_DRAIN(c, loom_join, pending, groups, value)
  return value;
}

#if LOOM_GROUP == 1
#include <algorithms/reduce_serial.cl>
#else
#include <algorithms/reduce_team.cl>
#endif
