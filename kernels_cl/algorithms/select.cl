// Keeps each loom_read(i) for which loom_keeps(i, the element before it, element) holds, in order: a scan (see
// scan_tree.cl) of how many are kept. With LOOM_PARTITION the others follow them, in order too.
typedef LOOM_ELEMENT loom_element;
typedef LOOM_COUNT loom_value;
#define LOOM_EXCLUSIVE 1
LOOM_INLINE loom_value loom_initial(const loom_context* c) { return 0; }
LOOM_INLINE loom_value loom_join(const loom_context* c, loom_value a, loom_value b) { return a + b; }
#include <algorithms/scan_tree.cl>

// The last tile writes the number of kept elements to `counted`, unless that is null. A partition is given it as
// `all_kept`.
#define LOOM_SELECT_PARAMETERS LOOM_PASS_PARAMETERS, LOOM_OUTPUT(out), LOOM_OUTPUT(counted), long all_kept

// The first element stands in for the one before it. Most predicates do not use that, and it is then never loaded.
LOOM_INLINE loom_element loom_read_before(const loom_context* c, long i) { return loom_read(c, max(i - 1, 0l)); }

#if !LOOM_SINGLE_PASS
LOOM_KERNEL void loom_count_all(LOOM_PARAMETERS, LOOM_INPUT(state), long tiles, LOOM_OUTPUT(counted)) {
  const loom_context context = LOOM_CONTEXT;
  if (get_local_id(0) == 0)
    *LOOM_ARRAY(long, counted) = loom_before_tile(&context, LOOM_ARRAY(const char, state), tiles).value;
}
#endif

#if LOOM_GROUP > 1

// A team takes LOOM_HELD consecutive rows of 32 elements. Lane k gets a mask of those that are kept in row k, and the
// scan runs over the masks' population counts.
#define LOOM_TILE (LOOM_GROUP * LOOM_HELD)

LOOM_INLINE long loom_first_index(void) {
  return get_group_id(0) * (long)LOOM_TILE + (loom_team() * LOOM_TEAM * LOOM_HELD + loom_lane());
}

// Loads this work-item's element of each row, and gives a bit for each that is kept.
LOOM_INLINE uint loom_load_and_mark(const loom_context* c, long count, loom_element* mine) {
  const long first = loom_first_index();
  uint marks = 0;
  if ((get_group_id(0) + 1) * (long)LOOM_TILE <= count) {
    LOOM_EACH(row, LOOM_HELD) mine[row] = loom_read(c, first + row * LOOM_TEAM);
    LOOM_EACH(row, LOOM_HELD) {
      const long i = first + row * LOOM_TEAM;
      if (loom_keeps(c, i, row == 0 ? loom_read_before(c, i) : loom_read(c, i - 1), mine[row])) marks |= 1u << row;
    }
  } else if (first < count) {
    // A lane's first element stands in for those past the end. Without branches, the loads are all in flight together.
    const int rows = min((count - first + LOOM_TEAM - 1) / LOOM_TEAM, (long)LOOM_HELD);
    LOOM_EACH(row, LOOM_HELD) mine[row] = loom_read(c, first + (row < rows ? row * LOOM_TEAM : 0));
    LOOM_EACH(row, LOOM_HELD) {
      const long i = first + (row < rows ? row * LOOM_TEAM : 0);
      if (loom_keeps(c, i, loom_read_before(c, i), mine[row])) marks |= 1u << row;
    }
    marks &= ~0u >> (32 - rows);
  }
  return marks;
}

#if !LOOM_SINGLE_PASS
LOOM_KERNEL void loom_totals(LOOM_PASS_PARAMETERS) {
  const loom_context context = LOOM_CONTEXT;
  local loom_scratch scratch;
  loom_element mine[LOOM_HELD];
  loom_leave_total(&context, popcount(loom_load_and_mark(&context, space.count[0], mine)), LOOM_STATE, &scratch);
}
#endif

// A row's mask, and where the elements that it marks go.
typedef struct __attribute__((aligned(8))) {
  loom_value start, mask;
} loom_marked;

