// What a reduction needs whose input lies on several devices. Stored elements and values are `size` bytes apart.
#include <algorithms/reduce_tile.cl>

// The source's elements from `at` on, one for each work-item.
kernel void loom_store_elements(LOOM_PARAMETERS, long at, LOOM_OUTPUT(out), long size) {
  const loom_context context = LOOM_CONTEXT;
  const long k = get_global_id(0);
  *(global loom_element*)(LOOM_ARRAY(char, out) + k * size) = loom_load(&context, at + k);
}

// The value of a tile of `count` stored elements, of which the first is element `first` of the whole input.
kernel void loom_reduce_stored(LOOM_PARAMETERS, LOOM_INPUT(in), long size, long first, int count, LOOM_OUTPUT(out)) {
  const loom_context context = LOOM_CONTEXT;
  const loom_context* c = &context;
#define LOOM_STORED(position) (*(global const loom_element*)(LOOM_ARRAY(const char, in) + (position)*size))
  loom_element pivot = {0};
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
  loom_store(c, loom_close(c, pending[7], pivot, first, count), LOOM_ARRAY(char, out), 0, false);
}

// The result, from the values of the subtrees that make up the input, of 2^levels[k] tiles each.
kernel void loom_join_subtrees(LOOM_PARAMETERS, LOOM_INPUT(in), long size, LOOM_INPUT(levels), long count,
                               LOOM_OUTPUT(stack), LOOM_OUTPUT(out)) {
  const loom_context context = LOOM_CONTEXT;
  const loom_context* c = &context;
  global loom_value* pending = LOOM_ARRAY(loom_value, stack);
  long tiles = 0;
  for (long k = 0; k < count; ++k) {
    const int height = LOOM_ARRAY(const long, levels)[k];
    const loom_value next = *(global const loom_value*)(LOOM_ARRAY(const char, in) + k * size);
    LOOM_PUSH(c, loom_value, loom_join, (pending + height), tiles >> height, next);
    tiles += 1l << height;
  }
  loom_value value = loom_identity(c);
  LOOM_DRAIN(c, loom_join, pending, tiles, value)
  loom_store(c, value, LOOM_ARRAY(char, out), 0, true);
}
