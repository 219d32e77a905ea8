// Many reductions at once: of rows, segments or columns. Each has the bits that it would have alone.
//
// A line is cut into pieces that are subtrees: tiles on a GPU's schedule, and runs of them on a CPU's. A line of one
// piece is finished at once, and further passes join the values of the others.
#include <algorithms/reduce_tile.cl>

// A piece of a segment, from SegmentPlan. If it is the whole segment, `number` is the segment's index. Otherwise
// `number` is the piece's index within its segment, and its value is stored at the piece's index in the list.
typedef struct {
  long at;
  int number;
  int count;
} loom_piece;

// Returns piece `index` of `all`, and sets `target` to the index for its value. Without a list, the pieces are rows of
// `length` elements, cut every `size`.
LOOM_INLINE loom_tile loom_piece_at(global const loom_piece* list, long index, long all, long length, long size,
                                    int finish, long* target) {
  loom_tile tile = {index * length, 1, 0, length};
  *target = index;
  if (list != 0) {
    const loom_piece piece = list[index];
    tile.at = piece.at;
    tile.count = piece.count;
    if (finish) {
      *target = piece.number;
    } else {
      tile.first = piece.number * size;
    }
  } else if (!finish) {
    const ulong pieces = (length + size - 1) / size;
#ifdef LOOM_SHARED_WEIGHTS
    // Order the pieces so that those with the same weights run together, while the weights are in the cache.
    const ulong rows = all / pieces, piece = index / rows, row = index - piece * rows;
    *target = row * pieces + piece;
#else
    const ulong row = index / pieces, piece = index - row * pieces;
#endif
    tile.first = piece * size;
    tile.at = row * length + tile.first;
    tile.count = min(size, length - tile.first);
  }
  return tile;
}

#if LOOM_GROUP == 1
#include <algorithms/reduce_lines_serial.cl>
#else
#include <algorithms/reduce_lines_team.cl>
#endif

// Each work-item joins up to `radix` values. With no list, they form an array of [outer][length][inner], and each run
// of `radix` along the middle is joined. In a list, a `number` of ~n sends the value on to place n of the next pass.
LOOM_KERNEL void loom_join_pieces(LOOM_PARAMETERS, LOOM_INPUT(in), LOOM_INPUT(list), long joins, long length,
                                  long inner, long radix, LOOM_OUTPUT(next), LOOM_OUTPUT(out)) {
  const loom_context context = LOOM_CONTEXT;
  const loom_context* c = &context;
  const long index = get_global_id(0);
  if (index >= joins) return;
  long at, count, target = index;
  bool finish = length <= radix && out_buffer != 0;
  if (list_buffer != 0) {
    const loom_piece piece = LOOM_ARRAY(const loom_piece, list)[index];
    at = piece.at;
    count = piece.count;
    finish = piece.number >= 0;
    target = finish ? piece.number : ~piece.number;
  } else {
    const long runs = (length + radix - 1) / radix, run = index / inner, first = run % runs * radix;
    at = (run / runs * length + first) * inner + index % inner;
    count = min(radix, length - first);
  }
  loom_store(c, loom_join_many(c, LOOM_ARRAY(const loom_value, in) + at, inner, count),
             finish ? LOOM_ARRAY(char, out) : LOOM_ARRAY(char, next), target, finish);
}
