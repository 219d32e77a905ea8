// What one work-item does of a scan (see scan_tree.cl) of loom_read(i), which gives each result to
// loom_write(i, loom_finish(result)). The tree's values are lanes: LOOM_LANE consecutive elements, joined from left to
// right.
#include <algorithms/scan_tree.cl>

// Of a run's tree. On a GPU, where private memory is scarce, a run has up to 16 lanes.
#define LOOM_RUN_LEVELS (LOOM_GROUP > 1 ? 5 : 32)

// An inclusive scan of one lane, in place.
LOOM_INLINE void loom_run_along(const loom_context* c, loom_value* lane) {
  LOOM_EACH(k, LOOM_LANE - 1) lane[k + 1] = loom_join(c, lane[k], lane[k + 1]);
}

LOOM_INLINE loom_value loom_result(const loom_context* c, loom_prefix prefix, const loom_value* lane, int k) {
  if (LOOM_EXCLUSIVE && k == 0) return loom_finish(c, prefix.value);
  return loom_finish(c, loom_extend(c, prefix, lane[k - LOOM_EXCLUSIVE]).value);
}

// `pending[k]` is a finished subtree of 2^k lanes wherever bit k of their count
// is set.
LOOM_INLINE int loom_push_lane(const loom_context* c, loom_value* pending, uint before, loom_value subtree) {
  int level = 0;
  for (; (before >> level & 1) != 0; ++level) subtree = loom_join(c, pending[level], subtree);
  pending[level] = subtree;
  return level;
}

// The join of `count` elements that lie `stride` apart. Their lanes must be a power of two.
LOOM_INLINE loom_value loom_total_of_run(const loom_context* c, long at, long stride, long count) {
  loom_value pending[LOOM_RUN_LEVELS];
  int top = 0;
  for (uint number = 0; number < count / LOOM_LANE; ++number) {
    loom_value lane[LOOM_LANE];
    LOOM_EACH(k, LOOM_LANE) lane[k] = loom_read(c, at + ((long)number * LOOM_LANE + k) * stride);
    loom_run_along(c, lane);
    top = loom_push_lane(c, pending, number, lane[LOOM_LANE - 1]);
  }
  return pending[top];
}

// Scans any number of such elements, which start a subtree.
LOOM_INLINE void loom_scan_run(const loom_context* c, long at, long stride, long count, loom_prefix prefix) {
  loom_value pending[LOOM_RUN_LEVELS];
  loom_prefix before[LOOM_RUN_LEVELS];  // The prefix before each pending subtree.
  for (uint number = 0; count >= LOOM_LANE; ++number, at += LOOM_LANE * stride, count -= LOOM_LANE) {
    loom_value lane[LOOM_LANE];
    LOOM_EACH(k, LOOM_LANE) lane[k] = loom_read(c, at + k * stride);
    loom_run_along(c, lane);
    if (prefix.exists) {
      LOOM_EACH(k, LOOM_LANE) loom_write(c, at + k * stride, loom_result(c, prefix, lane, k));
    } else {
      LOOM_EACH(k, LOOM_LANE) loom_write(c, at + k * stride, loom_finish(c, lane[k]));
    }
    const int level = loom_push_lane(c, pending, number, lane[LOOM_LANE - 1]);
    if (level > 0) prefix = before[level - 1];
    before[level] = prefix;
    prefix = loom_extend(c, prefix, pending[level]);
  }
  loom_value last[LOOM_LANE];
  for (int k = 0; k < count; ++k) {
    last[k] = loom_read(c, at + k * stride);
    if (k > 0) last[k] = loom_join(c, last[k - 1], last[k]);
    loom_write(c, at + k * stride, loom_result(c, prefix, last, k));
  }
}
