// What the schedules of a transposition share. With LOOM_BATCHED there may be many matrices, and gaps between their
// rows.
#include <algorithms/words.cl>
#include <gridloom/grid.cl>

// In elements: where the first matrix starts in the input, the distance between rows, and the loops over the matrices,
// innermost first.
typedef struct {
  long first, in_pitch, out_pitch;
  struct {
    long count, from, to;
  } loops[4];
} loom_batch;

typedef struct {
  global const loom_element* from;
  global loom_element* to;
  long in_pitch, out_pitch;
} loom_matrix;

#if LOOM_BATCHED
#define LOOM_TRANSPOSE_PARAMETERS LOOM_INPUT(in), LOOM_OUTPUT(out), long rows, long columns, loom_batch batch
#define LOOM_MATRIX(number) \
  loom_matrix_of_batch(LOOM_ARRAY(const loom_element, in), LOOM_ARRAY(loom_element, out), batch, number)
#else
#define LOOM_TRANSPOSE_PARAMETERS LOOM_INPUT(in), LOOM_OUTPUT(out), long rows, long columns
#define LOOM_MATRIX(number) \
  ((loom_matrix){LOOM_ARRAY(const loom_element, in), LOOM_ARRAY(loom_element, out), columns, rows})
#endif

LOOM_INLINE loom_matrix loom_matrix_of_batch(global const loom_element* in, global loom_element* out, loom_batch batch,
                                             uint number) {
  loom_matrix matrix = {in + batch.first, out, batch.in_pitch, batch.out_pitch};
  LOOM_EACH(k, 4) {
    if (number == 0) break;
    const uint pass = number % (uint)batch.loops[k].count;
    number /= (uint)batch.loops[k].count;
    matrix.from += pass * batch.loops[k].from;
    matrix.to += pass * batch.loops[k].to;
  }
  return matrix;
}

// A tile of LOOM_SIDE by LOOM_SIDE, or smaller at the matrix's edges. With LOOM_SKEW, the bottom tile's `rows` may be
// zero or negative.
typedef struct {
  global const loom_element* from;
  global loom_element* to;
  long in_pitch, out_pitch;
  int rows, columns;
  long top;
} loom_square;

LOOM_INLINE uint loom_tiles_along(long extent) { return (extent + LOOM_SIDE - 1) / LOOM_SIDE; }

LOOM_INLINE loom_square loom_square_of(loom_matrix matrix, long rows, long columns, uint tile) {
  const uint down = loom_tiles_along(rows + LOOM_SKEW);
  const long top = (long)(tile % down) * LOOM_SIDE, left = (long)(tile / down) * LOOM_SIDE;
  const loom_square square = {matrix.from + top * matrix.in_pitch + left,
                              matrix.to + left * matrix.out_pitch + top,
                              matrix.in_pitch,
                              matrix.out_pitch,
                              min(rows - top, (long)LOOM_SIDE),
                              min(columns - left, (long)LOOM_SIDE),
                              top};
  return square;
}

// Each work-group has one tile.
#define LOOM_TILES_ (loom_tiles_along(rows + LOOM_SKEW) * loom_tiles_along(columns))
#define LOOM_SQUARE_OF_GROUP                                                      \
  loom_square_of(LOOM_MATRIX((uint)get_group_id(0) / LOOM_TILES_), rows, columns, \
                 LOOM_BATCHED ? (uint)get_group_id(0) % LOOM_TILES_ : (uint)get_group_id(0))
