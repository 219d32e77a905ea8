// A GPU's kernels for the matrices that the general schedules read badly. They keep the order of reduce_tile.cl.
// A line of at most 128 elements has one in each lane; LOOM_SHORT is then its length, rounded up to a power of two.
#include <algorithms/reduce_tile.cl>
#define LOOM_DMA_PREFETCH 128
#include <gridloom/dma.cl>

// LOOM_ABREAST neighbouring columns, which are loaded together.
#if LOOM_ABREAST == 1
typedef LOOM_T loom_columns;
#else
typedef LOOM_PASTE(LOOM_T, LOOM_ABREAST) loom_columns;
#endif

#define LOOM_PLUS(c, a, b) ((a) + (b))

// The pairwise sum of LANE(k) for k below `count`, a constant power of two from 8 to 128.
#define LOOM_TREE(T, LANE, count)                                                        \
  ({                                                                                     \
    T eights[(count) / 8];                                                               \
    LOOM_EACH(eight, (count) / 8) {                                                      \
      T lanes[8];                                                                        \
      LOOM_EACH(one, 8) lanes[one] = LANE(8 * eight + one);                              \
      eights[eight] = LOOM_JOIN_EIGHT(c, LOOM_PLUS, lanes);                              \
    }                                                                                    \
    LOOM_EACH(level, 4) {                                                                \
      LOOM_EACH(k, (count) / 16 >> level) eights[k] = eights[2 * k] + eights[2 * k + 1]; \
    }                                                                                    \
    eights[0];                                                                           \
  })

#if LOOM_GROUP == 1

// The device cannot run this kernel with a whole team. The host then uses the general schedule, and never launches this
// stub.
LOOM_KERNEL void loom_gemv(LOOM_PARAMETERS) {}

#elif LOOM_DIRECT

// Rows of one or two 16-byte vectors: each work-item takes one row.
LOOM_KERNEL void loom_gemv(LOOM_PARAMETERS, long rows, long columns, LOOM_OUTPUT(out)) {
  const loom_context context = LOOM_CONTEXT;
  const loom_context* c = &context;
  const long row = get_global_id(0);
  const int length = columns;
  global const LOOM_T* from = c->matrix + min(row, rows - 1) * length;
  loom_columns loaded[LOOM_SHORT / LOOM_ABREAST];
  LOOM_EACH(k, LOOM_SHORT / LOOM_ABREAST)
    loaded[k] = *(global const loom_columns*)(from + min(k * LOOM_ABREAST, length - LOOM_ABREAST));
#define LOOM_LANE_OF(k) ((k) < length ? 0 + loaded[(k) / LOOM_ABREAST][(k) % LOOM_ABREAST] * c->vector[k] : 0)
  const LOOM_T total = LOOM_TREE(LOOM_T, LOOM_LANE_OF, LOOM_SHORT);
  if (row < rows) loom_store(c, total, LOOM_ARRAY(char, out), row, true);
}

#elif LOOM_SHORT && !LOOM_TRANSPOSED

// Short rows that are not 16-byte aligned. They are contiguous in memory, so a group copies its rows to local memory
// with vector loads, and then each work-item takes one row.
LOOM_DMA(dma, 0, 0, LOOM_GROUP, 0)
kernel void loom_gemv(LOOM_PARAMETERS, long rows, long columns, LOOM_OUTPUT(out)) {
  const loom_context context = LOOM_CONTEXT;
  const loom_context* c = &context;
  local LOOM_T staged[LOOM_GROUP * LOOM_SHORT] LOOM_DMA_ALIGNED, vector[LOOM_SHORT] LOOM_DMA_ALIGNED;
  const long top = get_group_id(0) * (long)LOOM_GROUP;
  const uint id = get_local_id(0), length = columns, count = min(rows - top, (long)LOOM_GROUP);
  if (id < length) vector[id] = c->vector[id];
  loom_execute_dma_no_sync(dma, loom_load_sequential(staged, c->matrix + top * columns, count * length));
  barrier(CLK_LOCAL_MEM_FENCE);
  if (id >= count) return;
#define LOOM_LANE_OF(k) ((k) < length ? 0 + staged[id * length + (k)] * vector[k] : 0)
  loom_store(c, LOOM_TREE(LOOM_T, LOOM_LANE_OF, LOOM_SHORT), LOOM_ARRAY(char, out), top + id, true);
}

