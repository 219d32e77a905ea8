// The loops of grid.cl for four to six indices. program/source.cpp puts this file before any program that names one.
// Their outer loops are merged into two, as plan/geometry.hpp says, and a loom_space then also holds the original ones.
#ifndef LOOM_OUTER_LOOPS_
#define LOOM_OUTER_LOOPS_

#define LOOM_FOR_4D(space, a, b, c, d)                                                                \
  LOOM_DEEP_(space, a = LOOM_FIRST_OF_2_(space, 0, loom_z), b = LOOM_LAST_OF_SOME_(space, 1, loom_z), \
             c = LOOM_OUTER_(space, 2, loom_y), d)

#define LOOM_FOR_5D(space, a, b, c, d, e)                                                             \
  LOOM_DEEP_(space, a = LOOM_FIRST_OF_2_(space, 0, loom_z), b = LOOM_LAST_OF_SOME_(space, 1, loom_z), \
             c = LOOM_FIRST_OF_2_(space, 2, loom_y), d = LOOM_LAST_OF_SOME_(space, 3, loom_y), e)

#define LOOM_FOR_6D(space, a, b, c, d, e, f)                                                   \
  LOOM_DEEP_(space, a = LOOM_FIRST_OF_2_(space, 0, LOOM_WITHOUT_(space, 2, loom_z)),           \
             b = LOOM_LAST_OF_SOME_(space, 1, LOOM_WITHOUT_(space, 2, loom_z)),                \
             c = LOOM_LAST_OF_SOME_(space, 2, loom_z), d = LOOM_FIRST_OF_2_(space, 3, loom_y), \
             e = LOOM_LAST_OF_SOME_(space, 4, loom_y), f)

// The declarations of the outer indices, and the name of the innermost.
#define LOOM_DEEP_(space, ...) \
  LOOM_POINTS_3D_(space)       \
  LOOM_ONCE_ for (const long __VA_ARGS__ = LOOM_INDEX_(space, 0, loom_x); loom_once; loom_once = 0)

// The index of pass `k` of a loop.
#define LOOM_OUTER_(space, loop, k) ((space).outer[loop][0] + (long)(k) * (space).outer[loop][1])
// In these, `k` counts through several loops. This is the count through all but the last of them.
#define LOOM_WITHOUT_(space, last, k) ((ulong)(k) / (ulong)(space).outer[last][2])
#define LOOM_FIRST_OF_2_(space, loop, k) LOOM_OUTER_(space, loop, LOOM_WITHOUT_(space, (loop) + 1, k))
#define LOOM_LAST_OF_SOME_(space, loop, k) LOOM_OUTER_(space, loop, (ulong)(k) % (ulong)(space).outer[loop][2])

#endif
