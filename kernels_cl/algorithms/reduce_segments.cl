// A reduction of each segment, with the bits that it would have alone. loom_reduce_whole takes the segments of one
// piece, straight from their offsets. The pieces of longer ones come from a table, and further passes join their
// values.
#include <algorithms/reduce_piece.cl>
#include <algorithms/segments.cl>

// Its count is cut off just above `size`.
LOOM_INLINE loom_tile loom_segment_tile(loom_segments segments, long number, long size) {
  const long at = loom_offset(segments, number);
  const loom_tile tile = {at, 1, 0, min(loom_offset(segments, number + 1) - at, size + 1)};
  return tile;
}

LOOM_INLINE loom_tile loom_piece_tile(loom_segment_piece piece, long size) {
  const loom_tile tile = {piece.at, 1, piece.number * size, min(piece.left, size)};
  return tile;
}

#define LOOM_WHOLE_PARAMETERS LOOM_PARAMETERS, LOOM_SEGMENT_PARAMETERS, long size, long each, LOOM_OUTPUT(out)
#define LOOM_PIECE_PARAMETERS LOOM_PARAMETERS, LOOM_INPUT(table), long slots, long size, LOOM_OUTPUT(values)

#if LOOM_GROUP == 1

// A work-item takes consecutive segments that cost about `each` together, where one costs 8 more than its length.
LOOM_KERNEL void loom_reduce_whole(LOOM_WHOLE_PARAMETERS) {
  const loom_context context = LOOM_CONTEXT;
  const loom_segments segments = LOOM_GIVEN_SEGMENTS;
  const long first = loom_search_offsets(segments, 0, segments.sizes.count, get_global_id(0) * each, 0, 8);
  const long end = loom_search_offsets(segments, first, segments.sizes.count, (get_global_id(0) + 1) * each, 0, 8);
  for (long number = first; number < end; ++number) {
    const loom_tile tile = loom_segment_tile(segments, number, size);
    if (tile.count <= size)
      loom_store(&context, loom_reduce_piece(&context, tile), LOOM_ARRAY(char, out), number, true);
  }
}

LOOM_KERNEL void loom_reduce_pieces(LOOM_PIECE_PARAMETERS) {
  const loom_context context = LOOM_CONTEXT;
  const loom_tile tile = loom_piece_tile(LOOM_ARRAY(const loom_segment_piece, table)[get_global_id(0)], size);
  if (tile.count != 0)
    LOOM_ARRAY(loom_value, values)[get_global_id(0)] = loom_reduce_run(&context, tile.at, tile.first, tile.count);
}

#else

#if LOOM_ALONE
#include <algorithms/reduce_short_segments.cl>
#endif

// A group takes a *batch* of `each` consecutive segments. A work-item does a tiny one at once, and puts any other in
// the list for the number of work-items that it is worth.
#define LOOM_CLASSES 3
LOOM_INLINE int loom_class_of(int count) { return count <= 64 ? 0 : count <= LOOM_LANES ? 1 : 2; }
LOOM_INLINE int loom_share_of(int kind) { return kind == 2 ? LOOM_TEAM : LOOM_TINY < 0 ? 1 : 4 << kind; }

typedef struct {
  loom_scratch scratch;
  ushort lists[LOOM_CLASSES][LOOM_GROUP];
  int listed[LOOM_CLASSES];
} loom_batch_room;

