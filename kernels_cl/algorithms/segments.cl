// The offsets of Segments, which never fall, and the tables that segment_plan.cl makes of them.
#ifndef LOOM_SEGMENTS_CL
#define LOOM_SEGMENTS_CL

#include <algorithms/base.cl>

// As SegmentSizes in algorithm/segment_plan.hpp.
typedef struct {
  long count;
  long end;  // An offset beyond it counts as it.
  long is_wide;
} loom_segment_sizes;

typedef struct {
  global const char* offsets;
  loom_segment_sizes sizes;
} loom_segments;
#define LOOM_SEGMENT_PARAMETERS LOOM_INPUT(offsets), loom_segment_sizes segment_sizes
#define LOOM_GIVEN_SEGMENTS ((loom_segments){LOOM_ARRAY(const char, offsets), segment_sizes})

LOOM_INLINE long loom_offset(loom_segments segments, long k) {
  return min(
      segments.sizes.is_wide ? ((global const long*)segments.offsets)[k] : ((global const int*)segments.offsets)[k],
      segments.sizes.end);
}

// The first k in [low, high) for which (offset k >> shift) + k * weight is at least `least`, or else `high`.
LOOM_INLINE long loom_search_offsets(loom_segments segments, long low, long high, long least, int shift, int weight) {
  while (low < high) {
    const long middle = (low + high) / 2;
    if ((loom_offset(segments, middle) >> shift) + middle * weight < least) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

// The first segment that starts at an element or later, or else their count.
LOOM_INLINE long loom_segment_from(loom_segments segments, long at) {
  return loom_search_offsets(segments, 0, segments.sizes.count, at, 0, 0);
}

// For a reduction: piece `number` of a long segment. A slot of the table that has no piece has nothing `left`.
typedef struct {
  long at;
  long left;  // Elements from there to the segment's end.
  int segment;
  int number;
} loom_segment_piece;

// For a sort: some whole lines, or a piece of a long one. The span is what merging will bring together: that line, or
// else the tile.
typedef struct {
  long begin, end;
  long span_begin, span_end;
  long first_line, lines;  // For segments.
} loom_sort_tile;

#endif
