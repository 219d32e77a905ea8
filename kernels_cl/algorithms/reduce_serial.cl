// A CPU's schedule: one work-item takes whole tiles, in loops that vectorize across lanes.

// One loom_part for each lane, as a struct of arrays, so that loops across lanes vectorize.
#define LOOM_FIELD_ARRAY_(T, name, path) T name[LOOM_LANES];
#define LOOM_FIELD_GET_(T, name, path) part path = lanes->name[lane];
#define LOOM_FIELD_PUT_(T, name, path) lanes->name[lane] = part path;
typedef struct {
  LOOM_FIELDS(LOOM_FIELD_ARRAY_)
} loom_lanes;
LOOM_INLINE loom_part loom_get(const loom_lanes* lanes, long lane) {
  loom_part part;
  LOOM_FIELDS(LOOM_FIELD_GET_)
  return part;
}
LOOM_INLINE void loom_put(loom_lanes* lanes, long lane, loom_part part){LOOM_FIELDS(LOOM_FIELD_PUT_)}

// Joins two levels of the tree, leaving count / 4 parts; `count` is a constant. It goes through a temporary because a
// level joined in place does not vectorize.
LOOM_INLINE void loom_join_fours(const loom_context* c, loom_lanes* lanes, int count) {
  loom_lanes above;
  LOOM_INDEPENDENT_BY(8)
  for (long k = 0; k < count / 2; ++k)
    loom_put(&above, k, loom_join_parts(c, loom_get(lanes, 2 * k), loom_get(lanes, 2 * k + 1)));
  LOOM_INDEPENDENT_BY(8)
  for (long k = 0; k < count / 4; ++k)
    loom_put(lanes, k, loom_join_parts(c, loom_get(&above, 2 * k), loom_get(&above, 2 * k + 1)));
}

// Joins the first `count` lanes. Fixed-length loops are faster, so it pads them with the identity to 32, 64 or 128.
LOOM_INLINE loom_part loom_join_lanes(const loom_context* c, loom_lanes* lanes, int count) {
  for (long k = count, end = count <= 32 ? 32 : count <= 64 ? 64 : LOOM_LANES; k < end; ++k)
    loom_put(lanes, k, loom_no_part(c));
  loom_part last[8];
  if (count > 32 && count <= 64) {
    loom_join_fours(c, lanes, 64);
    LOOM_EACH(k, 8) last[k] = loom_join_parts(c, loom_get(lanes, 2 * k), loom_get(lanes, 2 * k + 1));
  } else {
    if (count > 64) loom_join_fours(c, lanes, LOOM_LANES);
    loom_join_fours(c, lanes, 32);
    LOOM_EACH(k, 8) last[k] = loom_get(lanes, k);
  }
  return LOOM_JOIN_EIGHT(c, loom_join_parts, last);
}

// Reduces a tile that has a stride of 1 and at least one element.
LOOM_INLINE loom_value loom_reduce_tile(const loom_context* c, loom_tile tile) {
  const loom_element pivot = loom_pivot_of(c, tile);
#ifdef LOOM_STAGED
  loom_element staged[LOOM_TILE];
  loom_stage(c, tile.at, tile.count, staged);
#define LOOM_ADD(part, position) loom_add(c, part, staged[position], pivot, position)
#else
#define LOOM_ADD(part, position) loom_add(c, part, loom_dense_element(c, tile, position), pivot, position)
#endif
  loom_lanes lanes;
  loom_part total = loom_no_part(c);
#ifdef LOOM_ANY_ORDER
  loom_put(&lanes, 0, total);
  LOOM_VECTORIZE_TOTAL for (long k = 0; k < tile.count; ++k) loom_put(&lanes, 0, LOOM_ADD(loom_get(&lanes, 0), k));
  total = loom_get(&lanes, 0);
#else
  const int used = loom_lanes_used(tile.count);
#ifdef LOOM_IN_ORDER
  const long whole = tile.count / LOOM_ROWS;
  LOOM_VECTORIZE_TOTAL for (long lane = 0; lane < whole; ++lane) {
    loom_part part = loom_no_part(c);
    LOOM_EACH(row, LOOM_ROWS) part = LOOM_ADD(part, lane * LOOM_ROWS + row);
    loom_put(&lanes, lane, part);
  }
  for (long k = whole * LOOM_ROWS; k < tile.count; ++k) total = LOOM_ADD(total, k);
  if (whole < used) loom_put(&lanes, whole, total);
#else
  LOOM_VECTORIZE for (long lane = 0; lane < used; ++lane) loom_put(&lanes, lane, LOOM_ADD(total, lane));
  for (long row = LOOM_LANES; row < tile.count; row += LOOM_LANES) {
    LOOM_VECTORIZE for (long lane = 0, end = min(tile.count - row, (long)LOOM_LANES); lane < end; ++lane) {
      loom_put(&lanes, lane, LOOM_ADD(loom_get(&lanes, lane), row + lane));
    }
  }
#endif
  total = loom_join_lanes(c, &lanes, used);
#endif
  return loom_close_tile(c, total, pivot, tile);
}

// A core reads memory faster as several interleaved sequential streams, a cache line from each in turn, than as one.
#if !defined(LOOM_IN_ORDER) && !defined(LOOM_STAGED)
#define LOOM_STREAMS 4
#define LOOM_LINE 16

