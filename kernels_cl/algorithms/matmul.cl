// What the schedules of a matrix product share. docs/matrices.md states its order: the inner axis is cut into slices,
// each slice is a chain of fused multiply-adds from 0, and the slices' sums are added in turn.
//
// The inputs hold LOOM_IN and the output LOOM_OUT, which LOOM_DECODE and LOOM_ENCODE convert to and from LOOM_T.
#include <algorithms/short_floats.cl>

#define LOOM_SLICE 1024

// runtime/src/plan/matmul_plan.hpp describes these.
typedef struct {
  long origin, batch, outer, inner;
} loom_strides;

typedef struct {
  long batches, rows, columns, depth;
  long first_slice, slices, part, blocks;
  loom_strides a, b, c, sums;
} loom_product;

#define LOOM_PRODUCT_PARAMETERS LOOM_INPUT(a), LOOM_INPUT(b), LOOM_OUTPUT(c), LOOM_OUTPUT(sums), loom_product job
#define LOOM_PLACE(of, matrix, row, column) \
  (job.of.origin + (matrix)*job.of.batch + (row)*job.of.outer + (column)*job.of.inner)

// Where the last run of `wide` starts on an axis. If that is partial, the rows of the input have room for it.
#define LOOM_LAST(count, wide) (((count)-1) & -(long)(wide))

// A work-group's block of the output, and its stretch of the inner axis.
typedef struct {
  long matrix, top, left, begin, end;
  long part;  // Where its sums go, if it takes one slice of several.
} loom_block;

// Blocks that run together form a band of the output, and so share their inputs in the cache.
LOOM_INLINE loom_block loom_block_of_group(loom_product job, int height, int width) {
  const uint band = 8, down = (job.rows + height - 1) / height, across = (job.columns + width - 1) / width;
  const uint group = LOOM_GROUP == 1 ? loom_last_first() : get_group_id(0), block = group % (down * across),
             rest = group / (down * across);
  const uint top = block / (band * across) * band, within = block % (band * across), high = min(band, down - top);
  const uint slice = rest / (uint)job.batches;
  const long begin = (job.first_slice + slice) * LOOM_SLICE;
  const loom_block found = {rest % (uint)job.batches,
                            (long)(top + within % high) * height,
                            (long)(within / high) * width,
                            begin,
                            job.part != 0 ? min(job.depth, begin + LOOM_SLICE) : job.depth,
                            slice * job.part};
  return found;
}

// Adds up the slices that were worked out side by side. The total so far lies one part before them.
LOOM_KERNEL void loom_add_slices(LOOM_PRODUCT_PARAMETERS, long run) {
  const long count = job.batches * job.rows * job.columns, first = get_global_id(0) * run;
  for (long i = first; i < min(first + run, count); ++i) {
    global LOOM_T* parts = LOOM_ARRAY(LOOM_T, sums) + job.sums.origin + i;
    LOOM_T value = job.first_slice == 0 ? parts[0] : parts[-job.part] + parts[0];
    for (long slice = 1; slice < job.slices; ++slice) value += parts[slice * job.part];
    if ((job.first_slice + job.slices) * LOOM_SLICE < job.depth) {
      parts[-job.part] = value;
    } else {
      const long line = i / job.columns;
      LOOM_ARRAY(LOOM_OUT, c)
      [LOOM_PLACE(c, line / job.rows, line % job.rows, i % job.columns)] = LOOM_ENCODE(LOOM_CANONICAL(value));
    }
  }
}

#if LOOM_GROUP == 1
#include <algorithms/matmul_serial.cl>
#elif defined(LOOM_STAGES)
#include <algorithms/matmul_tensor.cl>
#else
#include <algorithms/matmul_team.cl>
#endif
