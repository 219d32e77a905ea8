// Each group counts a run of elements into LOOM_COPIES copies of the counters in local memory, and then adds them to
// the result. If the bins do not fit, LOOM_COPIES is 0, and it counts straight into global memory. plan/bins.hpp
// describes the bins.
#include <algorithms/compare.cl>
#include <algorithms/team.cl>

#define LOOM_ESTIMATE 0
#define LOOM_NEAR_EDGE 1

typedef struct {
  global const LOOM_T* starts;
  LOOM_T lowest, highest;
  LOOM_REAL scale, offset;
  float doubt;
  int count;
  local uint* counters;
  global uint* results;
} loom_bins;

LOOM_INLINE float loom_estimate(const loom_bins* bins, LOOM_T value) {
#if LOOM_FLOAT
  return fma(value - bins->lowest, bins->scale, bins->offset);
#else
  return fma((float)(LOOM_UNSIGNED)((LOOM_UNSIGNED)value - (LOOM_UNSIGNED)bins->lowest), bins->scale, bins->offset);
#endif
}

// The value must lie within [lowest, highest].
LOOM_INLINE int loom_bin_of(const loom_bins* bins, LOOM_T value) {
  int bin = 0;
#if LOOM_LOOKUP <= LOOM_NEAR_EDGE
  const float estimate = loom_estimate(bins, value);
  bin = min((int)estimate, bins->count - 1);
#if LOOM_LOOKUP == LOOM_NEAR_EDGE
  const int edge = (int)(estimate + 0.5f);
  if (fabs(estimate - edge) <= bins->doubt && edge < bins->count) bin = edge - !LOOM_AT_MOST(bins->starts[edge], value);
#endif
#else
  for (int left = bins->count; left > 1; left -= left / 2)
    bin += LOOM_AT_MOST(bins->starts[bin + left / 2], value) ? left / 2 : 0;
#endif
  return bin;
}

// Adds to a 64-bit count with two 32-bit atomics, since not every device has 64-bit ones.
LOOM_INLINE void loom_add_to_result(const loom_bins* bins, int bin, uint count) {
#ifdef __ENDIAN_LITTLE__
  global uint *low = bins->results + 2 * bin, *high = low + 1;
#else
  global uint *high = bins->results + 2 * bin, *low = high + 1;
#endif
  if (count != 0 && atomic_add(low, count) + count < count) atomic_inc(high);
}

// A streak is a work-item's consecutive elements that fall in one bin. Where work-items share counters, it adds a whole
// streak with one atomic.
#define LOOM_STREAKS (LOOM_COPIES < (LOOM_GROUP > 1 ? LOOM_TEAM : 1))
typedef struct {
  int bin;
  uint count;
} loom_streak;

LOOM_INLINE void loom_add_streak(const loom_bins* bins, loom_streak streak, uint turn) {
#if LOOM_COPIES == 0
  loom_add_to_result(bins, streak.bin, streak.count);
#elif LOOM_GROUP == 1
  bins->counters[streak.bin * LOOM_COPIES + turn % LOOM_COPIES] += streak.count;
#else
  atomic_add(bins->counters + streak.bin * LOOM_COPIES + (uint)get_local_id(0) % LOOM_COPIES, streak.count);
#endif
}

LOOM_INLINE void loom_count(const loom_bins* bins, LOOM_T value, loom_streak* streak, uint turn) {
  if (!(LOOM_AT_MOST(bins->lowest, value) && LOOM_AT_MOST(value, bins->highest))) return;
  const loom_streak one = {loom_bin_of(bins, value), 1};
  if (!LOOM_STREAKS) {
    loom_add_streak(bins, one, turn);
  } else if (one.bin == streak->bin) {
    ++streak->count;
  } else {
    loom_add_streak(bins, *streak, turn);
    *streak = one;
  }
}

typedef LOOM_PASTE(LOOM_T, LOOM_ABREAST) loom_wide;
#define LOOM_IN_FLIGHT (LOOM_GROUP > 1 && LOOM_LOOKUP <= LOOM_NEAR_EDGE ? 4 : 1)

// A CPU computes a block's bins in a vectorized loop, and then counts them. Values outside all bins go to an extra
// counter.
#define LOOM_BLOCKS (LOOM_GROUP == 1 && LOOM_COPIES != 0 && LOOM_LOOKUP <= LOOM_NEAR_EDGE)
#define LOOM_BLOCK 128