// Reduces LOOM_STREAMS full tiles at once, which start `stride` elements apart.
LOOM_INLINE void loom_reduce_abreast(const loom_context* c, loom_tile tile, long stride, loom_value* values) {
  loom_element pivots[LOOM_STREAMS];
  loom_part totals[LOOM_STREAMS];
  LOOM_EACH(s, LOOM_STREAMS) pivots[s] = loom_pivot_of(c, loom_tile_of(tile.at + s * stride, 1, 0, LOOM_TILE, 0));
#ifdef LOOM_ANY_ORDER
  loom_lanes apart;  // As a small struct, the accumulator would be packed in one register, and not vectorize.
  LOOM_EACH(s, LOOM_STREAMS) loom_put(&apart, s, loom_no_part(c));
  LOOM_VECTORIZE_TOTAL for (long k = 0; k < LOOM_TILE; ++k) {
    LOOM_EACH(s, LOOM_STREAMS)
      loom_put(&apart, s, loom_add(c, loom_get(&apart, s), loom_dense_element(c, tile, s * stride + k), pivots[s], k));
  }
  LOOM_EACH(s, LOOM_STREAMS) totals[s] = loom_get(&apart, s);
#elif defined(LOOM_FETCH) && defined(LOOM_LARGE_PART)
  // Finish one lane at a time, so that its large part stays in registers. That reads the tile with a stride, so
  // prefetch the next tile sequentially meanwhile.
  loom_lanes lanes[LOOM_STREAMS];
#pragma nounroll
  for (long first = 0; first < LOOM_LANES; first += LOOM_LINE) {
    _Pragma("nounroll") for (int s = 0; s < LOOM_STREAMS; ++s) {
      LOOM_EACH(row, LOOM_ROWS) LOOM_FETCH(c, tile.at + s * stride + LOOM_TILE + first * LOOM_ROWS + row * LOOM_LINE);
      LOOM_VECTORIZE for (long lane = first; lane < first + LOOM_LINE; ++lane) {
        loom_part part = loom_no_part(c);
        LOOM_EACH(row, LOOM_ROWS) {
          const long position = LOOM_POSITION(lane, row);
          part = loom_add(c, part, loom_dense_element(c, tile, s * stride + position), pivots[s], position);
        }
        loom_put(&lanes[s], lane, part);
      }
    }
  }
  for (int s = 0; s < LOOM_STREAMS; ++s) totals[s] = loom_join_lanes(c, &lanes[s], LOOM_LANES);
#else
  loom_lanes lanes[LOOM_STREAMS];
  LOOM_VECTORIZE for (long lane = 0; lane < LOOM_LANES; ++lane) {
    LOOM_EACH(s, LOOM_STREAMS) loom_put(&lanes[s], lane, loom_no_part(c));
  }
  for (long line = 0; line < LOOM_TILE; line += LOOM_LINE) {
    LOOM_EACH(s, LOOM_STREAMS) {
      LOOM_VECTORIZE for (long k = 0; k < LOOM_LINE; ++k) {
        const long lane = (line & (LOOM_LANES - 1)) + k;
        const loom_element element = loom_dense_element(c, tile, s * stride + line + k);
        loom_put(&lanes[s], lane, loom_add(c, loom_get(&lanes[s], lane), element, pivots[s], line + k));
      }
    }
  }
  for (int s = 0; s < LOOM_STREAMS; ++s) totals[s] = loom_join_lanes(c, &lanes[s], LOOM_LANES);
#endif
  LOOM_EACH(s, LOOM_STREAMS) {
    const loom_tile whole = {tile.at + s * stride, 1, tile.first + s * stride, LOOM_TILE};
    values[s] = loom_close_tile(c, totals[s], pivots[s], whole);
  }
}
#endif

// The subtree of `length` elements from `at` on, the first of which starts a tile and is element `first` of its line.
LOOM_INLINE loom_value loom_reduce_run(const loom_context* c, long at, long first, long length) {
  loom_value pending[32];
  int done = 0;
#ifdef LOOM_STREAMS
  // Each set bit of the number of full tiles stands for a subtree. Its four quarters are read as the four memory
  // streams.
  for (int left = length / LOOM_TILE; left >= LOOM_STREAMS;) {
    const int top = 31 - clz(left), each = (1 << top) / LOOM_STREAMS;
    loom_value quarters[LOOM_STREAMS][32];
    for (int k = 0; k < each; ++k) {
      loom_value values[LOOM_STREAMS];
      loom_reduce_abreast(c, loom_tile_of(at, 1, first, length, done + k), (long)each * LOOM_TILE, values);
      for (int s = 0; s < LOOM_STREAMS; ++s) LOOM_PUSH(c, loom_value, loom_join, quarters[s], k, values[s]);
    }
    pending[top] = loom_join(c, loom_join(c, quarters[0][top - 2], quarters[1][top - 2]),
                             loom_join(c, quarters[2][top - 2], quarters[3][top - 2]));
    done += 1 << top;
    left -= 1 << top;
  }
#endif
  for (; (long)done * LOOM_TILE < length; ++done) {
    LOOM_PUSH(c, loom_value, loom_join, pending, done, loom_reduce_tile(c, loom_tile_of(at, 1, first, length, done)));
  }
  loom_value value = loom_identity(c);
  LOOM_DRAIN(c, loom_join, pending, done, value)
  return value;
}
