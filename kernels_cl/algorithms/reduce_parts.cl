// What a reduction needs whose input lies on several devices. It reduces `lines` columns at once. Stored elements are
// `size` bytes apart, and so are the rows of stored values.
#include <algorithms/reduce_tile.cl>

// `count` of the source's elements, from `at` on.
LOOM_KERNEL void loom_store_elements(LOOM_PARAMETERS, long at, long count, LOOM_OUTPUT(out), long size) {
  const loom_context context = LOOM_CONTEXT;
  const long k = get_global_id(0);
  if (k < count) LOOM_ARRAY(loom_element, out)[k * (size / sizeof(loom_element))] = loom_load(&context, at + k);
}

// The values of a tile of `count` stored rows, of which the first is row `first` of the whole input.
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

// The results, from the values of the subtrees that make up the input, of 2^levels[k] tiles each.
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
