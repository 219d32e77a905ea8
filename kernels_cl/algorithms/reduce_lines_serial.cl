// reduce_lines.cl on a CPU's schedule.

#ifndef LOOM_COLUMNS

// A line too short for loops to pay: eight lanes of one element.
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

LOOM_INLINE loom_value loom_reduce_piece(const loom_context* c, loom_tile piece) {
#ifndef LOOM_IN_ORDER
  if (piece.count <= 2 * LOOM_SHORT) {
    const loom_element pivot = loom_pivot_of(c, piece);
    loom_part part = loom_short_lanes(c, piece, pivot, 0);
    if (piece.count > LOOM_SHORT) part = loom_join_parts(c, part, loom_short_lanes(c, piece, pivot, LOOM_SHORT));
    return loom_close(c, part, pivot, piece.first, piece.count);
  }
#endif
  return loom_reduce_run(c, piece.at, piece.first, piece.count);
}

// Each work-item takes `share` pieces in a row.
LOOM_KERNEL void loom_reduce_pieces(LOOM_PARAMETERS, LOOM_INPUT(list), long pieces, long length, long size, long share,
                                    LOOM_OUTPUT(out), int finish) {
  const loom_context context = LOOM_CONTEXT;
  const loom_context* c = &context;
  global const loom_piece* list = list_buffer != 0 ? LOOM_ARRAY(const loom_piece, list) : 0;
  for (long index = get_global_id(0) * share, end = min(index + share, pieces); index < end; ++index) {
    long target;
    const loom_tile piece = loom_piece_at(list, index, pieces, length, size, finish, &target);
    loom_store(c, loom_reduce_piece(c, piece), LOOM_ARRAY(char, out), target, finish);
  }
}

#else

// The input is [outer][length][inner]. A work-item takes one tile of each of up to LOOM_COLUMNS neighbouring columns,
// `share` times over. Loops run across the columns, so here a loom_lanes holds one lane of many tiles.
#define LOOM_BLOCKS ((LOOM_COLUMNS + LOOM_LANES - 1) / LOOM_LANES)
#define LOOM_EACH_COLUMN(block, k, width)                     \
  for (long block = 0; block * LOOM_LANES < (width); ++block) \
    for (long k = 0, end = min((width)-block * LOOM_LANES, (long)LOOM_LANES); k < end; ++k)

LOOM_KERNEL void loom_reduce_columns(LOOM_PARAMETERS, long units, long at, long first, long length, long inner,
                                     long share, LOOM_OUTPUT(out), int finish) {
  const loom_context context = LOOM_CONTEXT;
  const loom_context* c = &context;
  const long tiles = max((length + LOOM_TILE - 1) / LOOM_TILE, 1l), strips = (inner + LOOM_COLUMNS - 1) / LOOM_COLUMNS;
  loom_lanes pending[8][LOOM_BLOCKS], current[LOOM_BLOCKS];
  loom_element pivots[LOOM_COLUMNS];
  for (long unit = get_global_id(0) * share, last = min(unit + share, units); unit < last; ++unit) {
    const long band = unit / strips, column = unit % strips * LOOM_COLUMNS,
               width = min(inner - column, (long)LOOM_COLUMNS);
    const loom_tile tile =
        loom_tile_of(at + band / tiles * length * inner + column, inner, first, length, band % tiles);
    for (long k = 0; k < width; ++k) pivots[k] = loom_pivot_of(c, loom_tile_of(tile.at + k, inner, 0, tile.count, 0));
#define LOOM_ADD_ROW(part, row)                                                                             \
  loom_add(c, part,                                                                                         \
           LOOM_WEIGH(c, loom_load(c, tile.at + LOOM_POSITION(lane, row) * inner + block * LOOM_LANES + k), \
                      tile.first + LOOM_POSITION(lane, row)),                                               \
           pivots[block * LOOM_LANES + k], LOOM_POSITION(lane, row))
#define LOOM_JOIN_PENDING(level)    \
  LOOM_EACH_COLUMN(block, k, width) \
  loom_put(&current[block], k, loom_join_parts(c, loom_get(&pending[level][block], k), loom_get(&current[block], k)))

    const int used = loom_lanes_used(tile.count);
    for (int lane = 0; lane < used; ++lane) {
      if (LOOM_POSITION(lane, LOOM_ROWS - 1) < tile.count) {
        LOOM_EACH_COLUMN(block, k, width) {
          loom_part part = loom_no_part(c);
          LOOM_EACH(row, LOOM_ROWS) part = LOOM_ADD_ROW(part, row);
          loom_put(&current[block], k, part);
        }
      } else {
        LOOM_EACH_COLUMN(block, k, width) loom_put(&current[block], k, LOOM_ADD_ROW(loom_no_part(c), 0));
        for (int row = 1; LOOM_POSITION(lane, row) < tile.count; ++row) {
          LOOM_EACH_COLUMN(block, k, width)
            loom_put(&current[block], k, LOOM_ADD_ROW(loom_get(&current[block], k), row));
        }
      }
      // The last lane joins all that is pending.
      int level = 0;
      for (; lane == used - 1 ? lane >> level != 0 : (lane >> level & 1) != 0; ++level) {
        if ((lane >> level & 1) != 0) LOOM_JOIN_PENDING(level);
      }
      if (lane < used - 1)
        LOOM_EACH_COLUMN(block, k, width) loom_put(&pending[level][block], k, loom_get(&current[block], k));
    }
    LOOM_EACH_COLUMN(block, k, width) {
      loom_part part = loom_no_part(c);
      if (used > 0) part = loom_get(&current[block], k);
      loom_store(c, loom_close(c, part, pivots[block * LOOM_LANES + k], tile.first, tile.count), LOOM_ARRAY(char, out),
                 band * inner + column + block * LOOM_LANES + k, finish);
    }
  }
}

#endif
