// matmul.cl on a CPU, after Goto and van de Geijn. A work-item has a block of LOOM_HEIGHT by LOOM_WIDTH. It copies
// LOOM_STEP of the inner axis of both inputs into the order in which they are used, and then keeps one small patch of
// sums after another in vector registers.
#if defined(__AVX512F__)
#define LOOM_VECTOR_BYTES 64
#define LOOM_ROWS 12
#else
#define LOOM_VECTOR_BYTES 32
#define LOOM_ROWS 6
#endif
#if LOOM_VECTOR_BYTES * LOOM_W == 256
#define LOOM_LANES 16
#elif LOOM_VECTOR_BYTES * LOOM_W == 128
#define LOOM_LANES 8
#else
#define LOOM_LANES 4
#endif
typedef LOOM_PASTE(LOOM_T, LOOM_LANES) loom_vector;
#define LOOM_COLUMNS (2 * LOOM_LANES)

// `sums` has LOOM_WIDTH numbers in a row, `a` has LOOM_STEP, and `b` has LOOM_COLUMNS.
LOOM_INLINE void loom_patch(local loom_vector* sums, local const LOOM_T* a, local const loom_vector* b, int length,
                            bool is_first) {
  loom_vector held[LOOM_ROWS][2];
  LOOM_EACH(i, LOOM_ROWS)
    LOOM_EACH(j, 2) held[i][j] = is_first ? 0 : sums[i * LOOM_WIDTH / LOOM_LANES + j];
#pragma unroll 4
  for (long k = 0; k < length; ++k) {
    LOOM_EACH(i, LOOM_ROWS)
      LOOM_EACH(j, 2) {
#if defined(__clang__) && (defined(__FMA__) || defined(__aarch64__))
        // A driver's fma may be a call.
#pragma clang fp contract(fast)
        held[i][j] = a[i * LOOM_STEP + k] * b[2 * k + j] + held[i][j];
#else
        held[i][j] = fma((loom_vector)a[i * LOOM_STEP + k], b[2 * k + j], held[i][j]);
#endif
      }
  }
  LOOM_EACH(i, LOOM_ROWS)
    LOOM_EACH(j, 2) sums[i * LOOM_WIDTH / LOOM_LANES + j] = held[i][j];
}

// Copies `count` numbers, and fills up to `room` with zeros.
LOOM_INLINE void loom_copy_run(local LOOM_T* to, long apart, global const LOOM_IN* from, long stride, int count,
                               int room) {
  if (stride == 1 && count == room) {
    LOOM_INDEPENDENT for (long k = 0; k < room; ++k) to[k * apart] = LOOM_DECODE(from[k]);
  } else {
    for (long k = 0; k < room; ++k) to[k * apart] = k < count ? LOOM_DECODE(from[k * stride]) : 0;
  }
}

// A processor's own prefetching does not find the next of some short rows that lie pages apart.
LOOM_INLINE void loom_prefetch_run(global const void* from, long bytes) {
  for (long byte = 0; byte < bytes; byte += 64) LOOM_PREFETCH((global const char*)from + byte);
}

// Runs a statement for each column `j`, whose element is number `at` of a row with this stride.
#define LOOM_FOR_COLUMNS(stride, STATEMENT)                                      \
  if ((stride) == 1) {                                                           \
    LOOM_INDEPENDENT for (long j = 0, at = 0; j < columns; ++j, ++at) STATEMENT; \
  } else {                                                                       \
    for (long j = 0, at = 0; j < columns; ++j, at += (stride)) STATEMENT;        \
  }

