// The joins of a running reduction. `pending[k]` is a finished subtree of 2^k tiles wherever bit k of `tiles` is set.
#include <algorithms/reduce_tile.cl>

// Pushes the value at `in`, a subtree of 2^subtree_level tiles. If `subtree_level` is -1, `in` is the value of the
// final, partial tile instead, and the result so far is written to `out`.
kernel void loom_reduce_resume(LOOM_PARAMETERS, LOOM_INPUT(in), LOOM_OUTPUT(stack), long tiles, int subtree_level,
                               LOOM_OUTPUT(out)) {
  const loom_context context = LOOM_CONTEXT;
  const loom_context* c = &context;
  const long only = get_global_id(0);  // With a constant 0, Mesa's compiler crashes on a struct.
  global loom_value* pending = LOOM_ARRAY(loom_value, stack);
  loom_value value = LOOM_ARRAY(const loom_value, in)[only];
  if (subtree_level >= 0) {
    LOOM_PUSH(c, loom_value, loom_join, (pending + subtree_level), tiles >> subtree_level, value);
  } else {
    LOOM_DRAIN(c, loom_join, pending, tiles, value)
    loom_store(c, value, LOOM_ARRAY(char, out), only, true);
  }
}