LOOM_KERNEL void loom_select(LOOM_SELECT_PARAMETERS) {
  const loom_context context = LOOM_CONTEXT;
  const loom_context* c = &context;
  local uint room[LOOM_TRANSPOSE_ROOM];
  local loom_marked rows[LOOM_GROUP];
  local loom_scratch scratch;
  global loom_element* out = LOOM_ARRAY(loom_element, out);
  loom_element mine[LOOM_HELD];
  loom_fetch_ahead(c, LOOM_TILE);
  const uint mask = loom_transpose_bits(loom_load_and_mark(c, space.count[0], mine), room);
  const loom_marked own = {loom_before_item(c, popcount(mask), LOOM_STATE, &scratch).value, mask};
  rows[get_local_id(0)] = own;
  if (counted_buffer != 0 && get_global_id(0) == get_global_size(0) - 1)
    *LOOM_ARRAY(long, counted) = own.start + popcount(mask);
  loom_team_barrier();
  LOOM_EACH(row, LOOM_HELD) {
    const loom_marked marked = rows[loom_team() * LOOM_TEAM + row];
    const loom_value place = marked.start + popcount((uint)marked.mask & loom_earlier_lanes());
    const long i = loom_first_index() + row * LOOM_TEAM;
    if (((uint)marked.mask & 1u << loom_lane()) != 0) {
      out[place] = mine[row];
    } else if (LOOM_PARTITION && i < space.count[0]) {
      out[all_kept + i - place] = mine[row];
    }
  }
}

#else

LOOM_INLINE loom_value loom_total_of_tile(const loom_context* c, long start, long end) {
  int kept = loom_keeps(c, start, loom_read_before(c, start), loom_read(c, start));
  LOOM_VECTORIZE_TOTAL for (long i = start + 1; i < end; ++i) kept +=
      loom_keeps(c, i, loom_read(c, i - 1), loom_read(c, i));
  return kept;
}
#include <algorithms/scan_serial.cl>

// Branch-free compaction, to avoid mispredictions: every element is written to a buffer, whose end advances only if the
// element is kept.
#define LOOM_BLOCK (sizeof(loom_element) < 2048 ? 2048 / sizeof(loom_element) : 1)

// Gives how many are kept up to `end`, from how many were before `start`.
LOOM_INLINE long loom_select_tile(const loom_context* c, long start, long end, long before, global loom_element* out,
                                  long all_kept) {
  for (long first = start; first < end; first += LOOM_BLOCK) {
    const long length = min(end - first, (long)LOOM_BLOCK);
    loom_element kept[LOOM_BLOCK], others[LOOM_BLOCK];
    // The predicate has a loop of its own, which vectorizes.
    uchar marks[LOOM_BLOCK];
    marks[0] = loom_keeps(c, first, loom_read_before(c, first), loom_read(c, first));
    LOOM_VECTORIZE_TOTAL for (long k = 1; k < length; ++k) marks[k] =
        loom_keeps(c, first + k, loom_read(c, first + k - 1), loom_read(c, first + k));
    long count = 0;
#pragma unroll 8
    for (long k = 0; k < length; ++k) {
      const loom_element element = loom_read(c, first + k);
      kept[count] = element;
      if (LOOM_PARTITION) others[k - count] = element;
      count += marks[k];
    }
    for (long k = 0; k < count; ++k) out[before + k] = kept[k];
    for (long k = 0; LOOM_PARTITION && k < length - count; ++k) out[all_kept + first - before + k] = others[k];
    before += count;
  }
  return before;
}

LOOM_KERNEL void loom_select(LOOM_SELECT_PARAMETERS) {
  const loom_context context = LOOM_CONTEXT;
  LOOM_EACH_TILE(&context, turn) {
    const long kept =
        loom_select_tile(&context, turn.start, turn.end, turn.prefix.value, LOOM_ARRAY(loom_element, out), all_kept);
    if (counted_buffer != 0 && turn.end == space.count[0]) *LOOM_ARRAY(long, counted) = kept;
  }
}

#endif
