// The loops of grid.cl for four to six indices. program/source.cpp puts this file before any program that names one.
// Their outer loops are merged into two, as plan/geometry.hpp says, and a loom_space then also holds the original ones.
#ifndef LOOM_OUTER_LOOPS_
#define LOOM_OUTER_LOOPS_

#define LOOM_FOR_4D(space, a, b, c, d)                                                             \
  LOOM_POINTS_3D_(space)                                                                           \
  LOOM_ONCE_ for (const long LOOM_TWO_(space, 0, loom_z, a, b), c = LOOM_OUTER_(space, 2, loom_y), \
                  d = LOOM_INDEX_(space, 0, loom_x);                                               \
                  loom_once; loom_once = 0)

#define LOOM_FOR_5D(space, a, b, c, d, e)                                                          \
  LOOM_POINTS_3D_(space)                                                                           \
  LOOM_ONCE_ for (const long LOOM_TWO_(space, 0, loom_z, a, b), LOOM_TWO_(space, 2, loom_y, c, d), \
                  e = LOOM_INDEX_(space, 0, loom_x);                                               \
                  loom_once; loom_once = 0)

#define LOOM_FOR_6D(space, a, b, c, d, e, f)                                            \
  LOOM_POINTS_3D_(space)                                                                \
  LOOM_ONCE_ for (const long LOOM_TWO_(space, 0, LOOM_ROUNDS_(space, 2, loom_z), a, b), \
                  c = LOOM_LAST_(space, 2, loom_z), LOOM_TWO_(space, 3, loom_y, d, e),  \
                  f = LOOM_INDEX_(space, 0, loom_x);                                    \
                  loom_once; loom_once = 0)

// The index of pass `k` of a loop.
#define LOOM_OUTER_(space, loop, k) ((space).outer[loop][0] + (long)(k) * (space).outer[loop][1])

// Where `k` counts the passes of several merged loops: how often the last of them has run to its end, and its index.
#define LOOM_ROUNDS_(space, last, k) ((ulong)(k) / (ulong)(space).outer[last][2])
#define LOOM_LAST_(space, last, k) LOOM_OUTER_(space, last, (ulong)(k) % (ulong)(space).outer[last][2])

// Declares the indices of two merged loops, of which `loop` is the first.
#define LOOM_TWO_(space, loop, k, first, second) \
  first = LOOM_OUTER_(space, loop, LOOM_ROUNDS_(space, (loop) + 1, k)), second = LOOM_LAST_(space, (loop) + 1, k)

#endif
