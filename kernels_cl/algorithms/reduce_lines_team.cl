// reduce_lines.cl on a GPU's schedule.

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

#ifndef LOOM_COLUMNS

// `share` work-items take each piece. A whole team takes one quad each; a smaller number take four quads each.
LOOM_KERNEL void loom_reduce_pieces(LOOM_PARAMETERS, LOOM_INPUT(list), long pieces, long length, long size, long share,
                                    LOOM_OUTPUT(out), int finish) {
  const loom_context context = LOOM_CONTEXT;
  const loom_context* c = &context;
  local loom_scratch scratch;
  const long index = get_global_id(0) >> (31 - clz((int)share));
  const int member = get_local_id(0) & (share - 1);
  long target = 0;
  loom_tile tile = {0, 1, 0, 0};
  if (index < pieces)
    tile = loom_piece_at(list_buffer != 0 ? LOOM_ARRAY(const loom_piece, list) : 0, index, pieces, length, LOOM_TILE,
                         finish, &target);
  const loom_element pivot = loom_pivot_of(c, tile);
  loom_part part;
  if (share == LOOM_TEAM) {
    part = loom_team_tile(c, tile, pivot, &scratch);
  } else {
    part = loom_team_parts(c, loom_four_quads(c, tile, true, pivot, 4 * member), share, &scratch);
  }
  if (index < pieces && member == 0)
    loom_store(c, loom_close_tile(c, part, pivot, tile), LOOM_ARRAY(char, out), target, finish);
}

#else

// The input is [outer][length][inner], and a unit is one tile of one column. Neighbouring work-items take neighbouring
// units, so that loads coalesce. `share` of them, far apart in the group, take four quads each of one unit.
LOOM_KERNEL void loom_reduce_columns(LOOM_PARAMETERS, long units, long at, long first, long length, long inner,
                                     long share, LOOM_OUTPUT(out), int finish) {
  const loom_context context = LOOM_CONTEXT;
  const loom_context* c = &context;
  local loom_part parts[LOOM_GROUP];
  const uint id = get_local_id(0), abreast = LOOM_GROUP / (uint)share, member = id / abreast;
  const ulong unit = get_group_id(0) * (ulong)abreast + id % abreast;
  const ulong tiles = max((length + LOOM_TILE - 1) / LOOM_TILE, 1l), band = unit / inner, outer = band / tiles;
  loom_tile tile =
      loom_tile_of(at + outer * length * inner + (unit - band * inner), inner, first, length, band - outer * tiles);
  if (unit >= units) tile.count = 0;
  const loom_element pivot = loom_pivot_of(c, tile);
  loom_part part = loom_four_quads(c, tile, false, pivot, 4 * member);
  for (uint d = 1; d < share; d *= 2) {
    if ((member & (2 * d - 1)) == d) parts[id] = part;
    barrier(CLK_LOCAL_MEM_FENCE);
    if ((member & (2 * d - 1)) == 0) part = loom_join_parts(c, part, parts[id + d * abreast]);
  }
  if (unit < units && member == 0)
    loom_store(c, loom_close_tile(c, part, pivot, tile), LOOM_ARRAY(char, out), unit, finish);
}

#endif
