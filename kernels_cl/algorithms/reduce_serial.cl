// A CPU's schedule: one work-item takes whole tiles, in loops that vectorize across lanes.

// A core fetches faster from several places at once, a cache line from each in turn, than from one.
#ifdef LOOM_IN_ORDER
#define LOOM_STREAMS 1
#else
#define LOOM_STREAMS 4
#endif
#define LOOM_LINE 16

// Joins the first `count` lanes.
LOOM_INLINE loom_part loom_join_lanes(const loom_context* c, loom_part* lanes, int count) {
  loom_part above[LOOM_LANES / 2];  // A level that is joined in place does not vectorize.
  for (; count > 1; count = (count + 3) / 4) {
    const int pairs = count / 2, fours = (count + 1) / 4;
    for (int k = 0; k < pairs; ++k) above[k] = loom_join_parts(c, lanes[2 * k], lanes[2 * k + 1]);
    if (count % 2 != 0) above[pairs] = lanes[count - 1];
    for (int k = 0; k < fours; ++k) lanes[k] = loom_join_parts(c, above[2 * k], above[2 * k + 1]);
    if ((count + 1) / 2 % 2 != 0) lanes[fours] = above[2 * fours];
  }
  return lanes[0];
}

LOOM_INLINE loom_part loom_join_all_lanes(const loom_context* c, loom_part* lanes) {
  loom_part above[LOOM_LANES / 2];
#pragma unroll
  for (int width = LOOM_LANES / 2; width > 1; width /= 4) {
    for (int k = 0; k < width; ++k) above[k] = loom_join_parts(c, lanes[2 * k], lanes[2 * k + 1]);
    for (int k = 0; k < width / 2; ++k) lanes[k] = loom_join_parts(c, above[2 * k], above[2 * k + 1]);
  }
  return loom_join_parts(c, lanes[0], lanes[1]);
}

// A tile of at least one element.
LOOM_INLINE loom_value loom_reduce_tile(const loom_context* c, loom_tile tile) {
  const loom_element pivot = loom_pivot_of(c, tile.at, 1, tile.count);
#ifdef LOOM_ANY_ORDER
  loom_part total = loom_no_part(c);
  for (long k = 0; k < tile.count; ++k) total = loom_add(c, total, loom_load(c, tile.at + k), pivot, k);
#else
  loom_part lanes[LOOM_LANES];
#ifdef LOOM_IN_ORDER
  const int used = (tile.count + LOOM_ROWS - 1) / LOOM_ROWS;
  for (int lane = 0; lane < used; ++lane) lanes[lane] = loom_no_part(c);
  for (int row = 0; row < LOOM_ROWS; ++row) {
    for (long lane = 0, end = (tile.count - row + LOOM_ROWS - 1) / LOOM_ROWS; lane < end; ++lane) {
#else
  const int used = min(tile.count, LOOM_LANES);
  for (long lane = 0; lane < used; ++lane) lanes[lane] = loom_add(c, loom_no_part(c), loom_load(c, tile.at + lane), pivot, lane);
  for (int row = 1; row * LOOM_LANES < tile.count; ++row) {
    for (long lane = 0, end = min(tile.count - row * LOOM_LANES, LOOM_LANES); lane < end; ++lane) {
#endif
      lanes[lane] = loom_add(c, lanes[lane], loom_load(c, tile.at + LOOM_POSITION(lane, row)), pivot, LOOM_POSITION(lane, row));
    }
  }
  const loom_part total = used == LOOM_LANES ? loom_join_all_lanes(c, lanes) : loom_join_lanes(c, lanes, used);
#endif
  return loom_close(c, total, pivot, tile.first, tile.count);
}

// A whole tile, and those at every `stride` elements after it: one for each stream.
LOOM_INLINE void loom_reduce_abreast(const loom_context* c, loom_tile tile, long stride, loom_value* values) {
  loom_element pivots[LOOM_STREAMS];
  loom_part totals[LOOM_STREAMS];
  LOOM_EACH(s, LOOM_STREAMS) pivots[s] = loom_pivot_of(c, tile.at + s * stride, 1, LOOM_TILE);
#ifdef LOOM_ANY_ORDER
  LOOM_EACH(s, LOOM_STREAMS) totals[s] = loom_no_part(c);
  for (long k = 0; k < LOOM_TILE; ++k) {
    LOOM_EACH(s, LOOM_STREAMS) totals[s] = loom_add(c, totals[s], loom_load(c, tile.at + s * stride + k), pivots[s], k);
  }
#else
  loom_part lanes[LOOM_STREAMS][LOOM_LANES];
  for (long lane = 0; lane < LOOM_LANES; ++lane) {
    LOOM_EACH(s, LOOM_STREAMS) lanes[s][lane] = loom_no_part(c);
  }
  for (long line = 0; line < LOOM_TILE; line += LOOM_LINE) {
    LOOM_EACH(s, LOOM_STREAMS) {
      loom_part* some = lanes[s] + (line & (LOOM_LANES - 1));
      LOOM_VECTORIZE for (long k = 0; k < LOOM_LINE; ++k) some[k] = loom_add(c, some[k], loom_load(c, tile.at + s * stride + line + k), pivots[s], line + k);
    }
  }
  for (int s = 0; s < LOOM_STREAMS; ++s) totals[s] = loom_join_all_lanes(c, lanes[s]);
#endif
  LOOM_EACH(s, LOOM_STREAMS) values[s] = loom_close(c, totals[s], pivots[s], tile.first + s * stride, LOOM_TILE);
}

// The subtree of `run` tiles from `start` on, of the `length` elements from `at` on. `run` is a power of two.
LOOM_INLINE loom_value loom_reduce_run(const loom_context* c, long at, long first, long length, long start, int run) {
  loom_value pending[LOOM_STREAMS][32];
#if LOOM_STREAMS > 1
  if (run >= LOOM_STREAMS && (start + run) * LOOM_TILE <= length) {
    const int each = run / LOOM_STREAMS;
    loom_value values[LOOM_STREAMS];
    for (int k = 0; k < each; ++k) {
      loom_reduce_abreast(c, loom_tile_of(at, first, length, start + k), (long)each * LOOM_TILE, values);
      for (int s = 0; s < LOOM_STREAMS; ++s) LOOM_PUSH(c, loom_value, loom_join, pending[s], k, values[s]);
    }
    const int top = 31 - clz(each);
    return loom_join(c, loom_join(c, pending[0][top], pending[1][top]), loom_join(c, pending[2][top], pending[3][top]));
  }
#endif
  const int tiles = min((long)run, (length + LOOM_TILE - 1) / LOOM_TILE - start);
  for (int k = 0; k < tiles; ++k) {
    LOOM_PUSH(c, loom_value, loom_join, pending[0], k, loom_reduce_tile(c, loom_tile_of(at, first, length, start + k)));
  }
  loom_value value = loom_identity(c);
  LOOM_DRAIN(c, loom_join, pending[0], tiles, value)
  return value;
}
