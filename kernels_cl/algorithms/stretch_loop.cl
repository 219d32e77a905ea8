// A loop as a step of a stretch (see stretch.cl).
#include <algorithms/lambda_points.cl>

LOOM_STEP_FUNCTION void loom_loop_part(LOOM_PARAMETERS, long part) {
  const loom_context context = LOOM_CONTEXT;
  const loom_context* c = &context;
#if LOOM_CONTIGUOUS
  loom_take_run(c, part);
#else
  const uint width = space.count[0], height = space.count[1];
  for (uint at = get_local_id(0); at < (uint)loom_size(space); at += LOOM_GROUP) {
#if LOOM_RANK == 1
    loom_point(c, LOOM_PASS(0, (loom_index)at));
#elif LOOM_RANK == 2
    loom_point(c, LOOM_PASS(1, (loom_index)(at / width)), LOOM_PASS(0, (loom_index)(at % width)));
#else
    const uint row = at / width;
    loom_point(c, LOOM_PASS(2, (loom_index)(row / height)), LOOM_PASS(1, (loom_index)(row % height)),
               LOOM_PASS(0, (loom_index)(at % width)));
#endif
  }
#endif
}

LOOM_INLINE void loom_take_part(LOOM_PART_PARAMETERS) { loom_loop_part(LOOM_ARGUMENTS part); }
