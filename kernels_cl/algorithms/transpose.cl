// What the schedules of a transposition share. An element is LOOM_WORDS of the widest word that its addresses allow.
#include <algorithms/base.cl>
#include <gridloom/grid.cl>

#if LOOM_WORDS == 1
typedef LOOM_WORD loom_element;
#else
typedef struct {
  LOOM_WORD words[LOOM_WORDS];
} loom_element;
#endif

#define LOOM_TRANSPOSE_PARAMETERS loom_space space, LOOM_INPUT(in), LOOM_OUTPUT(out), long rows, long columns

// A tile of LOOM_SIDE by LOOM_SIDE, or smaller at the matrix's edges. With LOOM_SKEW, the bottom tile's `rows` may be
// zero or negative.
typedef struct {
  global const loom_element* from;
  global loom_element* to;
  int rows, columns;
  long top;
} loom_square;

LOOM_INLINE loom_square loom_square_of_group(global const loom_element* in, global loom_element* out, long rows,
                                             long columns) {
  const uint down = (rows + LOOM_SKEW + LOOM_SIDE - 1) / LOOM_SIDE, group = get_group_id(0);
  const long top = (long)(group % down) * LOOM_SIDE, left = (long)(group / down) * LOOM_SIDE;
  const loom_square square = {in + top * columns + left, out + left * rows + top, min(rows - top, (long)LOOM_SIDE),
                              min(columns - left, (long)LOOM_SIDE), top};
  return square;
}
