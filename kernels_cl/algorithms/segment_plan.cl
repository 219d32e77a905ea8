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

// A window has `size` elements, and two slots. A longer segment is cut into pieces of that size, which take consecutive
// slots from those of its first window on. With two slots to a window, they only reach windows whose last element lies
// in that segment, so a slot looks up that element.
LOOM_KERNEL void loom_plan_pieces(LOOM_SEGMENT_PARAMETERS, long size, long slots, LOOM_OUTPUT(table)) {
  const long slot = get_global_id(0);
  if (slot >= slots) return;
  const loom_segment segment = loom_segment_at(LOOM_GIVEN_SEGMENTS, (slot / 2 + 1) * size - 1);
  const long number = slot - segment.begin / size * 2, at = segment.begin + number * size;
  const loom_segment_piece piece = {at, segment.end - segment.begin > size ? max(segment.end - at, 0l) : 0,
                                    segment.number, number};
  LOOM_ARRAY(loom_segment_piece, table)[slot] = piece;
}

// A segment is long if it has over `size` - `window` elements. The first `windows` slots each get a tile of the other
// segments that start in one window, which together fit in `size`. If any can be long, a window is half of `size` and
// has a second slot; a long segment's pieces take those as in loom_plan_pieces.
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
