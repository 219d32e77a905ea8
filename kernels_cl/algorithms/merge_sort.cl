// A stable merge sort of loom_key by loom_goes_before, which moves LOOM_WORDS words of a value with each key.
// LOOM_LINES is 0 for one line, 1 for rows of one length, and 2 for segments.
//
// loom_sort_tiles sorts each tile. Every later pass merges pairs of runs: loom_split_runs finds where each tile of the
// output starts and ends in the two runs (Green, McColl and Bader's merge path), and loom_merge_runs fills it.
//
// Under a comparison that is no ordering, neighbouring tiles' splits may cross, which would repeat some elements and
// lose others. So every split is checked against the next, and a pair of runs that fails is copied as it is.
#include <algorithms/base.cl>

typedef struct {
  LOOM_WORD words[LOOM_WORDS != 0 ? LOOM_WORDS : 1];
} loom_payload;

typedef struct {
  long count;
  long length;  // Of a row.
  long size;    // The most elements in a tile.
  long tiles;
} loom_tiling;

// Some whole lines, or a piece of a long one. The span is what merging will bring together: that line, or else the
// tile.
typedef struct {
  long begin, end;
  long span_begin, span_end;
  long first_line, lines;  // For segments.
} loom_tile;

// The first `width` elements of every `span` are merged with the rest, which lie `shift` places earlier in `second`.
typedef struct {
  long width, span, shift;
} loom_runs;

// How many elements of the first run go before a tile's start, and before its end. In the first tile of a pair of runs,
// `crossed` is the last pass in which any of the pair's splits crossed.
typedef struct {
  long before, through;
  int crossed, unused;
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

// The runs [low, middle) and [middle, high) from which a tile is merged.
typedef struct {
  long low, middle, high;
} loom_pair;

LOOM_INLINE loom_pair loom_pair_of(loom_tile tile, loom_runs runs) {
  const long low = tile.begin - (tile.begin - tile.span_begin) % runs.span;
  const loom_pair pair = {low, min(low + runs.width, tile.span_end), min(low + runs.span, tile.span_end)};
  return pair;
}

// Sets `taken` to how many of the first `outputs` merged elements come from the first run. `goes_first(b, a)` says
// whether element b of the second goes before element a of the first.
#define LOOM_FIND_SPLIT(T, taken, outputs, firsts, seconds, goes_first) \
  T taken = max((T)0, (outputs) - (seconds));                           \
  for (T most = min(outputs, firsts); taken < most;) {                  \
    const T probe = (taken + most) >> 1;                                \
    if (goes_first((outputs)-1 - probe, probe)) {                       \
      most = probe;                                                     \
    } else {                                                            \
      taken = probe + 1;                                                \
    }                                                                   \
  }

LOOM_KERNEL void loom_split_runs(LOOM_MERGE_PARAMETERS, LOOM_OUTPUT(splits)) {
  const loom_context context = LOOM_CONTEXT;
  const long number = get_global_id(0);
  if (number >= tiling.tiles) return;
  const loom_tile tile = LOOM_TILE(number);
  const loom_pair pair = loom_pair_of(tile, runs);
#define LOOM_RUN_GOES_FIRST(b, a)                                                                \
  loom_goes_before(&context, LOOM_ARRAY(const loom_key, second)[pair.middle - runs.shift + (b)], \
                   LOOM_ARRAY(const loom_key, keys)[pair.low + (a)])
  const long firsts = pair.middle - pair.low, seconds = pair.high - pair.middle;
  LOOM_FIND_SPLIT(long, before, tile.begin - pair.low, firsts, seconds, LOOM_RUN_GOES_FIRST)
  LOOM_FIND_SPLIT(long, through, tile.end - pair.low, firsts, seconds, LOOM_RUN_GOES_FIRST)
  global loom_split* split = LOOM_ARRAY(loom_split, splits) + number;
  split->before = before;
  split->through = through;
  if (through < before || through - before > tile.end - tile.begin)
    atomic_xchg(&split[-(tile.begin - pair.low) / tiling.size].crossed, LOOM_PASS_OF(runs));
}

// What goes into a tile: `firsts` elements from `first` on, and the rest from `second` on.
typedef struct {
  long first, firsts, second;
} loom_sources;

LOOM_INLINE loom_sources loom_sources_of(loom_tiling tiling, loom_tile tile, loom_runs runs,
                                         global const loom_split* split) {
  const loom_pair pair = loom_pair_of(tile, runs);
  const bool is_copied = split[-(tile.begin - pair.low) / tiling.size].crossed == LOOM_PASS_OF(runs);
  const long before = is_copied ? min(tile.begin, pair.middle) - pair.low : split->before;
  const long through = is_copied ? min(tile.end, pair.middle) - pair.low : split->through;
  const loom_sources sources = {pair.low + before, through - before, pair.middle + tile.begin - pair.low - before};
  return sources;
}

#define LOOM_TILE_PARAMETERS                                                                              \
  LOOM_SORT_PARAMETERS, LOOM_INPUT(offsets), LOOM_OUTPUT(keys), LOOM_OUTPUT(values), LOOM_OUTPUT(sorted), \
      LOOM_OUTPUT(moved)
#define LOOM_PASS_PARAMETERS \
  LOOM_MERGE_PARAMETERS, LOOM_INPUT(splits), LOOM_INPUT(values), LOOM_OUTPUT(sorted), LOOM_OUTPUT(moved)

#if LOOM_GROUP > 1
#include <algorithms/merge_sort_team.cl>
#else
#include <algorithms/merge_sort_serial.cl>
#endif
