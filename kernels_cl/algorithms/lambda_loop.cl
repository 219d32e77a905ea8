// The kernel of a parallel_for: the loops around what is generated of its lambda.
#include <algorithms/lambda_points.cl>

// tally.cl describes the copies.
#ifndef LOOM_TALLIES
#define LOOM_TALLIES(X)
#endif
#define LOOM_OPEN_COPY_(array, digits) loom_open_copy(c->copy##array, digits);
#define LOOM_CLOSE_COPY_(array, digits) loom_close_copy(c->copy##array, digits, c->a##array);

#if LOOM_CONTIGUOUS

kernel void loom_lambda(LOOM_PARAMETERS) {
  LOOM_SCRATCH
  LOOM_TALLIES(LOOM_DECLARE_WAITING_)
  const loom_context context = LOOM_CONTEXT;
  const loom_context* c = &context;
  LOOM_TALLIES(LOOM_OPEN_COPY_)
  loom_take_run(c, loom_last_first());
  LOOM_TALLIES(LOOM_CLOSE_COPY_)
}

#else

// Neighbouring work-items take neighbouring passes of each loop. A work-item has only one of each, unless the grid may
// be smaller than the space. Its several points, if any, lie along the outermost loop.
#define LOOM_OUTER (LOOM_RANK - 1)
#define LOOM_STRIDE(d, k, first)                                                                 \
  for (loom_index k = (first) + (loom_index)get_global_id(d); k < (loom_index)c->space.count[d]; \
       k += (loom_index)get_global_size(d))
#if LOOM_FEW_GROUPS || LOOM_WALKS
#define LOOM_ALONG(d, k) LOOM_STRIDE(d, k, 0)
#else
#define LOOM_ALONG(d, k)                 \
  const loom_index k = get_global_id(d); \
  if (k < (loom_index)c->space.count[d])
#endif

#if LOOM_RANK == 1
#define LOOM_AT(outer) c, LOOM_PASS(0, outer)
#elif LOOM_RANK == 2
#define LOOM_AT(outer) c, LOOM_PASS(1, outer), LOOM_PASS(0, x)
#else
#define LOOM_AT(outer) c, LOOM_PASS(2, outer), LOOM_PASS(1, y), LOOM_PASS(0, x)
#endif

LOOM_INLINE void loom_outer_loop(const loom_context* c, loom_index y, loom_index x) {
#if LOOM_POINTS == 1
  LOOM_ALONG(LOOM_OUTER, k) loom_point(LOOM_AT(k));
#else
  // The host says in `run` how many passes go several at a time. The rest go singly.
  const loom_index wide = LOOM_IS_PACKED(c, c->space.begin[0]) ? c->space.run : 0;
  // Otherwise the grid may have a work-item for each point, and these products would overflow.
  if (wide != 0) {
    const loom_index stride = LOOM_POINTS * get_global_size(LOOM_OUTER);
#if LOOM_SPACED
    const loom_index group = get_local_size(LOOM_OUTER);
#pragma nounroll
    for (loom_index k = get_group_id(LOOM_OUTER) * group * LOOM_POINTS + get_local_id(LOOM_OUTER); k < wide;
         k += stride)
      loom_points(LOOM_AT(k), group * LOOM_STEP(LOOM_OUTER));
#else
#pragma nounroll
    for (loom_index k = get_global_id(LOOM_OUTER) * LOOM_POINTS; k < wide; k += stride) loom_points(LOOM_AT(k));
#endif
  }
#pragma nounroll
  LOOM_STRIDE(LOOM_OUTER, k, wide) loom_point(LOOM_AT(k));
#endif
}

kernel void loom_lambda(LOOM_PARAMETERS) {
  const loom_context context = LOOM_CONTEXT;
  const loom_context* c = &context;
  LOOM_TALLIES(LOOM_OPEN_COPY_)
#if LOOM_RANK == 1
  loom_outer_loop(c, 0, 0);
#else
#if LOOM_FEW_GROUPS
  LOOM_STRIDE(0, x, 0)
#else
  // The grid's offset is the number of spare work-items that start each row. The global id includes it.
  const loom_index x = (loom_index)get_global_id(0) - 2 * (loom_index)get_global_offset(0);
  if (x >= 0 && x < (loom_index)c->space.count[0])
#endif
  {
#if LOOM_RANK == 2
    loom_outer_loop(c, 0, x);
#else
    LOOM_ALONG(1, y) loom_outer_loop(c, y, x);
#endif
  }
#endif
  LOOM_TALLIES(LOOM_CLOSE_COPY_)
}

#endif
