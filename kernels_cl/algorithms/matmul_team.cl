// matmul.cl on a GPU. A work-group has a block of LOOM_HEIGHT by LOOM_WIDTH, and a work-item keeps LOOM_ROWS by
// LOOM_COLUMNS of its sums in registers. LOOM_STEP of the inner axis is staged at a time, and the next step is loaded
// while this one is used.
//
// LOOM_A_ALONG and LOOM_B_ALONG are 1 if neighbouring work-items should load along the inner axis. LOOM_A_WIDE,
// LOOM_B_WIDE and LOOM_C_WIDE are LOOM_W if a matrix is dense and aligned in that direction, and otherwise 1.
typedef LOOM_PASTE(LOOM_T, LOOM_W) loom_wide;
typedef LOOM_PASTE(LOOM_IN, LOOM_W) loom_wide_input;
typedef LOOM_PASTE(LOOM_OUT, LOOM_W) loom_wide_output;
#if LOOM_W == 4
#define LOOM_SPREAD(to, v) (to)[0] = (v).s0, (to)[1] = (v).s1, (to)[2] = (v).s2, (to)[3] = (v).s3
#define LOOM_GATHER(T, from) (T)((from)[0], (from)[1], (from)[2], (from)[3])
#else
#define LOOM_SPREAD(to, v) (to)[0] = (v).s0, (to)[1] = (v).s1
#define LOOM_GATHER(T, from) (T)((from)[0], (from)[1])
#endif

// A staged tile has a row for each inner index. The padding spreads a column over the banks.
#define LOOM_PITCH(extent) ((extent) + LOOM_W)
#define LOOM_LOADS(extent, wide) ((extent)*LOOM_STEP / (wide) / LOOM_GROUP)
// Where a work-item's load `n` lies in a tile.
#define LOOM_FIRST_(n, wide) (((int)get_local_id(0) + (n)*LOOM_GROUP) * (wide))
#define LOOM_OUTER(n, extent, along, wide) \
  ((along) ? LOOM_FIRST_(n, wide) / LOOM_STEP : LOOM_FIRST_(n, wide) % (extent))
#define LOOM_INNER(n, extent, along, wide) \
  ((along) ? LOOM_FIRST_(n, wide) % LOOM_STEP : LOOM_FIRST_(n, wide) / (extent))

// Declares an input's pointer, offsets and registers. Beyond the matrix's edge, its last rows are loaded again.
#define LOOM_OPEN(x, start, count, extent, along, wide)                                                          \
  global const LOOM_IN* x##_at = LOOM_ARRAY(const LOOM_IN, x) + LOOM_PLACE(x, block.matrix, start, block.begin); \
  LOOM_OFFSET x##_offsets[LOOM_LOADS(extent, wide)];                                                             \
  LOOM_IN x##_held[LOOM_LOADS(extent, wide)][LOOM_W];                                                            \
  LOOM_EACH(n, LOOM_LOADS(extent, wide)) {                                                                       \
    const long outer =                                                                                           \
        min((long)LOOM_OUTER(n, extent, along, wide), LOOM_LAST(count, (along) ? 1 : (wide)) - (start));         \
    x##_offsets[n] = outer * job.x.outer + LOOM_INNER(n, extent, along, wide) * job.x.inner;                     \
  }

