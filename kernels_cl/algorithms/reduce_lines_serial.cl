// reduce_lines.cl on a CPU's schedule.

#ifndef LOOM_COLUMNS

// Short rows are reduced in batches of one tile's size. Each row is padded to a power of two, so that one level of all
// their trees is a single vectorizable loop.
#ifndef LOOM_IN_ORDER
#define LOOM_BATCH (sizeof(loom_part) <= 16 ? LOOM_TILE : 1)
#define LOOM_BATCH_ARRAY_(T, name, path) T name[2 * LOOM_BATCH];
#define LOOM_BATCH_GET(at)             \
  ({                                   \
    loom_part part;                    \
    const long lane = at;              \
    LOOM_FIELDS(LOOM_FIELD_GET_) part; \
  })
#define LOOM_BATCH_PUT(at, value) \
  {                               \
    const loom_part part = value; \
    const long lane = at;         \
    LOOM_FIELDS(LOOM_FIELD_PUT_)  \
  }

LOOM_INLINE void loom_reduce_short_rows(const loom_context* c, long first, long end, long length, global char* out) {
  struct {
    LOOM_FIELDS(LOOM_BATCH_ARRAY_)
  } levels, *lanes = &levels;
  loom_element pivots[LOOM_TILE / 8];
  const long width = length <= 8 ? 8 : length <= 16 ? 16 : length <= 32 ? 32 : length <= 64 ? 64 : LOOM_LANES;
  for (long rows; (rows = min(LOOM_TILE / width, end - first)) > 0; first += rows) {
    for (long row = 0; row < rows; ++row) {
      const loom_tile tile = {(first + row) * length, 1, 0, length};
      const loom_element pivot = pivots[row] = loom_pivot_of(c, tile);
#ifdef LOOM_FETCH
      for (long k = 0; k < length; k += LOOM_LINE) LOOM_FETCH(c, tile.at + LOOM_TILE + k);
#endif
      LOOM_INDEPENDENT_BY(8)
      for (long k = 0; k < length; ++k) {
        LOOM_BATCH_PUT(row * width + k, loom_add(c, loom_no_part(c), loom_dense_element(c, tile, k), pivot, k));
      }
      LOOM_INDEPENDENT_BY(8)
      for (long k = length; k < width; ++k) LOOM_BATCH_PUT(row * width + k, loom_no_part(c));
    }
    long level = 0;
    for (long count = rows * width; count > rows; level += count, count /= 2) {
      LOOM_INDEPENDENT_BY(8)
      for (long k = 0; k < count / 2; ++k) {
        const long left = level + 2 * k;
        LOOM_BATCH_PUT(level + count + k, loom_join_parts(c, LOOM_BATCH_GET(left), LOOM_BATCH_GET(left + 1)));
      }
    }
    for (long row = 0; row < rows; ++row) {
      const loom_tile tile = {(first + row) * length, 1, 0, length};
      loom_store(c, loom_close_tile(c, LOOM_BATCH_GET(level + row), pivots[row], tile), out, first + row, true);
    }
  }
}
#endif

// Each work-item takes `share` pieces in a row.
LOOM_KERNEL void loom_reduce_pieces(LOOM_PARAMETERS, long pieces, long length, long size, long share, LOOM_OUTPUT(out),
                                    int finish) {
  const loom_context context = LOOM_CONTEXT;
  const loom_context* c = &context;
#ifndef LOOM_IN_ORDER
  if (LOOM_BATCH > 1 && length > 4 && length <= LOOM_LANES) {
    const long first = get_global_id(0) * share;
    loom_reduce_short_rows(c, first, min(first + share, pieces), length, LOOM_ARRAY(char, out));
    return;
  }
#endif
  for (long index = get_global_id(0) * share, end = min(index + share, pieces); index < end; ++index) {
    long target;
    const loom_tile piece = loom_piece_at(index, pieces, length, size, finish, &target);
    loom_store(c, loom_reduce_piece(c, piece), LOOM_ARRAY(char, out), target, finish);
  }
}

#else

// The input is [outer][length][inner]. A unit is one tile of rows in a strip of up to LOOM_COLUMNS columns, and each
// work-item takes `share` units. Loops run across the columns, so here a loom_lanes holds the same lane of many
// columns.
#define LOOM_BLOCKS ((LOOM_COLUMNS + LOOM_LANES - 1) / LOOM_LANES)
#define LOOM_EACH_COLUMN(block, k, width)                     \
  for (long block = 0; block * LOOM_LANES < (width); ++block) \
  LOOM_INDEPENDENT_BY(8) for (long k = 0, end = min((width)-block * LOOM_LANES, (long)LOOM_LANES); k < end; ++k)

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
      int level = 0;
      if (LOOM_POSITION(0, 1) >= tile.count && lane + 8 <= used) {
        // With one element a lane, eight lanes are joined in one walk along their rows.
        const int top = lane;
        LOOM_EACH_COLUMN(block, k, width) {
          loom_part eight[8];
          LOOM_EACH(j, 8) {
            const int lane = top + j;
            eight[j] = LOOM_ADD_ROW(loom_no_part(c), 0);
          }
          loom_put(&current[block], k, LOOM_JOIN_EIGHT(c, loom_join_parts, eight));
        }
        lane += 7;
        level = 3;
      } else if (LOOM_POSITION(lane, LOOM_ROWS - 1) < tile.count) {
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
      // Push this lane onto the tree, as LOOM_PUSH does. The last lane also joins all pending subtrees.
      for (; lane == used - 1 ? lane >> level != 0 : (lane >> level & 1) != 0; ++level) {
        if ((lane >> level & 1) != 0) LOOM_JOIN_PENDING(level);
      }
      if (lane < used - 1)
        LOOM_EACH_COLUMN(block, k, width) loom_put(&pending[level][block], k, loom_get(&current[block], k));
    }
    LOOM_EACH_COLUMN(block, k, width) {
      loom_part part = loom_no_part(c);
      if (used > 0) part = loom_get(&current[block], k);
      const loom_tile own = {tile.at + block * LOOM_LANES + k, inner, tile.first, tile.count};
      loom_store(c, loom_close_tile(c, part, pivots[block * LOOM_LANES + k], own), LOOM_ARRAY(char, out),
                 band * inner + column + block * LOOM_LANES + k, finish);
    }
  }
}

#endif
