// The least and greatest of some elements of LOOM_T, whose range is LOOM_LOWEST to LOOM_HIGHEST.
//
// A float is compared as an integer key in the same order, which puts -0 before 0 and NaNs beyond the infinities.
// Tracking both ends then finds a NaN of either sign with no further work.
#include <algorithms/array_source.cl>

#if LOOM_FLOAT
typedef LOOM_BITS loom_key;
LOOM_INLINE loom_key loom_flip(loom_key bits) {
  return bits ^ (bits >> (8 * sizeof(bits) - 1) & ~((loom_key)1 << (8 * sizeof(bits) - 1)));
}
LOOM_INLINE loom_key loom_key_of(LOOM_T element) { return loom_flip(LOOM_PASTE(as_, LOOM_BITS)(element)); }
#else
#if LOOM_MESA && LOOM_T_BYTES < 4
typedef int loom_key;  // Mesa miscopies structs of narrow members.
#else
typedef LOOM_T loom_key;
#endif
LOOM_INLINE loom_key loom_key_of(LOOM_T element) { return element; }
#endif

typedef struct {
  loom_key low, high;
} loom_bounds;

LOOM_INLINE loom_bounds loom_no_bounds(void) {
  const loom_bounds none = {loom_key_of(LOOM_HIGHEST), loom_key_of(LOOM_LOWEST)};
  return none;
}

LOOM_INLINE loom_bounds loom_join_bounds(loom_bounds a, loom_bounds b) {
  const loom_bounds both = {b.low < a.low ? b.low : a.low, b.high > a.high ? b.high : a.high};
  return both;
}

LOOM_INLINE loom_bounds loom_widen(loom_bounds bounds, LOOM_T element) {
  const loom_bounds alone = {loom_key_of(element), loom_key_of(element)};
  return loom_join_bounds(bounds, alone);
}

// Converts `key`, which is bounds.low or bounds.high, back to an element. Returns NaN if any element was NaN.
LOOM_INLINE LOOM_T loom_bound(loom_bounds bounds, loom_key key) {
#if LOOM_FLOAT
  if (bounds.low < loom_key_of(LOOM_LOWEST) || bounds.high > loom_key_of(LOOM_HIGHEST)) return LOOM_NAN;
  return LOOM_PASTE(as_, LOOM_T)(loom_flip(key));
#else
  return key;
#endif
}