// Beyond the inner axis it gives `filler`.
#define LOOM_FETCH(x, left, filler, extent, along, wide)                                       \
  LOOM_EACH(n, LOOM_LOADS(extent, wide)) {                                                     \
    LOOM_EACH(w, wide) x##_held[n][w] = filler;                                                \
    if ((left) >= LOOM_STEP || LOOM_INNER(n, extent, along, wide) < (left)) {                  \
      if ((wide) == 1) {                                                                       \
        x##_held[n][0] = x##_at[x##_offsets[n]];                                               \
      } else {                                                                                 \
        const loom_wide_input all = *(global const loom_wide_input*)(x##_at + x##_offsets[n]); \
        LOOM_SPREAD(x##_held[n], all);                                                         \
      }                                                                                        \
    }                                                                                          \
  }                                                                                            \
  x##_at += LOOM_STEP * job.x.inner;

#define LOOM_STAGE(x, tile, extent, along, wide)                                                         \
  LOOM_EACH(n, LOOM_LOADS(extent, wide)) {                                                               \
    local LOOM_T* to = (local LOOM_T*)(tile) + LOOM_INNER(n, extent, along, wide) * LOOM_PITCH(extent) + \
                       LOOM_OUTER(n, extent, along, wide);                                               \
    LOOM_T values[LOOM_W];                                                                               \
    LOOM_EACH(w, wide) values[w] = LOOM_DECODE(x##_held[n][w]);                                          \
    if ((along) || (wide) == 1) {                                                                        \
      LOOM_EACH(w, wide) to[w * LOOM_PITCH(extent)] = values[w];                                         \
    } else {                                                                                             \
      *(local loom_wide*)to = LOOM_GATHER(loom_wide, values);                                            \
    }                                                                                                    \
  }

// The fillers' product is -0, which changes no sum.
#define LOOM_FETCH_BOTH(left)                                                  \
  LOOM_FETCH(a, left, LOOM_MINUS_ZERO, LOOM_HEIGHT, LOOM_A_ALONG, LOOM_A_WIDE) \
  LOOM_FETCH(b, left, 0, LOOM_WIDTH, LOOM_B_ALONG, LOOM_B_WIDE)

// Hopper's tensor cores multiply doubles twice as fast, and with the same bits: as fused multiply-adds in the order of
// the inner axis. Other generations have not been checked for that.
#define LOOM_BY_WARPS (LOOM_W == 2 && LOOM_PTX == 90)
#if LOOM_BY_WARPS
#define LOOM_DOWN 8
#define LOOM_ACROSS 4

// Adds a product of 16 by 4 and 4 by 8. A work-item has two of its rows in `upper` and `lower`, and two of its columns.
LOOM_INLINE void loom_multiply_in_warp(double* upper, double* lower, double2 a, double b) {
  double p = upper[0], q = upper[2], r = lower[0], s = lower[2];
  asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
      : "+d"(p), "+d"(q), "+d"(r), "+d"(s)
      : "d"(a.x), "d"(a.y), "d"(b));
  upper[0] = p, upper[2] = q, lower[0] = r, lower[2] = s;
}
#else
#define LOOM_DOWN (LOOM_HEIGHT / LOOM_ROWS)
#define LOOM_ACROSS (LOOM_WIDTH / LOOM_COLUMNS)
#endif

// Runs a statement for each LOOM_C_WIDE of a work-item's sums that lie in the matrix. They are `values`, and their
// place is `at`.
#define LOOM_FOR_OUTPUTS(T, first, strides, STATEMENT)                                                    \
  LOOM_EACH(i, LOOM_ROWS)                                                                                 \
    LOOM_EACH(j, LOOM_COLUMNS / LOOM_C_WIDE) {                                                            \
      const int row = LOOM_SPACED(i, LOOM_DOWN), column = LOOM_SPACED(j * LOOM_C_WIDE, LOOM_ACROSS);      \
      LOOM_T* values = sums[i] + j * LOOM_C_WIDE;                                                         \
      global T* at = (first) + row * job.strides.outer + column * (LOOM_C_DENSE ? 1 : job.strides.inner); \
      if (row < rows && column < columns) STATEMENT                                                       \
    }
// A work-item's rows, and its columns, come in runs with those of the other `items` between them.
#define LOOM_SPACED(k, items) ((k) / LOOM_W * (items)*LOOM_W + (k) % LOOM_W)
#if LOOM_C_WIDE == 1
#define LOOM_LOAD_OUTPUT(to, at) (to)[0] = *(at)
#define LOOM_STORE_OUTPUT(WIDE, from, at) *(at) = (from)[0]
#else
#define LOOM_LOAD_OUTPUT(to, at)                           \
  const loom_wide loaded = *(global const loom_wide*)(at); \
  LOOM_SPREAD(to, loaded)
#define LOOM_STORE_OUTPUT(WIDE, from, at) *(global WIDE*)(at) = LOOM_GATHER(WIDE, from)
#endif

// On NVIDIA a required group size would override the host's limit on registers.
#if LOOM_PTX
kernel
#else
LOOM_KERNEL
#endif
    void
    loom_matmul(LOOM_PRODUCT_PARAMETERS) {
  local loom_wide a_tiles[2][LOOM_STEP][LOOM_PITCH(LOOM_HEIGHT) / LOOM_W];
  local loom_wide b_tiles[2][LOOM_STEP][LOOM_PITCH(LOOM_WIDTH) / LOOM_W];
  const loom_block block = loom_block_of_group(job, LOOM_HEIGHT, LOOM_WIDTH);
  const int lane = get_local_id(0) % 32, warp = get_local_id(0) / 32;
#if LOOM_BY_WARPS
  // The instruction has four neighbours share a row of each input. Each eight read their rows from different banks.
  const int line = lane / 8 + lane / 4 % 2 * 4, warps_across = LOOM_WIDTH / LOOM_COLUMNS / 4;
  const int x = warp % warps_across * 2 * LOOM_COLUMNS + lane % 4, y = warp / warps_across * 4 * LOOM_ROWS + line;
#else
  // A warp is 4 work-items down and 8 across. Pairs of neighbours read the same column, which local memory serves at
  // once.
  const int x = warp % (LOOM_ACROSS / 8) * 8 + lane / 2 % 8;
  const int y = warp / (LOOM_ACROSS / 8) * 4 + lane / 16 * 2 + lane % 2;
#endif
  LOOM_OPEN(a, block.top, job.rows, LOOM_HEIGHT, LOOM_A_ALONG, LOOM_A_WIDE)
  LOOM_OPEN(b, block.left, job.columns, LOOM_WIDTH, LOOM_B_ALONG, LOOM_B_WIDE)

  int side = 0;
  long end = block.begin;
  do {
    const int length = min(block.end - end, (long)LOOM_SLICE);
    end += length;
    LOOM_T sums[LOOM_ROWS][LOOM_COLUMNS];
    LOOM_EACH(i, LOOM_ROWS)
      LOOM_EACH(j, LOOM_COLUMNS) sums[i][j] = 0;
    LOOM_FETCH_BOTH(length)
#pragma nounroll
    for (int left = length - LOOM_STEP; left > -LOOM_STEP; left -= LOOM_STEP, side ^= 1) {
      LOOM_STAGE(a, a_tiles[side], LOOM_HEIGHT, LOOM_A_ALONG, LOOM_A_WIDE)
      LOOM_STAGE(b, b_tiles[side], LOOM_WIDTH, LOOM_B_ALONG, LOOM_B_WIDE)
      barrier(CLK_LOCAL_MEM_FENCE);
      if (left >= LOOM_STEP) {
        LOOM_FETCH_BOTH(LOOM_STEP)
      } else if (left > 0) {
        LOOM_FETCH_BOTH(left)
      }
#if LOOM_BY_WARPS
      LOOM_EACH(four, LOOM_STEP / 4) {
        const int k = 4 * four + lane % 4;
        LOOM_EACH(j, LOOM_COLUMNS / 4) {
          const double2 of_b = b_tiles[side][k][x - lane % 4 + line + 8 * j];
          LOOM_EACH(i, LOOM_ROWS / 2)
            LOOM_EACH(w, 2)
              loom_multiply_in_warp(sums[2 * i] + 4 * j + w, sums[2 * i + 1] + 4 * j + w, a_tiles[side][k][y + 8 * i],
                                    w == 0 ? of_b.x : of_b.y);
        }
      }
#else
      LOOM_EACH(k, LOOM_STEP) {
        LOOM_T of_a[LOOM_ROWS], of_b[LOOM_COLUMNS];
        LOOM_EACH(i, LOOM_ROWS / LOOM_W) {
          const loom_wide some = a_tiles[side][k][y + i * LOOM_DOWN];
          LOOM_SPREAD(of_a + i * LOOM_W, some);
        }
        LOOM_EACH(j, LOOM_COLUMNS / LOOM_W) {
          const loom_wide some = b_tiles[side][k][x + j * LOOM_ACROSS];
          LOOM_SPREAD(of_b + j * LOOM_W, some);
        }
        LOOM_EACH(i, LOOM_ROWS)
          LOOM_EACH(j, LOOM_COLUMNS) sums[i][j] = fma(of_a[i], of_b[j], sums[i][j]);
      }
#endif
    }

    long top = block.top + y * LOOM_W, left = block.left + x * LOOM_W;
#if LOOM_PTX
    asm volatile("" : "+l"(top), "+l"(left));  // Or the addresses below would take registers all through the loop.
#endif
    const int rows = min(job.rows - top, (long)LOOM_HEIGHT), columns = min(job.columns - left, (long)LOOM_WIDTH);
    global LOOM_T* totals = LOOM_ARRAY(LOOM_T, sums) + block.part + LOOM_PLACE(sums, block.matrix, top, left);
    // Each of these loops is free of the others' stores, so its accesses overlap.
    if (end - block.begin > LOOM_SLICE) {
      LOOM_FOR_OUTPUTS(LOOM_T, totals, sums, {
        LOOM_T before[LOOM_W];
        LOOM_LOAD_OUTPUT(before, at);
        LOOM_EACH(w, LOOM_C_WIDE) values[w] = before[w] + values[w];
      })
    }
    if (end == job.depth && job.part == 0) {
      global LOOM_OUT* results = LOOM_ARRAY(LOOM_OUT, c) + LOOM_PLACE(c, block.matrix, top, left);
      LOOM_FOR_OUTPUTS(LOOM_OUT, results, c, {
        LOOM_OUT encoded[LOOM_W];
        LOOM_EACH(w, LOOM_C_WIDE) encoded[w] = LOOM_ENCODE(LOOM_CANONICAL(values[w]));
        LOOM_STORE_OUTPUT(loom_wide_output, encoded, at);
      })
    } else {
      LOOM_FOR_OUTPUTS(LOOM_T, totals, sums, { LOOM_STORE_OUTPUT(loom_wide, values, at); })
    }
  } while (end < block.end);
}
