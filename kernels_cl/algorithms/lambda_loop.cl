// The kernel of a parallel_for: the loops around what is generated of its lambda.
//
// That is loom_point for one point, and with LOOM_POINTS above 1, loom_points for so many. runtime/src/ir/lowered.hpp
// describes those, and loom_guard and loom_gathered.

#if LOOM_CONTIGUOUS || LOOM_FEW_GROUPS || !LOOM_SMALL_INDICES
typedef long loom_index;
#else
typedef int loom_index;
#endif

#define LOOM_STEP(d) ((d) == 0 && LOOM_UNIT_STEP ? 1 : (loom_index)c->space.step[d])
// The index of pass `k` of loop `d`, where 0 is the innermost.
#define LOOM_PASS(d, k) ((loom_index)c->space.begin[d] + (k)*LOOM_STEP(d))

// tally.cl describes the copies.
#ifndef LOOM_TALLIES
#define LOOM_TALLIES(X)
#endif
#define LOOM_OPEN_COPY_(array, digits) loom_open_copy(c->copy##array, digits);
#define LOOM_CLOSE_COPY_(array, digits) loom_close_copy(c->copy##array, digits, c->a##array);

#if LOOM_CONTIGUOUS

// A work-item takes a run of consecutive points, row by row.
#if LOOM_RANK == 1
#define LOOM_IN_ROW(index) c, index
#elif LOOM_RANK == 2
#define LOOM_IN_ROW(index) c, LOOM_PASS(1, loom_at.y), index
#else
#define LOOM_IN_ROW(index) c, LOOM_PASS(2, loom_at.z), LOOM_PASS(1, loom_at.y), index
#endif
#if LOOM_POINTS == 8
typedef long8 loom_indices;
#define LOOM_LANE_NUMBERS (long8)(0, 1, 2, 3, 4, 5, 6, 7)
#else
typedef long16 loom_indices;
#define LOOM_LANE_NUMBERS (long16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
#endif
#if !LOOM_GUARDED
#define loom_guard(indices) true
#endif

kernel void loom_lambda(LOOM_PARAMETERS) {
  LOOM_SCRATCH
  LOOM_TALLIES(LOOM_DECLARE_WAITING_)
  const loom_context context = LOOM_CONTEXT;
  const loom_context* c = &context;
  LOOM_TALLIES(LOOM_OPEN_COPY_)
  for (loom_row loom_at = loom_first_row_of(loom_last_first(), space, LOOM_RANK); loom_at.left > 0;
       loom_at = loom_next_row(space, loom_at)) {
#if LOOM_POINTS == 1
#if LOOM_ASKS_DRIVER  // PoCL 5 vectorizes no loop unless it is asked.
#pragma clang loop vectorize(enable)
#elif LOOM_ASKS_FOR_SIXTEEN
#pragma clang loop vectorize_width(16)
#elif LOOM_CURBS_DRIVER
#pragma clang loop vectorize(disable)
#endif
    for (long x = loom_at.x; x < loom_at.x_end; ++x) loom_point(LOOM_IN_ROW(LOOM_PASS(0, x)));
#else
    for (long x = loom_at.x; x < loom_at.x_end;) {
      const long first = LOOM_PASS(0, x);
      if (LOOM_STEP(0) == 1 && x + LOOM_POINTS <= loom_at.x_end && loom_guard(LOOM_IN_ROW(first))) {
        loom_points(LOOM_IN_ROW(first));
        x += LOOM_POINTS;
      } else {
#if LOOM_GATHERS
        // At a row's end its last point is repeated, which is harmless as all lanes load before any stores.
        // Oclgrind gets min wrong for a vector and a scalar.
        loom_gathered(LOOM_IN_ROW(LOOM_PASS(0, min(x + LOOM_LANE_NUMBERS, (loom_indices)(loom_at.x_end - 1)))));
        x += LOOM_POINTS;
#else
        loom_point(LOOM_IN_ROW(first));
        ++x;
#endif
      }
    }
#endif
  }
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
