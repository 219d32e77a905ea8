// Tables of work for segments. The elements are cut into windows, and a segment's slots follow from the window in which
// it starts. So each slot finds its own contents with a search, and the host knows their number with no wait.
#include <algorithms/segments.cl>

typedef struct {
  long number, begin, end;
} loom_segment;

// The last segment that starts at an element or before it. If there is none, it is empty.
LOOM_INLINE loom_segment loom_segment_at(loom_segments segments, long at) {
  const long next = loom_segment_from(segments, at + 1), number = max(next - 1, 0l);
  const loom_segment segment = {number, loom_offset(segments, number), loom_offset(segments, next)};
  return segment;
}

// A window has `size` elements, and two slots. A longer segment than that takes a slot for each piece of that size.
// They are fewer than the slots of the windows whose last element it holds.
LOOM_KERNEL void loom_plan_pieces(LOOM_SEGMENT_PARAMETERS, long size, long slots, LOOM_OUTPUT(table)) {
  const long slot = get_global_id(0);
  if (slot >= slots) return;
  const loom_segment segment = loom_segment_at(LOOM_GIVEN_SEGMENTS, (slot / 2 + 1) * size - 1);
  const long number = slot - segment.begin / size * 2, at = segment.begin + number * size;
  const loom_segment_piece piece = {at, segment.end - segment.begin > size ? max(segment.end - at, 0l) : 0,
                                    segment.number, number};
  LOOM_ARRAY(loom_segment_piece, table)[slot] = piece;
}

// The first `windows` slots each get the segments that start in a window, but for a last one that might not fit in
// `size` elements. Those take the other slots, for which a window must be half of `size`.
LOOM_KERNEL void loom_plan_sort(LOOM_SEGMENT_PARAMETERS, long size, long window, long windows, long slots,
                                LOOM_OUTPUT(table)) {
  const loom_segments segments = LOOM_GIVEN_SEGMENTS;
  const long slot = get_global_id(0), own = slot % windows;
  if (slot >= slots) return;
  const loom_segment last = loom_segment_at(segments, (own + 1) * window - 1);
  const bool is_long = last.end - last.begin > size - window;
  loom_sort_tile tile = {0};
  if (slot < windows) {
    const long first = loom_segment_from(segments, own * window);
    const long begin = loom_offset(segments, first), end = max(is_long ? last.begin : last.end, begin);
    tile = (loom_sort_tile){begin, end, begin, end, first, last.number + 1 - first};
  } else {
    const long begin = last.begin + (own - last.begin / window) * size;
    if (is_long && begin < last.end)
      tile = (loom_sort_tile){begin, min(begin + size, last.end), last.begin, last.end, last.number, 1};
  }
  LOOM_ARRAY(loom_sort_tile, table)[slot] = tile;
}
