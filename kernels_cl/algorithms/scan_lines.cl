// Scans along an axis or in segments. Each line has the order of scan_run.cl, as if it were alone.
//
// A line is cut into pieces of `run` elements, which a work-item takes whole. The totals of a line's pieces lie side by
// side, and form its tree. LOOM_SEGMENTS says which kind of lines these are, and LOOM_ROWS that
// `inner` is 1.
#define LOOM_LINES
#define LOOM_SINGLE_PASS 0
#include <algorithms/scan_run.cl>
#include <algorithms/segments.cl>

typedef struct {
  long length, inner;  // Of an axis.
  long run;
  long pieces;  // Of all lines.
  long each;    // Consecutive pieces for each work-item, or 0 for those of about `run` elements of segments.
} loom_lines;

typedef struct {
  long at, stride;
  long left;    // Elements from `at` to its line's end. If there are none, this is no piece.
  long number;  // Within its line.
  long totals;  // The place of its line's first total.
} loom_piece;

LOOM_INLINE loom_piece loom_piece_of(loom_lines lines, loom_segments segments, long index) {
#if LOOM_SEGMENTS
  // The pieces of segment s start at offsets[s] / run + s. That leaves room for all, and needs no sum over segments.
  const int shift = 63 - clz(lines.run);
  const long line = loom_search_offsets(segments, 1, segments.sizes.count, index + 1, shift, 1) - 1;
  const long begin = loom_offset(segments, line), first = (begin >> shift) + line,
             at = begin + (index - first) * lines.run;
  const loom_piece piece = {at, 1, index < first ? 0 : loom_offset(segments, line + 1) - at, index - first, first};
#else
  if (LOOM_ROWS) lines.inner = 1;
  if (LOOM_ROWS && lines.length <= lines.run) {
    const loom_piece whole = {index * lines.length, 1, lines.length, 0, 0};
    return whole;
  }
  const long in_line = (lines.length + lines.run - 1) / lines.run;
  const long across = index % lines.inner, number = index / lines.inner % in_line,
             outer = index / lines.inner / in_line;
  const loom_piece piece = {(outer * lines.length + number * lines.run) * lines.inner + across, lines.inner,
                            lines.length - number * lines.run, number, (outer * lines.inner + across) * in_line};
#endif
  return piece;
}

// Where a work-item's pieces start, and those of the one before it end.
LOOM_INLINE long loom_first_piece(loom_lines lines, loom_segments segments, long item) {
  if (!LOOM_SEGMENTS || lines.each != 0) return min(item * lines.each, lines.pieces);
  return min(item + loom_segment_from(segments, item * lines.run), lines.pieces);
}

#define LOOM_FIRST_PIECE(item) loom_first_piece(lines, LOOM_GIVEN_SEGMENTS, item)
#define LOOM_LINES_PARAMETERS LOOM_PARAMETERS, loom_lines lines, LOOM_SEGMENT_PARAMETERS, LOOM_OUTPUT(totals)
#define LOOM_EACH_PIECE(piece)                                                                                     \
  const loom_context context = LOOM_CONTEXT;                                                                       \
  const loom_context* c = &context;                                                                                \
  for (long index = LOOM_FIRST_PIECE(get_global_id(0)), end = LOOM_FIRST_PIECE(get_global_id(0) + 1); index < end; \
       ++index)                                                                                                    \
    for (loom_piece piece = loom_piece_of(lines, LOOM_GIVEN_SEGMENTS, index); piece.left > 0; piece.left = 0)

// A line's last piece needs no total.
LOOM_KERNEL void loom_totals(LOOM_LINES_PARAMETERS) {
  LOOM_EACH_PIECE(piece) {
    if (piece.left <= lines.run) continue;
    LOOM_ARRAY(loom_value, totals)
    [piece.totals + piece.number] = loom_total_of_run(c, piece.at, piece.stride, lines.run);
  }
}

LOOM_KERNEL void loom_sweep_totals(LOOM_LINES_PARAMETERS, long stride) {
  LOOM_EACH_PIECE(piece) {
    if ((piece.number & (stride * LOOM_TEAM - 1)) != 0) continue;
    global loom_value* tree = LOOM_ARRAY(loom_value, totals) + piece.totals + piece.number;
    const long subtrees = min((piece.left - 1) / lines.run / stride, (long)LOOM_TEAM);
    LOOM_SWEEP(tree, stride, subtrees)
  }
}

LOOM_KERNEL void loom_scan(LOOM_LINES_PARAMETERS) {
  LOOM_EACH_PIECE(piece) {
    const loom_prefix prefix =
        loom_before_tile(c, (global const char*)(LOOM_ARRAY(loom_value, totals) + piece.totals), piece.number);
    loom_scan_run(c, piece.at, piece.stride, min(piece.left, lines.run), prefix);
  }
}
