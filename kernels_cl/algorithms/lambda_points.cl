// How to call what is generated of a loop's lambda, for the kernel of a parallel_for and for a graph's stretches.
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

#if LOOM_CONTIGUOUS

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

// Takes the run of consecutive points that has this number, row by row.
LOOM_INLINE void loom_take_run(const loom_context* c, long item) {
  for (loom_row loom_at = loom_first_row_of(item, c->space, LOOM_RANK); loom_at.left > 0;
       loom_at = loom_next_row(c->space, loom_at)) {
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
}

#endif