#if LOOM_BLOCKS
LOOM_INLINE void loom_count_block(const loom_bins* bins, global const LOOM_T* x) {
  uint places[LOOM_BLOCK];
  int doubted = 0;
  for (int k = 0; k < LOOM_BLOCK; ++k) {
    const int inside = LOOM_AT_MOST(bins->lowest, x[k]) & LOOM_AT_MOST(x[k], bins->highest);
    const float estimate = loom_estimate(bins, inside ? x[k] : bins->lowest);
    if (LOOM_LOOKUP == LOOM_NEAR_EDGE) doubted |= inside & (fabs(estimate - (int)(estimate + 0.5f)) <= bins->doubt);
    const int bin = (int)estimate < bins->count ? (int)estimate : bins->count - 1;
    places[k] = (inside ? bin : bins->count) * LOOM_COPIES;
  }
  if (doubted) {
    loom_streak unused;
    for (int k = 0; k < LOOM_BLOCK; ++k) loom_count(bins, x[k], &unused, k);
    return;
  }
  for (int k = 0; k < LOOM_BLOCK; k += 8) {
    LOOM_EACH(j, 8) ++(bins->counters + j % LOOM_COPIES)[places[k + j]];
  }
}
#endif

LOOM_KERNEL void loom_histogram(LOOM_INPUT(x), LOOM_INPUT(starts), LOOM_OUTPUT(out), LOOM_T lowest, LOOM_T highest,
                                LOOM_REAL scale, LOOM_REAL offset, float doubt, int bin_count, long count, long run) {
  local uint counters[LOOM_COPIES != 0 ? LOOM_COUNTERS + LOOM_BLOCKS * LOOM_COPIES : 1];
  const loom_bins bins = {LOOM_ARRAY(const LOOM_T, starts),
                          lowest,
                          highest,
                          scale,
                          offset,
                          doubt,
                          bin_count,
                          counters,
                          LOOM_ARRAY(uint, out)};
  const int id = get_local_id(0);
  for (int k = id; k < (bin_count + LOOM_BLOCKS) * LOOM_COPIES; k += LOOM_GROUP) counters[k] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  global const LOOM_T* x = LOOM_ARRAY(const LOOM_T, x) + get_group_id(0) * run;
  int length = min(run, count - (long)get_group_id(0) * run);
#if LOOM_BLOCKS
  for (; length >= LOOM_BLOCK; x += LOOM_BLOCK, length -= LOOM_BLOCK) loom_count_block(&bins, x);
#endif
  // The run's middle is read in wide accesses, and both its ends an element at a time.
  const int head = min(length, (int)(-(size_t)x % sizeof(loom_wide) / sizeof(LOOM_T)));
  const int wides = (length - head) / (LOOM_ABREAST * LOOM_IN_FLIGHT * LOOM_GROUP) * (LOOM_IN_FLIGHT * LOOM_GROUP);
  loom_streak streak = {0, 0};
  for (int at = id; at < wides; at += LOOM_IN_FLIGHT * LOOM_GROUP) {
    loom_wide loaded[LOOM_IN_FLIGHT];
    LOOM_EACH(k, LOOM_IN_FLIGHT) loaded[k] = ((global const loom_wide*)(x + head))[at + k * LOOM_GROUP];
    LOOM_EACH(k, LOOM_IN_FLIGHT * LOOM_ABREAST)
      loom_count(&bins, loaded[k / LOOM_ABREAST][k % LOOM_ABREAST], &streak, k);
  }
  for (int k = id; k < length - wides * LOOM_ABREAST; k += LOOM_GROUP)
    loom_count(&bins, x[k < head ? k : k + wides * LOOM_ABREAST], &streak, k);
  if (LOOM_STREAKS) loom_add_streak(&bins, streak, 0);

#if LOOM_COPIES != 0
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int bin = id; bin < bin_count; bin += LOOM_GROUP) {
    uint total = 0;
    for (int k = 0; k < LOOM_COPIES; ++k) total += counters[(bin * LOOM_COPIES + bin % LOOM_COPIES) ^ k];
    loom_add_to_result(&bins, bin, total);
  }
#endif
}
