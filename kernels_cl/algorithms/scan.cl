// The scan of a whole input, in the order of scan_run.cl.
#include <algorithms/scan_run.cl>

#if LOOM_GROUP > 1

// A work-item holds LOOM_HELD elements: one lane, or two.
#define LOOM_TILE (LOOM_GROUP * LOOM_HELD)
// Elements are transposed through local memory, so that global loads and stores coalesce. The padding avoids bank
// conflicts.
#define LOOM_PADDED(at) ((at) + (at) / (2 * LOOM_LANE))
#define LOOM_STRIPED(k) (LOOM_PADDED((uint)get_local_id(0)) + LOOM_PADDED((k)*LOOM_GROUP))
#define LOOM_IN_LANE(k) (LOOM_PADDED((uint)get_local_id(0) * LOOM_HELD) + (k))

// Loads this work-item's lanes into `held`, scans each, and returns their total. Past the end of the input it repeats
// the last element, which is safe to join and affects no result.
LOOM_INLINE loom_value loom_load_lanes(const loom_context* c, long count, local loom_value* staged, loom_value* held) {
  const long start = get_group_id(0) * (long)LOOM_TILE, mine = start + (uint)get_local_id(0);
  if (start + LOOM_TILE <= count) {
    LOOM_EACH(k, LOOM_HELD) held[k] = loom_read(c, mine + k * LOOM_GROUP);
    LOOM_EACH(k, LOOM_HELD) staged[LOOM_STRIPED(k)] = held[k];
  } else {
#pragma unroll 8
    for (int k = 0; k < LOOM_HELD; ++k) staged[LOOM_STRIPED(k)] = loom_read(c, min(mine + k * LOOM_GROUP, count - 1));
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  LOOM_EACH(k, LOOM_HELD) held[k] = staged[LOOM_IN_LANE(k)];
  loom_run_along(c, held);
  if (LOOM_HELD == LOOM_LANE) return held[LOOM_LANE - 1];
  loom_run_along(c, held + LOOM_LANE);
  return loom_join(c, held[LOOM_LANE - 1], held[LOOM_HELD - 1]);
}

#if !LOOM_SINGLE_PASS
LOOM_KERNEL void loom_totals(LOOM_PASS_PARAMETERS) {
  const loom_context context = LOOM_CONTEXT;
  local loom_value staged[LOOM_PADDED(LOOM_TILE)];
  local loom_scratch scratch;
  loom_value held[LOOM_HELD];
  loom_leave_total(&context, loom_load_lanes(&context, space.count[0], staged, held), LOOM_STATE, &scratch);
}
#endif

LOOM_KERNEL void loom_scan(LOOM_PASS_PARAMETERS) {
  const loom_context context = LOOM_CONTEXT;
  const loom_context* c = &context;
  local loom_value staged[LOOM_PADDED(LOOM_TILE)];
  local loom_scratch scratch;
  const long count = space.count[0], start = get_group_id(0) * (long)LOOM_TILE, mine = start + (uint)get_local_id(0);
  loom_value held[LOOM_HELD];
  loom_fetch_ahead(c, LOOM_TILE);
  loom_prefix prefix = loom_before_item(c, loom_load_lanes(c, count, staged, held), LOOM_STATE, &scratch);
  LOOM_EACH(k, LOOM_HELD) {
    if (k == LOOM_LANE) prefix = loom_extend(c, prefix, held[LOOM_LANE - 1]);
    staged[LOOM_IN_LANE(k)] = loom_result(c, prefix, held + k / LOOM_LANE * LOOM_LANE, k % LOOM_LANE);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (start + LOOM_TILE <= count) {
    LOOM_EACH(k, LOOM_HELD) loom_write(c, mine + k * LOOM_GROUP, staged[LOOM_STRIPED(k)]);
  } else {
#pragma unroll 1
    for (int k = 0; mine + k * LOOM_GROUP < count; ++k) loom_write(c, mine + k * LOOM_GROUP, staged[LOOM_STRIPED(k)]);
  }
}

#else

// Integers have no rounding, so with LOOM_ANY_ORDER they go from left to right, and a total's loop vectorizes.
LOOM_INLINE loom_value loom_total_of_tile(const loom_context* c, long start, long end) {
  if (!LOOM_ANY_ORDER) return loom_total_of_run(c, start, 1, end - start);
  loom_value total = loom_read(c, start);
  LOOM_VECTORIZE_TOTAL for (long i = start + 1; i < end; ++i) total = loom_join(c, total, loom_read(c, i));
  return total;
}
#include <algorithms/scan_serial.cl>

LOOM_INLINE void loom_scan_in_turn(const loom_context* c, long start, long end, loom_prefix prefix) {
  loom_value total = loom_extend(c, prefix, loom_read(c, start)).value;
  loom_write(c, start, LOOM_EXCLUSIVE ? prefix.value : total);
#pragma unroll 8
  for (long i = start + 1; i < end; ++i) {
    const loom_value before = total;
    total = loom_join(c, total, loom_read(c, i));
    loom_write(c, i, LOOM_EXCLUSIVE ? before : total);
  }
}

LOOM_KERNEL void loom_scan(LOOM_PASS_PARAMETERS) {
  const loom_context context = LOOM_CONTEXT;
  LOOM_EACH_TILE(&context, turn) {
    if (LOOM_ANY_ORDER) {
      loom_scan_in_turn(&context, turn.start, turn.end, turn.prefix);
    } else {
      loom_scan_run(&context, turn.start, 1, turn.end - turn.start, turn.prefix);
    }
  }
}

#endif
