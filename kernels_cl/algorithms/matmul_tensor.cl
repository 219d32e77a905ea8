// matmul.cl for half and bfloat16 on NVIDIA's tensor cores, in an order of their own. A work-group has a block of
// LOOM_HEIGHT by LOOM_WIDTH, and each of its warps 64 by 64. Asynchronous copies keep LOOM_STAGES steps of the inner
// axis in local memory. They move chunks of eight numbers, so both inputs must be dense and aligned along one axis.
#include <gridloom/detail/async_copy.cl>

// A staged tile keeps its input's order: its lines run along the inner axis, or across it.
#define LOOM_CHUNKS_IN_LINE(extent, along) (((along) ? LOOM_STEP : (extent)) / 8)
#define LOOM_CHUNKS(extent) ((extent)*LOOM_STEP / 8)
#define LOOM_COPIES(extent) (LOOM_CHUNKS(extent) / LOOM_GROUP)
#define LOOM_STAGE_BYTES (16 * (LOOM_CHUNKS(LOOM_HEIGHT) + LOOM_CHUNKS(LOOM_WIDTH)))

// A chunk's offset in its tile, in bytes. The same chunk of eight lines in a row falls into different banks.
LOOM_INLINE uint loom_swizzled(uint line, uint chunk, uint chunks_in_line) {
  const uint key = chunks_in_line >= 8 ? line % 8 : line / (8 / chunks_in_line) % chunks_in_line;
  return 16 * (line * chunks_in_line + (chunk ^ key));
}

#define LOOM_LINE(n, extent, along) ((id + (n)*LOOM_GROUP) / LOOM_CHUNKS_IN_LINE(extent, along))
#define LOOM_CHUNK(n, extent, along) ((id + (n)*LOOM_GROUP) % LOOM_CHUNKS_IN_LINE(extent, along))
#define LOOM_INNER(n, extent, along) ((along) ? 8 * LOOM_CHUNK(n, extent, along) : LOOM_LINE(n, extent, along))
#define LOOM_OUTER(n, extent, along) ((along) ? LOOM_LINE(n, extent, along) : 8 * LOOM_CHUNK(n, extent, along))

// Beyond the matrix's edge, its last rows are copied again.
#define LOOM_OPEN(x, start, count, extent, along)                                                                 \
  global const ushort* x##_from[LOOM_COPIES(extent)];                                                             \
  LOOM_EACH(n, LOOM_COPIES(extent)) {                                                                             \
    const long outer = min((start) + LOOM_OUTER(n, extent, along), LOOM_LAST(count, (along) ? 1 : 8));            \
    x##_from[n] = LOOM_ARRAY(const ushort, x) + LOOM_PLACE(x, block.matrix, outer, LOOM_INNER(n, extent, along)); \
  }

// Beyond the inner axis, a copy reads nothing and writes zeros.
#define LOOM_COPY(x, tile, left, extent, along)                                                                       \
  LOOM_EACH(n, LOOM_COPIES(extent)) {                                                                                 \
    const uint place =                                                                                                \
        loom_swizzled(LOOM_LINE(n, extent, along), LOOM_CHUNK(n, extent, along), LOOM_CHUNKS_IN_LINE(extent, along)); \
    const int bytes = (int)LOOM_INNER(n, extent, along) < (left) ? 16 : 0;                                            \
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"((tile) + place), "l"(x##_from[n]), "r"(bytes)  \
                 : "memory");                                                                                         \
    x##_from[n] += (along) ? LOOM_STEP : LOOM_STEP * job.x.inner;                                                     \
  }

#define LOOM_COPY_STEP(stage, left)                                                                                   \
  {                                                                                                                   \
    if ((left) > 0) {                                                                                                 \
      LOOM_COPY(a, memory + (stage)*LOOM_STAGE_BYTES, left, LOOM_HEIGHT, LOOM_A_ALONG)                                \
      LOOM_COPY(b, memory + (stage)*LOOM_STAGE_BYTES + 16 * LOOM_CHUNKS(LOOM_HEIGHT), left, LOOM_WIDTH, LOOM_B_ALONG) \
    }                                                                                                                 \
    LOOM_CLOSE_BATCH_();                                                                                              \
  }

// Loads 16 by 16 numbers as four quarters. Bit `outer_bit` of a quarter's number picks its half along the outer axis,
// and the other bit that along the inner one.
LOOM_INLINE void loom_load_quarters(uint* to, uint tile, uint outer, uint inner, int outer_bit, uint extent,
                                    bool along) {
  const uint quarter = (uint)get_local_id(0) % 32 / 8, within = (uint)get_local_id(0) % 8;
  outer += 8 * (quarter >> outer_bit & 1);
  inner += 8 * (quarter >> (1 - outer_bit) & 1);
  const uint place = tile + loom_swizzled((along ? outer : inner) + within, (along ? inner : outer) / 8,
                                          LOOM_CHUNKS_IN_LINE(extent, along));
  uint a, b, c, d;
  if (along) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
                 : "r"(place));
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
                 : "r"(place));
  }
  to[0] = a, to[1] = b, to[2] = c, to[3] = d;
}