LOOM_INLINE void loom_reduce_batch(const loom_context* c, loom_segments segments, long first, int each,
                                   global char* out, local loom_batch_room* room) {
  local int* listed = room->listed;
  const int id = get_local_id(0);
  loom_tile own = {0, 1, 0, LOOM_TILE + 1};
  if (id < each && first + id < segments.sizes.count) own = loom_segment_tile(segments, first + id, LOOM_TILE);
  if (id < LOOM_CLASSES) listed[id] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (own.count > (LOOM_ALONE ? LOOM_ALONE : LOOM_TINY) && own.count <= LOOM_TILE)
    room->lists[loom_class_of(own.count)][atomic_inc(listed + loom_class_of(own.count))] = id;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (!LOOM_ALONE && LOOM_TINY > 0 && own.count <= LOOM_TINY)
    loom_store(c, loom_reduce_tiny(c, own), out, first + id, true);
#pragma nounroll
  for (int kind = 0; kind < LOOM_CLASSES; ++kind) {
    const int share = loom_share_of(kind), shift = 31 - clz(share), count = listed[kind];
    // A warp can skip a round in which it has nothing to do.
#pragma nounroll
    for (int done = 0; done + (LOOM_WARPS ? (id & -LOOM_TEAM) >> shift : 0) < count; done += LOOM_GROUP >> shift) {
      const int place = done + (id >> shift);
      const long number = place < count ? first + room->lists[kind][place] : -1;
      loom_tile tile = {0, 1, 0, 0};
      if (number >= 0) tile = loom_segment_tile(segments, number, LOOM_TILE);
      loom_share_piece(c, tile, share, out, number, true, &room->scratch);
    }
  }
}

#if LOOM_ALONE
// A group takes `run` of loom_reduce_short's batches, and passes over those in which that left nothing.
LOOM_KERNEL void loom_reduce_rest(LOOM_SHORT_PARAMETERS, long run) {
  const loom_context context = LOOM_CONTEXT;
  const loom_segments segments = LOOM_GIVEN_SEGMENTS;
  local loom_batch_room room;
  const long end = min((long)(get_group_id(0) + 1) * run, (segments.sizes.count + LOOM_GROUP - 1) / LOOM_GROUP);
  for (long batch = get_group_id(0) * run; batch < end; ++batch) {
    if (LOOM_ARRAY(const uchar, has_rest)[batch] == 0) continue;
    loom_reduce_batch(&context, segments, batch * LOOM_GROUP, LOOM_GROUP, LOOM_ARRAY(char, out), &room);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}
#else
LOOM_KERNEL void loom_reduce_whole(LOOM_WHOLE_PARAMETERS) {
  const loom_context context = LOOM_CONTEXT;
  local loom_batch_room room;
  loom_reduce_batch(&context, LOOM_GIVEN_SEGMENTS, get_group_id(0) * each, each, LOOM_ARRAY(char, out), &room);
}
#endif

LOOM_KERNEL void loom_reduce_pieces(LOOM_PIECE_PARAMETERS) {
  const loom_context context = LOOM_CONTEXT;
  local loom_scratch scratch;
  const long slot = get_global_id(0) / LOOM_TEAM;
  loom_tile tile = {0, 1, 0, 0};
  if (slot < slots) tile = loom_piece_tile(LOOM_ARRAY(const loom_segment_piece, table)[slot], LOOM_TILE);
  if (LOOM_WARPS && tile.count == 0) return;
  loom_share_piece(&context, tile, LOOM_TEAM, LOOM_ARRAY(char, values), tile.count != 0 ? slot : -1, false, &scratch);
}

#endif

// Joins runs of `radix` values that lie `stride` slots apart, in place. A segment's last join gives its result.
LOOM_KERNEL void loom_join_pieces(LOOM_PIECE_PARAMETERS, long stride, long radix, LOOM_OUTPUT(out)) {
  const loom_context context = LOOM_CONTEXT;
  const long slot = get_global_id(0);
  if (slot >= slots) return;
  const loom_segment_piece piece = LOOM_ARRAY(const loom_segment_piece, table)[slot];
  if (piece.left <= stride * size || (piece.number & (stride * radix - 1)) != 0) return;
  const long count = (piece.left - 1) / (stride * size) + 1;
  const bool finish = piece.number == 0 && count <= radix;
  loom_store(&context, loom_join_many(&context, LOOM_ARRAY(const loom_value, values) + slot, stride, min(count, radix)),
             finish ? LOOM_ARRAY(char, out) : LOOM_ARRAY(char, values), finish ? piece.segment : slot, finish);
}
