// A stable merge sort of loom_key by loom_goes_before, which moves LOOM_WORDS words of a value with each key.
// LOOM_LINES is 0 for one line, 1 for rows of one length, and 2 for segments.
//
// loom_sort_tiles sorts each tile. Every later pass merges pairs of runs: loom_split_runs finds where each tile of the
// output starts and ends in the two runs (Green, McColl and Bader's merge path), and loom_merge_runs fills it.
//
// Under a comparison that is no ordering, neighbouring tiles' splits may cross, which would repeat some elements and
// lose others. So each tile checks that its two splits are in order, and otherwise its pair of runs is copied as it is.
#include <algorithms/segments.cl>

typedef struct {
  LOOM_WORD words[LOOM_WORDS != 0 ? LOOM_WORDS : 1];
} loom_payload;

typedef struct {
  long count;
  long length;  // Of a row.
  long size;    // The most elements in a tile.
  long tiles;
} loom_tiling;

typedef loom_sort_tile loom_tile;

// The first `width` elements of every `span` are merged with the rest, which lie `shift` places earlier in `second`.
typedef struct {
  long width, span, shift;
} loom_runs;

// A tile is merged from the runs that start at `low` and at `middle`.
typedef struct {
  long low, middle;
  long before, through;  // How many elements of the first run go before the tile's start, and before its end.
  int earlier;           // Tiles from the same runs.
  int crossed;           // In the first of those: the last pass in which any of their splits crossed.
} loom_split;
#define LOOM_PASS_OF(runs) (int)(64 - clz(runs.span))

#define LOOM_SORT_PARAMETERS LOOM_PARAMETERS, loom_tiling tiling, LOOM_INPUT(table)
#define LOOM_MERGE_PARAMETERS LOOM_SORT_PARAMETERS, loom_runs runs, LOOM_INPUT(keys), LOOM_INPUT(second)

LOOM_INLINE loom_tile loom_tile_of(loom_tiling tiling, global const loom_tile* table, long number) {
  if (LOOM_LINES == 2) return table[number];
  loom_tile tile = {0};
  if (tiling.length > tiling.size) {
    const long in_line = (tiling.length + tiling.size - 1) / tiling.size, line = LOOM_LINES ? number / in_line : 0;
    tile.span_begin = line * tiling.length;
    tile.span_end = tile.span_begin + tiling.length;
    tile.begin = tile.span_begin + (number - line * in_line) * tiling.size;
    tile.end = min(tile.begin + tiling.size, tile.span_end);
  } else {
    const long size = tiling.size / tiling.length * tiling.length;
    tile.span_begin = tile.begin = number * size;
    tile.span_end = tile.end = min(tile.begin + size, tiling.count);
  }
  return tile;
}
#define LOOM_TILE(number) loom_tile_of(tiling, LOOM_ARRAY(const loom_tile, table), number)

// One step of the search for how many of the first `outputs` merged elements come from the first run, which is known to
// lie in [least, most]. `goes_first(b, a)` says whether element b of the second goes before element a of the first. The
// step makes `probes` comparisons whose loads do not wait for each other.
#define LOOM_NARROW_SPLIT(T, least, most, outputs, probes, goes_first)                       \
  {                                                                                          \
    const T from = least, range = most - least;                                              \
    LOOM_EACH(k, probes) {                                                                   \
      const T probe = from + (range * (k + 1) >> (31 - clz(probes + 1)));                    \
      const bool is_beyond = goes_first((outputs)-1 - probe, probe), is_open = probe < most; \
      most = is_open & is_beyond ? probe : most;                                             \
      least = is_open & !is_beyond ? probe + 1 : least;                                      \
    }                                                                                        \
    least = min(least, most);                                                                \
  }

// On a GPU the search is bound by latency, so it is spread thinly over the work-items, and makes more probes.
#define LOOM_SPREAD (LOOM_GROUP > 1 ? 8 : 1)
#define LOOM_PROBES (LOOM_GROUP > 1 ? 3 : 1)

