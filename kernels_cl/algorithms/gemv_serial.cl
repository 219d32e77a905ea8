// A CPU's kernel for rows of at most LOOM_SHORT elements, a power of two from 8 to 128. It keeps the order of
// reduce_tile.cl, and builds the trees of eight rows side by side in vectors.
#include <algorithms/reduce_tile.cl>

typedef LOOM_PASTE(LOOM_T, 8) loom_eight;
typedef loom_eight loom_unaligned_eight __attribute__((aligned(sizeof(LOOM_T))));

// Adds adjacent pairs, like AVX's hadd. Each sum stays in its half of the vector, since moves between halves are slow.
#define LOOM_PAIRS(a, b) \
  ((loom_eight)((a).s02, (b).s02, (a).s46, (b).s46) + (loom_eight)((a).s13, (b).s13, (a).s57, (b).s57))

// For eight rows at once: element k of the result is the pairwise sum of row k's products in columns [left, left + 8).
LOOM_INLINE loom_eight loom_eight_trees(global const LOOM_T* rows, int length, int left, loom_eight weights) {
#ifdef LOOM_FETCH_LINE
  // The hardware's prefetcher does not follow a walk across eight rows.
  LOOM_EACH(line, sizeof(LOOM_T)) LOOM_FETCH_LINE((global const char*)(rows + 8 * left) + 4096 + 64 * line);
#endif
  loom_eight products[8];
  LOOM_EACH(k, 8) products[k] = *(global const loom_unaligned_eight*)(rows + k * length + left) * weights;
  if (left + 8 > length) {
    LOOM_EACH(k, 8)
      products[k] = (loom_eight)(0, 1, 2, 3, 4, 5, 6, 7) < (LOOM_T)(length - left) ? products[k] : (loom_eight)0;
  }
  LOOM_EACH(k, 4) products[k] = LOOM_PAIRS(products[2 * k], products[2 * k + 1]);
  const loom_eight upper = LOOM_PAIRS(products[0], products[1]), lower = LOOM_PAIRS(products[2], products[3]);
  return (loom_eight)(upper.lo, lower.lo) + (loom_eight)(upper.hi, lower.hi);
}

// Each work-item takes `share` rows.
LOOM_KERNEL void loom_gemv(LOOM_PARAMETERS, long rows, long columns, long share, LOOM_OUTPUT(out)) {
  const loom_context context = LOOM_CONTEXT;
  const loom_context* c = &context;
  const int length = columns;
  union {
    loom_eight all[LOOM_SHORT / 8];
    LOOM_T each[LOOM_SHORT];
  } weights, totals;
  for (int k = 0; k < LOOM_SHORT; ++k) weights.each[k] = k < length ? c->vector[k] : 0;
  long row = get_global_id(0) * share;
  const long end = min(row + share, rows);
  // A row's last load reads up to seven elements past its end, so stop while later rows still cover that.
  for (; row + 8 <= end && (rows - row - 8) * length >= (-length & 7); row += 8) {
    loom_eight trees[LOOM_SHORT / 8];
    LOOM_EACH(k, LOOM_SHORT / 8) {
      trees[k] = 0;
      if (8 * k < length) trees[k] = loom_eight_trees(c->matrix + row * length, length, 8 * k, weights.all[k]);
    }
    LOOM_EACH(level, 4) {
      LOOM_EACH(k, LOOM_SHORT / 16 >> level) trees[k] = trees[2 * k] + trees[2 * k + 1];
    }
    // Adding 0 turns -0 into 0, to match the general schedule, whose lanes start at 0.
    totals.all[0] = trees[0] + 0;
    LOOM_INDEPENDENT
    for (long k = 0; k < 8; ++k) loom_store(c, totals.each[k], LOOM_ARRAY(char, out), row + k, true);
  }
  for (; row < end; ++row) loom_store(c, loom_reduce_run(c, row * length, 0, length), LOOM_ARRAY(char, out), row, true);
}
