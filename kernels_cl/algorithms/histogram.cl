// Each group counts a run of elements into LOOM_COPIES copies of the counters in local memory, and then adds them to
// the result. If the bins do not fit, LOOM_COPIES is 0, and it counts straight into global memory.
#include <algorithms/bins.cl>
#include <algorithms/team.cl>

// With LOOM_CLEARS the first group clears the result, and the others wait for that before they add to it.
#if LOOM_CLEARS
#include <algorithms/signals.cl>
#endif

// Bytes are counted as they are, and each of the 256 counts then goes to its bin.
#define LOOM_RAW (LOOM_ABREAST == 16)

// A streak is a work-item's consecutive elements that fall in one bin. Where many work-items share counters, it adds a
// whole streak with one atomic.
#define LOOM_STREAKS (LOOM_COPIES < (LOOM_GROUP > 1 ? LOOM_TEAM / 4 : 1))
typedef struct {
  int bin;
  uint count;
} loom_streak;

LOOM_INLINE void loom_add_streak(const loom_bins* bins, local uint* counters, loom_streak streak, uint turn) {
#if LOOM_COPIES == 0
  loom_add_to_result(bins, streak.bin, streak.count);
#elif LOOM_GROUP == 1
  counters[streak.bin * LOOM_COPIES + turn % LOOM_COPIES] += streak.count;
#else
  atomic_add(counters + streak.bin * LOOM_COPIES + (uint)get_local_id(0) % LOOM_COPIES, streak.count);
#endif
}

LOOM_INLINE void loom_count(const loom_bins* bins, local uint* counters, LOOM_T value, loom_streak* streak, uint turn) {
  if (!LOOM_RAW && !loom_has_bin(bins, value)) return;
  const loom_streak one = {LOOM_RAW ? (uchar)value : loom_bin_of(bins, value), 1};
  if (!LOOM_STREAKS) {
    loom_add_streak(bins, counters, one, turn);
  } else if (one.bin == streak->bin) {
    ++streak->count;
  } else {
    loom_add_streak(bins, counters, *streak, turn);
    *streak = one;
  }
}

typedef LOOM_PASTE(LOOM_T, LOOM_ABREAST) loom_wide;
#define LOOM_IN_FLIGHT (LOOM_GROUP > 1 && (LOOM_RAW || LOOM_LOOKUP <= LOOM_NEAR_EDGE) ? 4 : 1)

// A CPU counts a block at a time. Values outside all bins go to an extra counter.
#define LOOM_BLOCKS (LOOM_GROUP == 1 && !LOOM_RAW && LOOM_COPIES != 0)

#if LOOM_BLOCKS
LOOM_INLINE void loom_count_block(const loom_bins* bins, local uint* counters, global const LOOM_T* x) {
  uint found[LOOM_BLOCK];
  loom_find_bins(bins, x, bins->count, found);
  for (int k = 0; k < LOOM_BLOCK; k += 8) {
    LOOM_EACH(j, 8) ++(counters + j % LOOM_COPIES)[found[k + j] * (size_t)LOOM_COPIES];
  }
}
#endif

LOOM_KERNEL void loom_histogram(LOOM_BIN_PARAMETERS, long count, long run, LOOM_OUTPUT(cell), uint tag) {
  local uint counters[LOOM_COPIES != 0 ? LOOM_COUNTERS + LOOM_BLOCKS * LOOM_COPIES : 1];
  const loom_bins bins = LOOM_GIVEN_BINS;
  const int id = get_local_id(0);
  const int used = LOOM_RAW ? 256 : bin_count;
  for (int k = id; k < (used + LOOM_BLOCKS) * LOOM_COPIES; k += LOOM_GROUP) counters[k] = 0;
  if (get_group_id(0) == 0 && (LOOM_CLEARS || get_num_groups(0) == 1) && LOOM_COPIES != 0) {
    for (int k = id; k < bin_count; k += LOOM_GROUP) bins.results[k] = 0;
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
#if LOOM_CLEARS
  if (get_global_id(0) == 0 && get_num_groups(0) > 1) loom_announce(LOOM_ARRAY(ulong, cell), tag, 0);
#endif

  global const LOOM_T* x = LOOM_ARRAY(const LOOM_T, x) + get_group_id(0) * run;
  int length = min(run, count - (long)get_group_id(0) * run);
#if LOOM_BLOCKS
  for (; length >= LOOM_BLOCK; x += LOOM_BLOCK, length -= LOOM_BLOCK) loom_count_block(&bins, counters, x);
#endif
  // The run's middle is read in wide accesses, and both its ends an element at a time.
  const int head = min(length, (int)(-(size_t)x % sizeof(loom_wide) / sizeof(LOOM_T)));
  const int wides = (length - head) / LOOM_ABREAST;
  global const loom_wide* wide = (global const loom_wide*)(x + head);
  loom_streak streak = {0, 0};
  for (int at = id; at < wides; at += LOOM_IN_FLIGHT * LOOM_GROUP) {
    loom_wide loaded[LOOM_IN_FLIGHT];
    LOOM_EACH(k, LOOM_IN_FLIGHT) loaded[k] = wide[k == 0 ? at : min(at + k * LOOM_GROUP, wides - 1)];
    LOOM_EACH(k, LOOM_IN_FLIGHT) {
      if (k != 0 && at + k * LOOM_GROUP >= wides) continue;
      LOOM_EACH(j, LOOM_ABREAST) loom_count(&bins, counters, loaded[k][j], &streak, j);
    }
  }
  for (int k = id; k < length - wides * LOOM_ABREAST; k += LOOM_GROUP)
    loom_count(&bins, counters, x[k < head ? k : k + wides * LOOM_ABREAST], &streak, k);
  if (LOOM_STREAKS) loom_add_streak(&bins, counters, streak, 0);

#if LOOM_COPIES != 0
#if LOOM_CLEARS
  if (id == 0 && get_group_id(0) != 0) loom_await_news(LOOM_ARRAY(ulong, cell), tag, 0);
#endif
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  for (int number = id; number < used; number += LOOM_GROUP) {
    uint total = 0;
    LOOM_EACH(k, LOOM_COPIES) total += counters[(number * LOOM_COPIES + number % LOOM_COPIES) ^ k];
    if (!LOOM_RAW || loom_has_bin(&bins, number))
      loom_add_to_result(&bins, LOOM_RAW ? loom_bin_of(&bins, number) : number, total);
  }
#endif
}
