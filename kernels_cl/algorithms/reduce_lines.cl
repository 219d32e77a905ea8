// Many reductions at once: of rows or columns. Each has the bits that it would have alone.
//
// A line of one piece is finished at once, and further passes join the values of the others.
#include <algorithms/reduce_piece.cl>

// Returns piece `index` of `all`, and sets `target` to the index for its value. Rows have `length` elements, and are
// cut every `size`.
LOOM_INLINE loom_tile loom_piece_at(long index, long all, long length, long size, int finish, long* target) {
  loom_tile tile = {index * length, 1, 0, length};
  *target = index;
  if (!finish) {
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

// The values form an array of [outer][length][inner], and each work-item joins a run of `radix` along the middle.
LOOM_KERNEL void loom_join_pieces(LOOM_PARAMETERS, LOOM_INPUT(in), long joins, long length, long inner, long radix,
                                  LOOM_OUTPUT(out), int finish) {
  const loom_context context = LOOM_CONTEXT;
  const loom_context* c = &context;
  const long index = get_global_id(0);
  if (index >= joins) return;
  const long runs = (length + radix - 1) / radix, run = index / inner, first = run % runs * radix;
  global const loom_value* values =
      LOOM_ARRAY(const loom_value, in) + (run / runs * length + first) * inner + index % inner;
  loom_store(c, loom_join_many(c, values, inner, min(radix, length - first)), LOOM_ARRAY(char, out), index, finish);
}
