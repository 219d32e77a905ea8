// Loops over the Space of a launch. The runtime fills in the kernel's first parameter, and picks the traversal.
//
//   kernel void scale(loom_space space, float a, global float* x) { LOOM_FOR(space, i) x[i] *= a; }
//
// For nested loops there is LOOM_FOR_2D, and so on up to 6D; those above 3D are in detail/outer_loops.cl.
// The body runs once for each point, in no set order. Its indices are `const long`, outermost first.
// `continue` and `break` both end the current point, and no other. `return`, and barrier() or anything else that the
// whole work-group must reach, are refused inside the body. They are fine before and after it.
#ifndef LOOM_GRID_CL
#define LOOM_GRID_CL

// The fields are not part of the interface. Index 0 is the innermost loop.
typedef struct {
  long begin[3];
  long step[3];
  long count[3];
  long run;
#ifdef LOOM_OUTER_LOOPS_
  long outer[5][3];
#endif
} loom_space;

// The number of points.
static inline long loom_size(loom_space space) { return space.count[0] * space.count[1] * space.count[2]; }

#define LOOM_FOR(space, i) \
  LOOM_POINTS_1D_(space) LOOM_ONCE_ for (const long i = LOOM_INDEX_(space, 0, loom_x); loom_once; loom_once = 0)

#define LOOM_FOR_2D(space, r, c)                                                                              \
  LOOM_POINTS_2D_(space)                                                                                      \
  LOOM_ONCE_ for (const long r = LOOM_INDEX_(space, 1, loom_y), c = LOOM_INDEX_(space, 0, loom_x); loom_once; \
                  loom_once = 0)

#define LOOM_FOR_3D(space, z, y, x)                                                                \
  LOOM_POINTS_3D_(space)                                                                           \
  LOOM_ONCE_ for (const long z = LOOM_INDEX_(space, 2, loom_z), y = LOOM_INDEX_(space, 1, loom_y), \
                  x = LOOM_INDEX_(space, 0, loom_x);                                               \
                  loom_once; loom_once = 0)

// The rest of this file is implementation.

#define LOOM_INDEX_(space, d, k) ((space).begin[d] + (k) * (space).step[d])

// This loop and the one that declares the indices each run once. A `break` in the body leaves only the inner one, so it
// acts as `continue`.
#define LOOM_ONCE_ for (int loom_once = 1; loom_once; loom_once = 0)

#if LOOM_CONTIGUOUS

// The part of one row that is left in a work-item's run.
typedef struct {
  long x, x_end, y, z, left;
} loom_row;

static inline loom_row loom_first_row_of(long item, loom_space space, int rank) {
  loom_row row = {item * space.run, 0, 0, 0, 0};
  row.left = min(space.run, loom_size(space) - row.x);
  if (rank > 1 && row.left > 0) {
    row.y = row.x / space.count[0];
    row.x -= row.y * space.count[0];
    if (rank > 2) {
      row.z = row.y / space.count[1];
      row.y -= row.z * space.count[1];
    }
  }
  row.x_end = min(space.count[0], row.x + row.left);
  return row;
}

static inline loom_row loom_first_row(loom_space space, int rank) {
  const long item = get_global_id(0) + get_global_size(0) * (get_global_id(1) + get_global_size(1) * get_global_id(2));
  return loom_first_row_of(item, space, rank);
}

static inline loom_row loom_next_row(loom_space space, loom_row row) {
  row.left -= row.x_end - row.x;
  row.x = 0;
  row.x_end = min(space.count[0], row.left);
  if (++row.y == space.count[1]) {
    row.y = 0;
    ++row.z;
  }
  return row;
}

#define LOOM_ROWS_(space, rank) \
  for (loom_row loom_at = loom_first_row(space, rank); loom_at.left > 0; loom_at = loom_next_row(space, loom_at))
#define LOOM_POINTS_1D_(space) \
  for (long loom_x = loom_first_row(space, 1).x, loom_end = loom_first_row(space, 1).x_end; loom_x < loom_end; ++loom_x)
#define LOOM_POINTS_2D_(space) \
  LOOM_ROWS_(space, 2) for (long loom_x = loom_at.x, loom_y = loom_at.y; loom_x < loom_at.x_end; ++loom_x)
#define LOOM_POINTS_3D_(space) \
  LOOM_ROWS_(space, 3)         \
  for (long loom_x = loom_at.x, loom_y = loom_at.y, loom_z = loom_at.z; loom_x < loom_at.x_end; ++loom_x)

#else

#define LOOM_AXIS_(space, d, k) for (long k = get_global_id(d); k < (space).count[d]; k += get_global_size(d))
#define LOOM_POINTS_1D_(space) LOOM_AXIS_(space, 0, loom_x)
// A work-item's points usually differ only in the outermost index, so that one changes fastest.
#define LOOM_POINTS_2D_(space) LOOM_POINTS_1D_(space) LOOM_AXIS_(space, 1, loom_y)
#define LOOM_POINTS_3D_(space) LOOM_POINTS_1D_(space) LOOM_AXIS_(space, 1, loom_y) LOOM_AXIS_(space, 2, loom_z)

#endif

// program/loop_edits.cpp inserts LOOM_AHEAD_ after a LOOM_FOR, for each array that every point reads. `bytes` is what a
// point reads from all of them. With few bytes, too few loads are in flight to saturate a GPU's memory, so a work-item
// prefetches two iterations ahead. With more, that is unnecessary, and prefetched lines would be evicted before use.
#if LOOM_PTX && !LOOM_CONTIGUOUS
static inline void loom_fetch(global const volatile void* element) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(element));
}
#define LOOM_AHEAD_(space, i, array, bytes)                                                  \
  if ((bytes) <= 12 && loom_x < (space).count[0] - 2 * (long)get_global_size(0) &&           \
      (loom_fetch((array) + (i + 2 * (long)get_global_size(0) * (space).step[0])), false)) { \
  } else
#else
#define LOOM_AHEAD_(space, i, array, bytes)
#endif

#endif
