// Finding the bin of a histogram that a value falls in, and adding to a bin's count. plan/bins.hpp describes the bins.
#include <algorithms/compare.cl>
#include <gridloom/atomic.cl>

// The values of LOOM_LOOKUP, as BinLookup. Any other means a search.
#define LOOM_SHIFT 0
#define LOOM_ESTIMATE 1
#define LOOM_NEAR_EDGE 2

typedef struct {
  global const LOOM_T* starts;
  LOOM_T lowest, highest;
  LOOM_REAL scale, offset;
  float doubt;
  int shift, count;
  global ulong* results;
} loom_bins;

#define LOOM_BIN_PARAMETERS                                                                            \
  LOOM_INPUT(x), LOOM_INPUT(starts), LOOM_OUTPUT(out), LOOM_T lowest, LOOM_T highest, LOOM_REAL scale, \
      LOOM_REAL offset, float doubt, int shift, int bin_count
#define LOOM_GIVEN_BINS \
  { LOOM_ARRAY(const LOOM_T, starts), lowest, highest, scale, offset, doubt, shift, bin_count, LOOM_ARRAY(ulong, out) }

LOOM_INLINE bool loom_has_bin(const loom_bins* bins, LOOM_T value) {
  return LOOM_AT_MOST(bins->lowest, value) & LOOM_AT_MOST(value, bins->highest);
}

LOOM_INLINE LOOM_UNSIGNED loom_above_lowest(const loom_bins* bins, LOOM_T value) {
  return (LOOM_UNSIGNED)value - (LOOM_UNSIGNED)bins->lowest;
}

LOOM_INLINE float loom_estimate(const loom_bins* bins, LOOM_T value) {
#if LOOM_FLOAT
  return fma(value - bins->lowest, bins->scale, bins->offset);
#else
  return fma((float)loom_above_lowest(bins, value), bins->scale, bins->offset);
#endif
}

// For a value that has a bin: that bin, unless the value is doubtful or the lookup is a search. These two vectorize.
LOOM_INLINE int loom_likely_bin(const loom_bins* bins, LOOM_T value) {
  const int bin = LOOM_LOOKUP == LOOM_SHIFT ? (int)(loom_above_lowest(bins, value) >> bins->shift)
                                            : (int)loom_estimate(bins, value);
  const int last = bins->count - 1;
  return bin < last ? bin : last;
}
LOOM_INLINE bool loom_is_doubtful(const loom_bins* bins, LOOM_T value) {
  if (LOOM_LOOKUP != LOOM_NEAR_EDGE) return false;
  const float estimate = loom_estimate(bins, value);
  return fabs(estimate - (int)(estimate + 0.5f)) <= bins->doubt;
}

// The value must have a bin.
LOOM_INLINE int loom_bin_of(const loom_bins* bins, LOOM_T value) {
  int bin = 0;
#if LOOM_LOOKUP <= LOOM_NEAR_EDGE
  bin = loom_likely_bin(bins, value);
  if (loom_is_doubtful(bins, value)) {
    const int edge = (int)(loom_estimate(bins, value) + 0.5f);
    if (edge < bins->count) bin = edge - !LOOM_AT_MOST(bins->starts[edge], value);
  }
#else
  for (int left = bins->count; left > 1; left -= left / 2)
    bin += LOOM_AT_MOST(bins->starts[bin + left / 2], value) ? left / 2 : 0;
#endif
  return bin;
}

// A CPU finds the bins of a block of values in a vectorized loop. One outside all bins gets `none`.
#define LOOM_BLOCK 128
LOOM_INLINE void loom_find_bins(const loom_bins* bins, global const LOOM_T* x, uint none, uint* found) {
  LOOM_EACH(line, LOOM_BLOCK * sizeof(LOOM_T) / 64) LOOM_PREFETCH((global const char*)x + 4096 + 64 * line);
  int is_doubted = LOOM_LOOKUP > LOOM_NEAR_EDGE;
#if LOOM_LOOKUP <= LOOM_NEAR_EDGE
  LOOM_VECTORIZE for (int k = 0; k < LOOM_BLOCK; ++k) {
    const LOOM_T given = x[k], lowest = bins->lowest;
    const int inside = loom_has_bin(bins, given);
    const LOOM_T value = inside ? given : lowest;
    const uint bin = loom_likely_bin(bins, value);
    is_doubted |= inside & loom_is_doubtful(bins, value);
    found[k] = inside ? bin : none;
  }
#endif
  for (int k = 0; is_doubted && k < LOOM_BLOCK; ++k)
    found[k] = loom_has_bin(bins, x[k]) ? loom_bin_of(bins, x[k]) : none;
}

LOOM_INLINE void loom_add_to_result(const loom_bins* bins, int bin, uint count) {
  if (count == 0) return;
#if LOOM_ATOMICS64
  loom_atomic_add_ulong(bins->results + bin, count);
#else
#ifdef __ENDIAN_LITTLE__
  global uint *low = (global uint*)(bins->results + bin), *high = low + 1;
#else
  global uint *high = (global uint*)(bins->results + bin), *low = high + 1;
#endif
  if (atomic_add(low, count) + count < count) atomic_inc(high);
#endif
}