#elif LOOM_SHORT

// Short columns: a work-item takes LOOM_ABREAST of them.
LOOM_KERNEL void loom_gemv(LOOM_PARAMETERS, long rows, long columns, LOOM_OUTPUT(out)) {
  const loom_context context = LOOM_CONTEXT;
  const loom_context* c = &context;
  const long left = get_global_id(0) * (long)LOOM_ABREAST;
  if (left >= columns) return;
    // Past the last row, reload that row and discard it, so that no load depends on a branch.
#define LOOM_ROW_OF(k) min(k, (int)rows - 1)
#define LOOM_LANE_OF(k)                                                                                         \
  ({                                                                                                            \
    const loom_columns product =                                                                                \
        *(global const loom_columns*)(c->matrix + LOOM_ROW_OF(k) * columns + left) * c->vector[LOOM_ROW_OF(k)]; \
    (k) < (int)rows ? 0 + product : 0;                                                                          \
  })
  const union {
    loom_columns all;
    LOOM_T each[LOOM_ABREAST];
  } totals = {LOOM_TREE(loom_columns, LOOM_LANE_OF, LOOM_SHORT)};
  LOOM_EACH(k, LOOM_ABREAST) loom_store(c, totals.each[k], LOOM_ARRAY(char, out), left + k, true);
}

#else

// Long columns: a group takes one tile of rows from a strip of up to LOOM_STRIP columns. Its work-items are spread over
// both lanes and columns, so that loads coalesce even for a narrow matrix. The output is [tiles][columns].
LOOM_KERNEL void loom_gemv(LOOM_PARAMETERS, long rows, long columns, LOOM_OUTPUT(out)) {
  const loom_context context = LOOM_CONTEXT;
  const loom_context* c = &context;
  local loom_columns all_lanes[LOOM_LANES * LOOM_STRIP / LOOM_ABREAST];
  local LOOM_T sixteens[8 * LOOM_STRIP];
  const uint strips = (columns + LOOM_STRIP - 1) / LOOM_STRIP, tile = (uint)get_group_id(0) / strips;
  const long left = (long)((uint)get_group_id(0) - tile * strips) * LOOM_STRIP, top = (long)tile * LOOM_TILE;
  const uint id = get_local_id(0), width = min(columns - left, (long)LOOM_STRIP), across = width / LOOM_ABREAST;
  const uint count = min(rows - top, (long)LOOM_TILE);
  for (uint at = id; at < LOOM_LANES * across; at += LOOM_GROUP) {
    const uint lane = at / across;
    global const LOOM_T* from = c->matrix + (top + lane) * columns + left + (at - lane * across) * LOOM_ABREAST;
    global const LOOM_T* weights = c->vector + top + lane;
    loom_columns total = 0;
#define LOOM_ADD_ROW(row) \
  total += *(global const loom_columns*)(from + row * LOOM_LANES * columns) * weights[row * LOOM_LANES]
    if (count == LOOM_TILE) {
      LOOM_EACH(row, LOOM_ROWS) LOOM_ADD_ROW(row);
    } else {
      for (int row = 0; LOOM_POSITION(lane, row) < count; ++row) LOOM_ADD_ROW(row);
    }
    all_lanes[at] = total;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint at = id; at < 8 * width; at += LOOM_GROUP) {
    local const LOOM_T* first = (local const LOOM_T*)all_lanes + at / width * 16 * width + at % width;
#define LOOM_LANE_OF(k) first[(k)*width]
    sixteens[at] = LOOM_TREE(LOOM_T, LOOM_LANE_OF, 16);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
#define LOOM_SIXTEEN(k) sixteens[(k)*width + id]
  if (id < width)
    loom_store(c, LOOM_TREE(LOOM_T, LOOM_SIXTEEN, 8), LOOM_ARRAY(char, out), tile * columns + left + id,
               rows <= LOOM_TILE);
}

#endif
