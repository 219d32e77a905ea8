// The forms of sort.cl for any GPU, in which no work-group waits for another.

// A tile's column of the scanned counts. A lone tile has none, as its keys go where it has staged them.
typedef struct {
  global const loom_place* places;
} loom_pass;
#define LOOM_SCANS_FETCHED 0

LOOM_INLINE loom_place loom_fetch_digit(const loom_pass* pass, uint digit) {
  return LOOM_FORM == LOOM_ONE_TILE ? 0 : pass->places[digit * (long)get_num_groups(0)];
}
LOOM_INLINE void loom_offer_count(const loom_pass* pass, uint digit, uint count) {}
LOOM_INLINE loom_place loom_place_of(const loom_pass* pass, uint digit, loom_place fetched, uint count, uint start) {
  return LOOM_FORM == LOOM_ONE_TILE ? start : fetched;
}

#include <algorithms/sort_tile.cl>

#if LOOM_FORM == LOOM_ONE_TILE

LOOM_KERNEL void loom_sort_tile(LOOM_SIDES, uint count) {
  local loom_scratch scratch;
  const loom_pass alone = {0};
#pragma nounroll
  for (int pass = 0; pass < LOOM_PASSES; ++pass) {
    loom_move_tile(&alone, LOOM_SIDE(pass % 2), count, 8 * pass, LOOM_SIDE(1 - pass % 2), &scratch);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  }
}

#else

LOOM_KERNEL void loom_count_digits(LOOM_COUNT_PARAMETERS) {
  local uint counters[LOOM_COUNTERS];
  global const loom_key* keys = LOOM_ARRAY(const loom_key, keys) + LOOM_TILE_START;
  loom_clear_counters(counters);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (LOOM_TILE_LENGTH == LOOM_TILE) {
    loom_count_tile(keys, LOOM_TILE, shift, counters);
  } else {
    loom_count_tile(keys, LOOM_TILE_LENGTH, shift, counters);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint digit = get_local_id(0); digit < LOOM_DIGITS; digit += LOOM_GROUP)
    LOOM_COUNT_OF(digit) = loom_sum_of_copies(counters, digit);
}

LOOM_KERNEL void loom_move_keys(LOOM_MOVE_PARAMETERS) {
#if LOOM_REWRITES
  local loom_place starts[LOOM_DIGITS];
  LOOM_EACH_OWN_DIGIT(k) starts[LOOM_OWN_DIGIT(k)] = LOOM_COUNT_AT(LOOM_OWN_DIGIT(k), 0);
  barrier(CLK_LOCAL_MEM_FENCE);
  loom_rewrite_tile(LOOM_SIDE(1).keys, LOOM_TILE_START, LOOM_TILE_LENGTH, starts);
#else
  local loom_scratch scratch;
  const loom_pass pass = {&LOOM_COUNT_OF(0)};
  LOOM_WITH_LENGTH(LOOM_TILE_LENGTH, loom_move_tile(&pass, loom_from(LOOM_SIDE(0), LOOM_TILE_START), length, shift,
                                                    LOOM_SIDE(1), &scratch))
#endif
}

#endif
