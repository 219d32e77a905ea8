// Keeps each loom_read(i) for which loom_keeps(i, element) holds, in order: a scan (see scan_tree.cl) of how many are
// kept. With LOOM_PARTITION the others follow them, in order too.
typedef LOOM_ELEMENT loom_element;
typedef LOOM_COUNT loom_value;
#define LOOM_EXCLUSIVE 1
LOOM_INLINE loom_value loom_initial(const loom_context* c) { return 0; }
LOOM_INLINE loom_value loom_join(const loom_context* c, loom_value a, loom_value b) { return a + b; }
#include <algorithms/scan_tree.cl>

// A single pass writes the number of kept elements to `counted`. With several passes, the last receives it as
// `all_kept`.
#define LOOM_SELECT_PARAMETERS \
  LOOM_PARAMETERS, long run, LOOM_OUTPUT(state), LOOM_OUTPUT(out), LOOM_OUTPUT(counted), long all_kept

#if !LOOM_SINGLE_PASS
LOOM_KERNEL void loom_count_all(LOOM_PARAMETERS, LOOM_INPUT(state), long tiles, LOOM_OUTPUT(counted)) {
  const loom_context context = LOOM_CONTEXT;
  if (get_local_id(0) == 0)
    *LOOM_ARRAY(long, counted) = loom_before_tile(&context, LOOM_ARRAY(const char, state), tiles).value;
}
#endif

#if LOOM_GROUP > 1

// A tile has LOOM_HELD rows, each with one element for every work-item. Each team's 32 elements of a row get a bit mask
// of those that are kept. The scan runs over the masks' population counts, at most one for each work-item.
#define LOOM_TILE (LOOM_GROUP * LOOM_HELD)
#define LOOM_MASK_OF(row) ((row)*LOOM_TEAMS + loom_team())

LOOM_INLINE long loom_first_index(void) { return get_group_id(0) * (long)LOOM_TILE + (uint)get_local_id(0); }

LOOM_INLINE void loom_mark(local uint* masks, int row, bool kept) {
#if LOOM_PTX
  masks[LOOM_MASK_OF(row)] = loom_ballot(kept);
#else
  if (kept) atomic_or(masks + LOOM_MASK_OF(row), 1u << loom_lane());
#endif
}

// Loads the tile and fills the masks. Returns the population count of this work-item's mask, or 0 if it has none.
LOOM_INLINE long loom_load_and_mark(const loom_context* c, long count, loom_element* mine, local uint* masks) {
  const long first = loom_first_index();
#if !LOOM_PTX
  masks[get_local_id(0)] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
  if ((get_group_id(0) + 1) * (long)LOOM_TILE <= count) {
    LOOM_EACH(row, LOOM_HELD) mine[row] = loom_read(c, first + row * LOOM_GROUP);
    LOOM_EACH(row, LOOM_HELD) loom_mark(masks, row, loom_keeps(c, first + row * LOOM_GROUP, mine[row]));
  } else {
    LOOM_EACH(row, LOOM_HELD) {
      const long i = first + row * LOOM_GROUP;
      if (i < count) mine[row] = loom_read(c, i);
      loom_mark(masks, row, i < count && loom_keeps(c, i, mine[row]));
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  return get_local_id(0) < LOOM_HELD * LOOM_TEAMS ? popcount(masks[get_local_id(0)]) : 0;
}

#if !LOOM_SINGLE_PASS
LOOM_KERNEL void loom_totals(LOOM_PARAMETERS, long run, LOOM_OUTPUT(state)) {
  const loom_context context = LOOM_CONTEXT;
  local uint masks[LOOM_GROUP];
  local loom_scratch scratch;
  loom_element mine[LOOM_HELD];
  loom_leave_total(&context, loom_load_and_mark(&context, space.count[0], mine, masks), LOOM_ARRAY(char, state),
                   &scratch);
}
#endif

LOOM_KERNEL void loom_select(LOOM_SELECT_PARAMETERS) {
  const loom_context context = LOOM_CONTEXT;
  const loom_context* c = &context;
  local uint masks[LOOM_GROUP];
  local loom_value starts[LOOM_GROUP];
  local loom_scratch scratch;
  global loom_element* out = LOOM_ARRAY(loom_element, out);
  loom_element mine[LOOM_HELD];
  loom_fetch_ahead(c, LOOM_TILE);
  const long counted = loom_load_and_mark(c, space.count[0], mine, masks);
  const long before = starts[get_local_id(0)] = loom_before_item(c, counted, LOOM_ARRAY(char, state), &scratch).value;
  if (LOOM_SINGLE_PASS && get_global_id(0) == get_global_size(0) - 1) *LOOM_ARRAY(long, counted) = before + counted;
  barrier(CLK_LOCAL_MEM_FENCE);
  LOOM_EACH(row, LOOM_HELD) {
    const uint mask = masks[LOOM_MASK_OF(row)];
    const loom_value place = starts[LOOM_MASK_OF(row)] + popcount(mask & loom_earlier_lanes());
    const long i = loom_first_index() + row * LOOM_GROUP;
    if ((mask >> loom_lane() & 1) != 0) {
      out[place] = mine[row];
    } else if (LOOM_PARTITION && i < space.count[0]) {
      out[all_kept + i - place] = mine[row];
    }
  }
}

#else

LOOM_KERNEL void loom_totals(LOOM_PARAMETERS, long run, LOOM_OUTPUT(state)) {
  const loom_context context = LOOM_CONTEXT;
  const long start = get_group_id(0) * run, end = min(start + run, space.count[0]);
  int kept = 0;
  for (long i = start; i < end; ++i) kept += loom_keeps(&context, i, loom_read(&context, i));
  LOOM_ARRAY(loom_value, state)[get_group_id(0)] = kept;
}

// Branch-free compaction, to avoid mispredictions: every element is written to a buffer, whose end advances only if the
// element is kept.
#define LOOM_BLOCK (sizeof(loom_element) < 2048 ? 2048 / sizeof(loom_element) : 1)

LOOM_KERNEL void loom_select(LOOM_SELECT_PARAMETERS) {
  const loom_context context = LOOM_CONTEXT;
  const loom_context* c = &context;
  global loom_element* out = LOOM_ARRAY(loom_element, out);
  const long start = get_group_id(0) * run, end = min(start + run, space.count[0]);
  long before = loom_before_tile(c, LOOM_ARRAY(const char, state), get_group_id(0)).value;
  for (long first = start; first < end; first += LOOM_BLOCK) {
    const long length = min(end - first, (long)LOOM_BLOCK);
    loom_element kept[LOOM_BLOCK], others[LOOM_BLOCK];
    long count = 0;
    for (long k = 0; k < length; ++k) {
      const loom_element element = loom_read(c, first + k);
      kept[count] = element;
      if (LOOM_PARTITION) others[k - count] = element;
      count += loom_keeps(c, first + k, element);
    }
    for (long k = 0; k < count; ++k) out[before + k] = kept[k];
    for (long k = 0; LOOM_PARTITION && k < length - count; ++k) out[all_kept + first - before + k] = others[k];
    before += count;
  }
}

#endif
