// reduce_lines.cl on a GPU's schedule.

#ifndef LOOM_COLUMNS

// `share` work-items take each piece.
LOOM_KERNEL void loom_reduce_pieces(LOOM_PARAMETERS, long pieces, long length, long size, long share, LOOM_OUTPUT(out),
                                    int finish) {
  const loom_context context = LOOM_CONTEXT;
  local loom_scratch scratch;
  const long index = get_global_id(0) >> (31 - clz((int)share));
  long target = -1;
  loom_tile tile = {0, 1, 0, 0};
  if (index < pieces) tile = loom_piece_at(index, pieces, length, LOOM_TILE, finish, &target);
  loom_share_piece(&context, tile, share, LOOM_ARRAY(char, out), target, finish, &scratch);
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
