// A CPU's schedule for merge_sort.cl: one work-item takes a tile, with no branch on a comparison.

// Keys, and the values beside them.
typedef struct {
  global loom_key* keys;
  global loom_payload* values;
} loom_side;

#define LOOM_SIDE(keys, values) \
  { LOOM_ARRAY(loom_key, keys), LOOM_ARRAY(loom_payload, values) }

LOOM_INLINE void loom_move(loom_side to, long at, global const loom_key* key, loom_side from, long source) {
  to.keys[at] = *key;
  if (LOOM_WORDS != 0) to.values[at] = from.values[source];
}

// Merges [a, a_end) of `from` and [b, b_end), whose keys are in `second`, to the place `out`.
LOOM_INLINE void loom_merge(const loom_context* c, loom_side from, global const loom_key* second, long a, long a_end,
                            long b, long b_end, loom_side to, long out) {
  // Each step waits for the loads that the one before has chosen. Working from both ends makes two such chains.
  for (long steps; (steps = min(a_end - a, b_end - b)) > 0;) {
    long front_a = a, front_b = b, back_a = a_end - 1, back_b = b_end - 1;
    const long last = out + (a_end - a) + (b_end - b) - 1;
    for (long k = 0; k < steps; ++k) {
      const bool takes_b = loom_goes_before(c, second[front_b], from.keys[front_a]);
      loom_move(to, out + k, takes_b ? second + front_b : from.keys + front_a, from, takes_b ? front_b : front_a);
      front_b += takes_b;
      front_a += !takes_b;
      const bool takes_a = loom_goes_before(c, second[back_b], from.keys[back_a]);
      loom_move(to, last - k, takes_a ? from.keys + back_a : second + back_b, from, takes_a ? back_a : back_b);
      back_a -= takes_a;
      back_b -= !takes_a;
    }
    // Under an ordering, the ends never take the same element.
    if (front_a > back_a + 1 || front_b > back_b + 1) break;
    a = front_a, a_end = back_a + 1, b = front_b, b_end = back_b + 1, out += steps;
  }
  for (; a < a_end; ++a) loom_move(to, out++, from.keys + a, from, a);
  for (; b < b_end; ++b) loom_move(to, out++, second + b, from, b);
}

// Sorts [begin, end) of `from` into the same places of `to`.
LOOM_INLINE void loom_sort_line(const loom_context* c, loom_side from, loom_side to, long begin, long end) {
  // Neighbours are put in order first: in place, or on the other side, so that the passes end on the right one.
  const int passes = end - begin <= 2 ? 0 : 63 - clz(end - begin - 1);
  loom_side now = passes % 2 == 0 ? to : from, other = passes % 2 == 0 ? from : to;
  for (long at = begin; at < end; at += 2) {
    const long next = min(at + 1, end - 1);
    const bool swaps = loom_goes_before(c, from.keys[next], from.keys[at]);
    const loom_key low = from.keys[swaps ? next : at], high = from.keys[swaps ? at : next];
    now.keys[at] = low;
    now.keys[next] = high;
    if (LOOM_WORDS == 0) continue;
    const loom_payload with_low = from.values[swaps ? next : at], with_high = from.values[swaps ? at : next];
    now.values[at] = with_low;
    now.values[next] = with_high;
  }
  for (long width = 2; width < end - begin; width *= 2) {
    for (long low = begin; low < end; low += 2 * width) {
      const long middle = min(low + width, end);
      loom_merge(c, now, now.keys, low, middle, middle, min(middle + width, end), other, low);
    }
    const loom_side filled = other;
    other = now;
    now = filled;
  }
}

LOOM_KERNEL void loom_sort_tiles(LOOM_TILE_PARAMETERS) {
  const loom_context context = LOOM_CONTEXT;
  const loom_tile tile = LOOM_TILE(get_group_id(0));
  const loom_side from = LOOM_SIDE(keys, values), to = LOOM_SIDE(sorted, moved);
  LOOM_CLEAR_SPLIT();
  for (long begin = tile.begin, line = tile.first_line; begin < tile.end; ++line) {
    if (LOOM_LINES == 2 && loom_offset(LOOM_GIVEN_SEGMENTS, line + 1) <= begin)
      line = loom_line_at(LOOM_GIVEN_SEGMENTS, tile, begin);
    const long end =
        min(LOOM_LINES == 2 ? loom_offset(LOOM_GIVEN_SEGMENTS, line + 1) : begin + tiling.length, tile.end);
    loom_sort_line(&context, from, to, begin, end);
    begin = end;
  }
}

LOOM_KERNEL void loom_merge_runs(LOOM_PASS_PARAMETERS) {
  const loom_context context = LOOM_CONTEXT;
  const loom_tile tile = LOOM_TILE(get_group_id(0));
  const loom_sources sources = loom_sources_of(tile, runs, LOOM_ARRAY(const loom_split, splits) + get_group_id(0));
  const loom_side from = LOOM_SIDE(keys, values), to = LOOM_SIDE(sorted, moved);
  // There are no values if the keys are shifted.
  const long second = sources.second - runs.shift;
  loom_merge(&context, from, LOOM_ARRAY(const loom_key, second), sources.first, sources.first + sources.firsts, second,
             second + tile.end - tile.begin - sources.firsts, to, tile.begin);
}
