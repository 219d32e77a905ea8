// The order of a scan, and what scans and selections share. docs/algorithms.md states the order.
//
// The includer defines loom_context, loom_value, loom_join, and with LOOM_EXCLUSIVE loom_initial. Values are joined as
// a pairwise tree. The prefix before an index is the join of one subtree for each set bit of that index, largest first.
// So a tile may be any power of two, and neither its size nor timing changes a result.
//
// A tree is stored in place, as after a Blelloch up-sweep: entry k holds the largest subtree that ends at k.
#include <algorithms/team.cl>

// The join of all values before some index. An inclusive scan has no identity, so an empty prefix has `exists` = 0.
typedef struct {
  loom_value value;
  int exists;
  LOOM_LAST_MEMBER
} loom_prefix;

// Where tiles leave their totals. In a single pass those are cells (see signals.cl) with this tag.
typedef struct {
  global char* totals;
  uint tag;
  LOOM_LAST_MEMBER
} loom_state;
#define LOOM_PASS_PARAMETERS LOOM_PARAMETERS, long run, LOOM_OUTPUT(state), uint tag, LOOM_OUTPUT(tickets)
#define LOOM_STATE ((loom_state){LOOM_ARRAY(char, state), tag})

LOOM_INLINE loom_prefix loom_first_prefix(const loom_context* c) {
  const loom_prefix prefix = {loom_initial(c), LOOM_EXCLUSIVE};
  return prefix;
}

LOOM_INLINE loom_prefix loom_extend(const loom_context* c, loom_prefix prefix, loom_value value) {
  if (LOOM_EXCLUSIVE || prefix.exists) value = loom_join(c, prefix.value, value);
  const loom_prefix longer = {value, true};
  return longer;
}

// The entry that holds the subtree which set bit `bit` of `index` contributes to its prefix.
#define LOOM_ENTRY_BEFORE(index, bit) (((index) >> (bit) << (bit)) - 1)

// An up-sweep over `count` subtrees (at most 32), each of `stride` entries.
#define LOOM_SWEEP(tree, stride, count)                                                                  \
  for (int d = 1; d < LOOM_TEAM; d *= 2) {                                                               \
    for (int end = 2 * d; end <= (count); end += 2 * d)                                                  \
      (tree)[end * (stride)-1] = loom_join(c, (tree)[(end - d) * (stride)-1], (tree)[end * (stride)-1]); \
  }

#if LOOM_SINGLE_PASS

#include <algorithms/signals.cl>

// A slot has a cell for each word of a value.
#define LOOM_VALUE_WORDS ((sizeof(loom_value) + 3) / 4)
typedef union {
  uint words[LOOM_VALUE_WORDS];
  loom_value value;
} loom_words;

LOOM_INLINE void loom_publish(loom_state state, ulong slot, loom_value value) {
  global ulong* cells = (global ulong*)state.totals + slot * LOOM_VALUE_WORDS;
  loom_words bits = {{0}};
  bits.value = value;
  LOOM_EACH(k, LOOM_VALUE_WORDS) loom_poke_cell(cells + k, upsample(state.tag, bits.words[k]));
}

LOOM_INLINE loom_value loom_await(loom_state state, ulong slot) {
  global ulong* cells = (global ulong*)state.totals + slot * LOOM_VALUE_WORDS;
  for (loom_words bits;;) {
    bool published = true;
    LOOM_EACH(k, LOOM_VALUE_WORDS) {
      const ulong cell = loom_peek_cell(cells + k);
      bits.words[k] = (uint)cell;
      published &= cell >> 32 == state.tag;
    }
    if (published) return bits.value;
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
  }
}

#else

// Reduce-then-scan: loom_totals stores each tile's total, launches of this kernel build a tree of the totals, and the
// last pass reads each tile's prefix from that tree.
#ifndef LOOM_LINES
LOOM_KERNEL void loom_sweep_totals(LOOM_PARAMETERS, LOOM_OUTPUT(totals), long tiles, long stride) {
  const loom_context context = LOOM_CONTEXT;
  const loom_context* c = &context;
  const long first = get_global_id(0) * (long)LOOM_TEAM;
  LOOM_SWEEP(LOOM_ARRAY(loom_value, totals) + first * stride, stride, min(tiles / stride - first, (long)LOOM_TEAM))
}
#endif

LOOM_INLINE loom_prefix loom_before_tile(const loom_context* c, global const char* totals, uint tile) {
  loom_prefix prefix = loom_first_prefix(c);
  for (uint left = tile; left != 0;) {
    const uint bit = 31 - clz(left);
    prefix = loom_extend(c, prefix, ((global const loom_value*)totals)[LOOM_ENTRY_BEFORE(tile, bit)]);
    left ^= 1u << bit;
  }
  return prefix;
}

#endif

#if LOOM_GROUP > 1 && !defined(LOOM_LINES)
#include <algorithms/scan_team.cl>
#endif
