// A loop as a step of a stretch (see stretch.cl).
#include <algorithms/lambda_points.cl>

LOOM_STEP_FUNCTION void loom_loop_part(LOOM_PARAMETERS, long part, const loom_gate* gate) {
  const loom_context context = LOOM_CONTEXT;
  const loom_context* c = &context;
  if (!loom_pass_gate(gate)) return;
#if LOOM_CONTIGUOUS
  loom_take_run(c, part);
#else
  const uint width = space.count[0], height = space.count[1];
  const uint id = get_local_id(0), end = min((part + 1) * space.run, loom_size(space));
  uint first = part * space.run;
#if LOOM_RANK == 1 && LOOM_POINTS > 1
  // Several points at once have their loads in flight together.
  if (LOOM_IS_PACKED(c, space.begin[0] + first) && (LOOM_SPACED || LOOM_STEP(0) == 1)) {
    for (; first + LOOM_POINTS * LOOM_GROUP <= end; first += LOOM_POINTS * LOOM_GROUP) {
#if LOOM_SPACED
      loom_points(c, LOOM_PASS(0, (loom_index)(first + id)), LOOM_GROUP * LOOM_STEP(0));
#else
      loom_points(c, LOOM_PASS(0, (loom_index)(first + id * LOOM_POINTS)));
#endif
    }
  }
#endif
#pragma nounroll
  for (uint at = first + id; at < end; at += LOOM_GROUP) {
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

LOOM_INLINE void loom_take_part(LOOM_PART_PARAMETERS) { loom_loop_part(LOOM_ARGUMENTS part, gate); }
