// Reducing a piece of a line, for rows and segments. A piece is a subtree: a tile on a GPU's schedule, and a run of
// them on a CPU's.
#include <algorithms/reduce_tile.cl>

// Lines too short to be worth a loop are unrolled, as eight lanes of one element each.
#define LOOM_SHORT 8
LOOM_INLINE loom_part loom_short_lanes(const loom_context* c, loom_tile tile, loom_element pivot, int first) {
  loom_part lanes[LOOM_SHORT];
  LOOM_EACH(k, LOOM_SHORT) {
    lanes[k] = loom_no_part(c);
    if (first + k < tile.count)
      lanes[k] = loom_add(c, lanes[k], loom_dense_element(c, tile, first + k), pivot, first + k);
  }
  return LOOM_JOIN_EIGHT(c, loom_join_parts, lanes);
}

// One work-item can take a piece of up to this many elements with no loop.
#ifdef LOOM_IN_ORDER
#define LOOM_TINY -1
#else
#define LOOM_TINY (2 * LOOM_SHORT)
#endif
LOOM_INLINE loom_value loom_reduce_tiny(const loom_context* c, loom_tile piece) {
  const loom_element pivot = loom_pivot_of(c, piece);
  loom_part part = loom_short_lanes(c, piece, pivot, 0);
  if (piece.count > LOOM_SHORT) part = loom_join_parts(c, part, loom_short_lanes(c, piece, pivot, LOOM_SHORT));
  return loom_close_tile(c, part, pivot, piece);
}

#if LOOM_GROUP == 1

LOOM_INLINE loom_value loom_reduce_piece(const loom_context* c, loom_tile piece) {
  if (LOOM_TINY > 0 && piece.count <= LOOM_TINY) return loom_reduce_tiny(c, piece);
  return loom_reduce_run(c, piece.at, piece.first, piece.count);
}

#else

// A tile of up to this many elements needs one load for each quad.
#ifdef LOOM_IN_ORDER
#define LOOM_ONE_LOAD 4
#else
#define LOOM_ONE_LOAD LOOM_LANES
#endif

// The subtree of the four quads from `first` on.
LOOM_INLINE loom_part loom_four_quads(const loom_context* c, loom_tile tile, bool dense, loom_element pivot,
                                      int first) {
  if (tile.count <= LOOM_ONE_LOAD) {
    loom_part quads[4];
    LOOM_EACH(k, 4) quads[k] = loom_quad(c, tile, dense, 1, pivot, first + k);
    return loom_join_parts(c, loom_join_parts(c, quads[0], quads[1]), loom_join_parts(c, quads[2], quads[3]));
  }
  // Keep this loop rolled: unrolling it would inline a lambda 128 times.
  loom_part left = loom_no_part(c), pair = left, part = left;
#pragma unroll 1
  for (int k = 0; k < 4; ++k) {
    part = loom_quad(c, tile, dense, LOOM_ROWS, pivot, first + k);
    if (k % 2 != 0) part = loom_join_parts(c, left, part);
    if (k == 1) pair = part;
    left = part;
  }
  return loom_join_parts(c, pair, part);
}

// Aligned runs of `share` work-items each take a piece. A whole team takes one quad each; a smaller number take four
// quads each. The first of them stores the value at `target`, unless that is negative.
LOOM_INLINE void loom_share_piece(const loom_context* c, loom_tile tile, int share, global char* out, long target,
                                  int finish, local loom_scratch* scratch) {
  const int member = get_local_id(0) & (share - 1);
  const loom_element pivot = loom_pivot_of(c, tile);
  loom_part part;
  if (share == LOOM_TEAM) {
    part = loom_team_tile(c, tile, pivot, scratch);
  } else {
    part = loom_team_parts(c, loom_four_quads(c, tile, true, pivot, 4 * member), share, scratch);
  }
  if (target >= 0 && member == 0) loom_store(c, loom_close_tile(c, part, pivot, tile), out, target, finish);
}

#endif
