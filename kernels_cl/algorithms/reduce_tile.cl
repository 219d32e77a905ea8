// The order of a reduction, and what its schedules share. docs/reductions.md states the order.
//
// A source comes before this file, and gives:
//   LOOM_PARAMETERS, LOOM_CONTEXT  the kernels' first parameters, and a loom_context made of them
//   loom_load                      the loom_element at an index
//   loom_load4, loom_aligned       four in a row at once, where that is allowed
//
// So does an operator. Within a tile it works on a loom_part, which can be cheaper than the loom_value above tiles:
//   loom_no_part, loom_add, loom_join_parts
//   loom_close                     a tile's part as a value
//   loom_identity, loom_join
//   loom_finish                    the whole value as a loom_result
//   LOOM_PIVOT                     if defined, loom_pivot chooses an element that loom_add and loom_close are given
//   LOOM_IN_ORDER                  if defined, a lane holds consecutive elements, so that the join need not commute
//   LOOM_ANY_ORDER                 if defined, the order cannot change the result

#define LOOM_KERNEL kernel __attribute__((reqd_work_group_size(LOOM_GROUP, 1, 1)))

#define LOOM_LANES 128
#define LOOM_ROWS 8
#define LOOM_TILE (LOOM_LANES * LOOM_ROWS)

#ifdef LOOM_IN_ORDER
#define LOOM_POSITION(lane, row) ((lane)*LOOM_ROWS + (row))
#else
#define LOOM_POSITION(lane, row) ((row)*LOOM_LANES + (lane))
#endif

// A tile of `count` elements from the source's index `at` on. The first is element `first` of the whole input.
typedef struct {
  long at;
  long first;
  int count;
} loom_tile;

// Tile `index` of the `length` elements from `at` on.
LOOM_INLINE loom_tile loom_tile_of(long at, long first, long length, long index) {
  const loom_tile tile = {at + index * LOOM_TILE, first + index * LOOM_TILE,
                          (int)clamp(length - index * LOOM_TILE, 0l, (long)LOOM_TILE)};
  return tile;
}

LOOM_INLINE loom_element loom_pivot_of(const loom_context* c, long at, long stride, int count) {
  loom_element pivot = {0};
#ifdef LOOM_PIVOT
  if (count > 0) pivot = loom_pivot(loom_load(c, at), loom_load(c, at + count / 2 * stride), loom_load(c, at + (count - 1) * stride));
#endif
  return pivot;
}

// Joins values as they arrive into the tree of adjacent pairs. `pending[k]` is a finished subtree of 2^k values
// wherever bit k of the count is set.
#define LOOM_PUSH(c, T, JOIN, pending, count, pushed)                                    \
  do {                                                                                   \
    T subtree = pushed;                                                                  \
    int level = 0;                                                                       \
    for (; ((count) >> level & 1) != 0; ++level) subtree = JOIN(c, pending[level], subtree); \
    pending[level] = subtree;                                                            \
  } while (0)

// Joins what is pending into `total`, which holds the identity.
#define LOOM_DRAIN(c, JOIN, pending, count, total)                                       \
  for (int level = 0; (count) >> level != 0; ++level) {                                  \
    if (((count) >> level & 1) != 0) total = JOIN(c, pending[level], total);             \
  }

#if LOOM_GROUP == 1
#include <algorithms/reduce_serial.cl>
#else
#include <algorithms/reduce_team.cl>
#endif
