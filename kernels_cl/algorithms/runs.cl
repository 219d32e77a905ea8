// Joins loom_term_of(i) by loom_join_terms over each run of equal keys. It is a segmented scan, with the order of
// scan_run.cl, whose results are kept only where a run ends. A run's first element is its head.

// Of consecutive elements: how many are heads, and the join of the terms from the last head on.
typedef struct {
  LOOM_COUNT heads;
  union {
    loom_term term;
    uint at_least_a_word;  // Compilers keep a struct with odd bytes of padding out of registers.
  } last;
  LOOM_LAST_MEMBER
} loom_value;
#define LOOM_EXCLUSIVE 0
#define LOOM_LANE 4

LOOM_INLINE loom_value loom_value_of(LOOM_COUNT heads, loom_term term) {
  loom_value value = {heads};
  value.last.term = term;
  return value;
}

LOOM_INLINE loom_term loom_continue(const loom_context* c, loom_term a, loom_term b, bool has_head) {
  if (has_head) return b;
  return loom_join_terms(c, a, b);
}

LOOM_INLINE loom_value loom_initial(const loom_context* c) {
  const loom_value none = {0};
  return none;
}
LOOM_INLINE loom_value loom_join(const loom_context* c, loom_value a, loom_value b) {
  return loom_value_of(a.heads + b.heads, loom_continue(c, a.last.term, b.last.term, b.heads != 0));
}

// For any element but the first.
LOOM_INLINE bool loom_differs(const loom_context* c, long i) {
  return !loom_are_same(c, loom_key_of(c, i - 1), loom_key_of(c, i));
}
LOOM_INLINE bool loom_is_head(const loom_context* c, long i) {
  return (i == 0) | !loom_are_same(c, loom_key_of(c, max(i - 1, 0l)), loom_key_of(c, i));
}

#if LOOM_GROUP > 1

#include <algorithms/runs_team.cl>

#elif LOOM_ANY_ORDER

// Integers have no rounding, so a CPU can take them from left to right.
#include <algorithms/scan_tree.cl>

LOOM_INLINE loom_value loom_total_of_tile(const loom_context* c, long start, long end) {
  int heads = loom_is_head(c, start);
  LOOM_VECTORIZE_TOTAL for (long i = start + 1; i < end; ++i) heads += loom_differs(c, i);
  long first = heads != 0 ? end - 1 : start;
  while (first > start && !loom_differs(c, first)) --first;
  loom_term term = loom_term_of(c, first);
  for (long i = first + 1; i < end; ++i) term = loom_join_terms(c, term, loom_term_of(c, i));
  return loom_value_of(heads, term);
}
#include <algorithms/scan_serial.cl>

LOOM_INLINE void loom_join_runs(const loom_context* c, long start, long end, loom_value before) {
  const long count = c->space.count[0];
  const bool starts_run = loom_is_head(c, start);
  long heads = before.heads;
  loom_key key = loom_key_of(c, start);
  loom_term term = loom_continue(c, before.last.term, loom_term_of(c, start), starts_run);
  if (starts_run) loom_write_key(c, heads++, key);
  for (long i = start + 1; i < end; ++i) {
    const loom_key next = loom_key_of(c, i);
    if (loom_are_same(c, key, next)) {
      term = loom_join_terms(c, term, loom_term_of(c, i));
    } else {
      loom_write_term(c, heads - 1, term);
      loom_write_key(c, heads++, next);
      term = loom_term_of(c, i);
    }
    key = next;
  }
  if (end == count || loom_differs(c, end)) loom_write_term(c, heads - 1, term);
  if (end == count) loom_write_count(c, heads);
}

LOOM_KERNEL void loom_scan(LOOM_PASS_PARAMETERS) {
  const loom_context context = LOOM_CONTEXT;
  LOOM_EACH_TILE(&context, turn) loom_join_runs(&context, turn.start, turn.end, turn.prefix.value);
}

#else

#define loom_finish(c, value) (value)
LOOM_INLINE loom_value loom_read(const loom_context* c, long i) {
  return loom_value_of(loom_is_head(c, i), loom_term_of(c, i));
}
LOOM_INLINE void loom_write(const loom_context* c, long i, loom_value value) {
  const bool is_last = i + 1 == c->space.count[0];
  if (loom_is_head(c, i)) loom_write_key(c, value.heads - 1, loom_key_of(c, i));
  if (is_last || loom_differs(c, i + 1)) loom_write_term(c, value.heads - 1, loom_finish_term(c, value.last.term));
  if (is_last) loom_write_count(c, value.heads);
}
#include <algorithms/scan.cl>

#endif
