// Kernels for a reduction whose input spans several devices (see reduction_parts.hpp). Each handles `lines` columns at
// once. `size` is a stride in bytes: between stored elements, or in loom_join_subtrees between rows of values.
#include <algorithms/reduce_tile.cl>

// Copies `count` of the source's elements, from `at` on, to `out`.
LOOM_KERNEL void loom_store_elements(LOOM_PARAMETERS, long at, long count, LOOM_OUTPUT(out), long size) {
  const loom_context context = LOOM_CONTEXT;
  const long k = get_global_id(0);
  if (k < count) LOOM_ARRAY(loom_element, out)[k * (size / sizeof(loom_element))] = loom_load(&context, at + k);
}

// Reduces a tile of `count` stored rows, of which the first is row `first` of the whole input, to a value for each
// column.
LOOM_KERNEL void loom_reduce_stored(LOOM_PARAMETERS, long lines, LOOM_INPUT(in), long size, long first, int count,
                                    LOOM_OUTPUT(out)) {
  const loom_context context = LOOM_CONTEXT;
  const loom_context* c = &context;
  const long line = get_global_id(0);
  if (line >= lines) return;
#define LOOM_STORED(position) \
  LOOM_ARRAY(const loom_element, in)[((position)*lines + line) * (size / sizeof(loom_element))]
  loom_element pivot = LOOM_STORED(0);
#ifdef LOOM_PIVOT
  pivot = loom_pivot(LOOM_STORED(0), LOOM_STORED(count / 2), LOOM_STORED(count - 1));
#endif
  loom_part pending[8];
  for (int lane = 0; lane < LOOM_LANES; ++lane) {
    loom_part part = loom_no_part(c);
    LOOM_EACH(row, LOOM_ROWS) {
      const int position = LOOM_POSITION(lane, row);
      if (position < count) part = loom_add(c, part, LOOM_STORED(position), pivot, position);
    }
    LOOM_PUSH(c, loom_part, loom_join_parts, pending, lane, part);
  }
  loom_value value = loom_close(c, pending[7], pivot, first, count);
  LOOM_PASS_AGAIN(pending[7], value, count, LOOM_STORED(position))
  loom_store(c, value, LOOM_ARRAY(char, out), line, false);
}

// Joins the values of all the input's subtrees into the results. Subtree k has 2^levels[k] tiles.
LOOM_KERNEL void loom_join_subtrees(LOOM_PARAMETERS, long lines, LOOM_INPUT(in), long size, LOOM_INPUT(levels),
                                    long count, LOOM_OUTPUT(out)) {
  const loom_context context = LOOM_CONTEXT;
  const loom_context* c = &context;
  const long line = get_global_id(0);
  if (line >= lines) return;
  loom_value pending[54];
  long tiles = 0;
  for (long k = 0; k < count; ++k) {
    const int height = LOOM_ARRAY(const long, levels)[k];
    loom_value next = ((global const loom_value*)(LOOM_ARRAY(const char, in) + k * size))[line];
    int level = height;
    for (; (tiles >> level & 1) != 0; ++level) next = loom_join(c, pending[level], next);
    pending[level] = next;
    tiles += 1l << height;
  }
  loom_value value = loom_identity(c);
  LOOM_DRAIN(c, loom_join, pending, tiles, value)
  loom_store(c, value, LOOM_ARRAY(char, out), line, true);
}