LOOM_KERNEL void loom_split_runs(LOOM_MERGE_PARAMETERS, LOOM_OUTPUT(splits)) {
  const loom_context context = LOOM_CONTEXT;
  const long number = get_global_id(0) / LOOM_SPREAD;
  if (number >= tiling.tiles || get_global_id(0) % LOOM_SPREAD != 0) return;
  const loom_tile tile = LOOM_TILE(number);
  const long low = tile.begin - (tile.begin - tile.span_begin) % runs.span,
             middle = min(low + runs.width, tile.span_end);
  const long firsts = middle - low, seconds = min(low + runs.span, tile.span_end) - middle;
#define LOOM_RUN_GOES_FIRST(b, a)                                                           \
  loom_goes_before(&context, LOOM_ARRAY(const loom_key, second)[middle - runs.shift + (b)], \
                   LOOM_ARRAY(const loom_key, keys)[low + (a)])
  const long start = tile.begin - low, end = tile.end - low;
  long before = max(0l, start - seconds), most_before = min(start, firsts);
  long through = max(0l, end - seconds), most_through = min(end, firsts);
  while (before < most_before && through < most_through) {
    LOOM_NARROW_SPLIT(long, before, most_before, start, LOOM_PROBES, LOOM_RUN_GOES_FIRST)
    LOOM_NARROW_SPLIT(long, through, most_through, end, LOOM_PROBES, LOOM_RUN_GOES_FIRST)
  }
  while (before < most_before) LOOM_NARROW_SPLIT(long, before, most_before, start, LOOM_PROBES, LOOM_RUN_GOES_FIRST)
  while (through < most_through) LOOM_NARROW_SPLIT(long, through, most_through, end, LOOM_PROBES, LOOM_RUN_GOES_FIRST)
  global loom_split* split = LOOM_ARRAY(loom_split, splits) + number;
  const int earlier = start / tiling.size;
  split->low = low;
  split->middle = middle;
  split->before = before;
  split->through = through;
  split->earlier = earlier;
  if (through < before || through - before > end - start) atomic_xchg(&split[-earlier].crossed, LOOM_PASS_OF(runs));
}

// What goes into a tile: `firsts` elements from `first` on, and the rest from `second` on.
typedef struct {
  long first, firsts, second;
} loom_sources;

LOOM_INLINE loom_sources loom_sources_of(loom_tile tile, loom_runs runs, global const loom_split* split) {
  const long low = split->low, middle = split->middle;
  const bool is_copied = split[-split->earlier].crossed == LOOM_PASS_OF(runs);
  const long before = is_copied ? min(tile.begin, middle) - low : split->before;
  const long through = is_copied ? min(tile.end, middle) - low : split->through;
  const loom_sources sources = {low + before, through - before, middle + tile.begin - low - before};
  return sources;
}

// loom_sort_tiles also clears its tile's split, unless `splits` is null.
#define LOOM_TILE_PARAMETERS                                                                                  \
  LOOM_SORT_PARAMETERS, LOOM_SEGMENT_PARAMETERS, LOOM_OUTPUT(keys), LOOM_OUTPUT(values), LOOM_OUTPUT(sorted), \
      LOOM_OUTPUT(moved), LOOM_OUTPUT(splits)
#define LOOM_CLEAR_SPLIT() \
  if (splits_buffer != 0 && get_local_id(0) == 0) LOOM_ARRAY(loom_split, splits)[get_group_id(0)].crossed = 0

// The segment of a tile that holds an element.
LOOM_INLINE long loom_line_at(loom_segments segments, loom_tile tile, long at) {
  return loom_search_offsets(segments, tile.first_line + 1, tile.first_line + tile.lines, at + 1, 0, 0) - 1;
}

#define LOOM_PASS_PARAMETERS \
  LOOM_MERGE_PARAMETERS, LOOM_INPUT(splits), LOOM_INPUT(values), LOOM_OUTPUT(sorted), LOOM_OUTPUT(moved)

#if LOOM_GROUP > 1
#include <algorithms/merge_sort_team.cl>
#else
#include <algorithms/merge_sort_serial.cl>
#endif