LOOM_KERNEL void loom_matmul(LOOM_PRODUCT_PARAMETERS) {
  local loom_vector a_vectors[LOOM_HEIGHT * LOOM_STEP / LOOM_LANES], b_vectors[LOOM_STEP * LOOM_WIDTH / LOOM_LANES];
  local loom_vector sum_vectors[LOOM_HEIGHT * LOOM_WIDTH / LOOM_LANES];
  local LOOM_T *a_rows = (local LOOM_T*)a_vectors, *b_panels = (local LOOM_T*)b_vectors,
               *sums = (local LOOM_T*)sum_vectors;
  if (loom_last_first() == LOOM_AFTER_CONSTANTS(job.blocks)) return;
  const loom_block block = loom_block_of_group(job, LOOM_HEIGHT, LOOM_WIDTH);
  const int rows = min(job.rows - block.top, (long)LOOM_HEIGHT),
            columns = min(job.columns - block.left, (long)LOOM_WIDTH);
  const int room = (rows + LOOM_ROWS - 1) / LOOM_ROWS * LOOM_ROWS;
  for (long at = block.begin; at < block.end; at += LOOM_STEP) {
    const int length = min(block.end - at, (long)LOOM_STEP);
    global const LOOM_IN* a = LOOM_ARRAY(const LOOM_IN, a) + LOOM_PLACE(a, block.matrix, block.top, at);
    global const LOOM_IN* b = LOOM_ARRAY(const LOOM_IN, b) + LOOM_PLACE(b, block.matrix, block.left, at);
    if (LOOM_A_ALONG) {
      for (int i = 0; i < room; ++i)
        loom_copy_run(a_rows + i * LOOM_STEP, 1, a + i * job.a.outer, job.a.inner, i < rows ? length : 0, length);
    } else {
      for (int i = 0; i < room; i += LOOM_ROWS) {
        for (int k = 0; k < length; ++k)
          loom_copy_run(a_rows + i * LOOM_STEP + k, LOOM_STEP, a + i * job.a.outer + k * job.a.inner, job.a.outer,
                        min(rows - i, LOOM_ROWS), LOOM_ROWS);
      }
    }
    if (LOOM_B_ALONG) {
      for (int j = 0; j < (columns + LOOM_COLUMNS - 1) / LOOM_COLUMNS * LOOM_COLUMNS; ++j)
        loom_copy_run(b_panels + j / LOOM_COLUMNS * LOOM_COLUMNS * LOOM_STEP + j % LOOM_COLUMNS, LOOM_COLUMNS,
                      b + j * job.b.outer, job.b.inner, j < columns ? length : 0, length);
    } else {
      for (int k = 0; k < length; ++k) {
        if (k + 4 < length && job.b.outer == 1) loom_prefetch_run(b + (k + 4) * job.b.inner, columns * sizeof(LOOM_IN));
        for (int j = 0; j < columns; j += LOOM_COLUMNS)
          loom_copy_run(b_panels + j * LOOM_STEP + k * LOOM_COLUMNS, 1, b + j * job.b.outer + k * job.b.inner,
                        job.b.outer, min(columns - j, LOOM_COLUMNS), LOOM_COLUMNS);
      }
    }

    for (int j = 0; j < columns; j += LOOM_COLUMNS) {
      for (int i = 0; i < rows; i += LOOM_ROWS)
        loom_patch(sum_vectors + (i * LOOM_WIDTH + j) / LOOM_LANES, a_rows + i * LOOM_STEP,
                   b_vectors + j * LOOM_STEP / LOOM_LANES, length, at % LOOM_SLICE == 0);
    }

    const long end = at + length;
    if (end % LOOM_SLICE != 0 && end != block.end) continue;
    for (long i = 0; i < rows; ++i) {
      local LOOM_T* row = sums + i * LOOM_WIDTH;
      global LOOM_T* totals =
          LOOM_ARRAY(LOOM_T, sums) + block.part + LOOM_PLACE(sums, block.matrix, block.top + i, block.left);
      if (end - block.begin > LOOM_SLICE) {
        LOOM_FOR_COLUMNS(job.sums.inner, row[j] = totals[at] + row[j])
      }
      if (end == job.depth && job.part == 0) {
        global LOOM_OUT* results = LOOM_ARRAY(LOOM_OUT, c) + LOOM_PLACE(c, block.matrix, block.top + i, block.left);
        if (i + 2 < rows && job.c.inner == 1) loom_prefetch_run(results + 2 * job.c.outer, columns * sizeof(LOOM_OUT));
        LOOM_FOR_COLUMNS(job.c.inner, results[at] = LOOM_ENCODE(LOOM_CANONICAL(row[j])))
      } else {
        LOOM_FOR_COLUMNS(job.sums.inner, totals[at] = row[j])
      }
    }
  }
}