LOOM_KERNEL void loom_matmul(LOOM_PRODUCT_PARAMETERS) {
  local uint4 stages[LOOM_STAGES * LOOM_STAGE_BYTES / 16] __attribute__((aligned(128)));
  const uint memory = (uint)(size_t)stages, id = get_local_id(0);
  const loom_block block = loom_block_of_group(job, LOOM_HEIGHT, LOOM_WIDTH);
  const uint top = id / 32 / (LOOM_WIDTH / 64) * 64, left = id / 32 % (LOOM_WIDTH / 64) * 64;
  const int depth = job.depth;
  LOOM_OPEN(a, block.top, job.rows, LOOM_HEIGHT, LOOM_A_ALONG)
  LOOM_OPEN(b, block.left, job.columns, LOOM_WIDTH, LOOM_B_ALONG)
  LOOM_EACH(stage, LOOM_STAGES) LOOM_COPY_STEP(stage, depth - stage * LOOM_STEP)

  // While the tensor cores take one part of 16 from registers, the next is loaded into others. So a stage is free as
  // soon as its last part is loaded.
  float sums[4][8][4] = {{{0}}};
  uint of_a[2][4][4], of_b[2][4][4], used = 0;
#define LOOM_LOAD_PART(part)                                                                                     \
  LOOM_EACH(i, 4) {                                                                                              \
    const uint tile = memory + used * LOOM_STAGE_BYTES;                                                          \
    loom_load_quarters(of_a[(part) % 2][i], tile, top + 16 * i, 16 * (part), 0, LOOM_HEIGHT, LOOM_A_ALONG);      \
    loom_load_quarters(of_b[(part) % 2][i], tile + 16 * LOOM_CHUNKS(LOOM_HEIGHT), left + 16 * i, 16 * (part), 1, \
                       LOOM_WIDTH, LOOM_B_ALONG);                                                                \
  }
  LOOM_AWAIT_BATCHES_(LOOM_STAGES - 1);
  barrier(CLK_LOCAL_MEM_FENCE);
  LOOM_LOAD_PART(0)
#pragma nounroll
  for (int rest = depth; rest > 0; rest -= LOOM_STEP) {
    LOOM_EACH(part, LOOM_STEP / 16) {
      const bool is_last = part + 1 == LOOM_STEP / 16;
      const uint freed = used;
      if (is_last) {
        LOOM_AWAIT_BATCHES_(LOOM_STAGES - 2);
        barrier(CLK_LOCAL_MEM_FENCE);
        used = used + 1 < LOOM_STAGES ? used + 1 : 0;
      }
      LOOM_LOAD_PART(is_last ? 0 : part + 1)
      if (is_last) LOOM_COPY_STEP(freed, rest - LOOM_STAGES * LOOM_STEP)
      LOOM_EACH(i, 4)
        LOOM_EACH(j, 8) {
          const uint *from_a = of_a[part % 2][i], *from_b = of_b[part % 2][j / 2] + j % 2 * 2;
          asm("mma.sync.aligned.m16n8k16.row.col.f32." LOOM_TENSOR_TYPES
              ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
              : "+f"(sums[i][j][0]), "+f"(sums[i][j][1]), "+f"(sums[i][j][2]), "+f"(sums[i][j][3])
              : "r"(from_a[0]), "r"(from_a[1]), "r"(from_a[2]), "r"(from_a[3]), "r"(from_b[0]), "r"(from_b[1]));
        }
    }
  }

  // A work-item has pairs of neighbouring columns, in rows that lie eight apart.
  const long first_row = block.top + top + id % 32 / 4, first_column = block.left + left + id % 4 * 2;
  global LOOM_OUT* results = LOOM_ARRAY(LOOM_OUT, c) + LOOM_PLACE(c, block.matrix, first_row, first_column);
  const int rows = min(job.rows - first_row, 64l), columns = min(job.columns - first_column, 64l);
  LOOM_EACH(i, 8)
    LOOM_EACH(j, 8) {
      const float* pair = sums[i / 2][j] + i % 2 * 2;
      global LOOM_OUT* at = results + 8 * i * job.c.outer + 8 * j * (LOOM_C_WIDE > 1 ? 1 : job.c.inner);
      if (8 * i >= rows || 8 * j >= columns) continue;
#if LOOM_C_WIDE > 1
      *(global LOOM_PASTE(LOOM_OUT, 2)*)at = (LOOM_PASTE(LOOM_OUT, 2))(LOOM_ENCODE(pair[0]), LOOM_ENCODE(pair[1]));
#else
      at[0] = LOOM_ENCODE(pair[0]);
      if (8 * j + 1 < columns) at[job.c.inner] = LOOM_ENCODE(pair[1]);
#endif
    }
}
