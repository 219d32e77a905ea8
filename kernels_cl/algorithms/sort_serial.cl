// sort.cl on a CPU's schedule.

LOOM_INLINE void loom_count_run(global const loom_key* keys, uint length, int shift, loom_place* counts) {
  // Four sets of counters, so that consecutive equal digits do not stall on one counter's increment.
  uint counters[4][LOOM_DIGITS] = {{0}};
#pragma unroll 4
  for (uint k = 0; k < length; ++k) ++counters[k % 4][loom_digit(keys[k], shift)];
  for (int digit = 0; digit < LOOM_DIGITS; ++digit)
    counts[digit] = counters[0][digit] + counters[1][digit] + counters[2][digit] + counters[3][digit];
}

LOOM_INLINE void loom_move_run(loom_side from, uint length, int shift, loom_place* places, loom_side to) {
  for (uint k = 0; k < length; ++k) {
    const loom_key key = from.keys[k];
    const loom_place place = places[loom_digit(key, shift)]++;
    to.keys[place] = key;
    if (LOOM_WORDS != 0) to.values[place] = from.values[k];
  }
}

#if LOOM_FORM == LOOM_ONE_TILE

LOOM_KERNEL void loom_sort_tile(LOOM_SIDES, uint count) {
  for (int pass = 0; pass < LOOM_PASSES; ++pass) {
    loom_place places[LOOM_DIGITS], before = 0;
    loom_count_run(LOOM_SIDE(pass % 2).keys, count, 8 * pass, places);
    for (int digit = 0; digit < LOOM_DIGITS; ++digit) {
      const loom_place end = before + places[digit];
      for (loom_place k = before; LOOM_REWRITES && k < end; ++k) LOOM_SIDE(0).keys[k] = LOOM_BYTE_OF(digit);
      places[digit] = before;
      before = end;
    }
    if (!LOOM_REWRITES) loom_move_run(LOOM_SIDE(pass % 2), count, 8 * pass, places, LOOM_SIDE(1 - pass % 2));
  }
}

#else

LOOM_KERNEL void loom_count_digits(LOOM_COUNT_PARAMETERS) {
  loom_place own[LOOM_DIGITS];
  loom_count_run(LOOM_ARRAY(const loom_key, keys) + LOOM_TILE_START, LOOM_TILE_LENGTH, shift, own);
  for (int digit = 0; digit < LOOM_DIGITS; ++digit) LOOM_COUNT_OF(digit) = own[digit];
}

// A CPU has few tiles, so one work-item scans their counts sooner than the launches of a scan would.
LOOM_KERNEL void loom_scan_counts(LOOM_OUTPUT(counts), long length) {
  loom_place before = 0;
  for (long k = 0; k < length; ++k) {
    const loom_place count = LOOM_ARRAY(loom_place, counts)[k];
    LOOM_ARRAY(loom_place, counts)[k] = before;
    before += count;
  }
}

LOOM_KERNEL void loom_move_keys(LOOM_MOVE_PARAMETERS) {
  loom_place places[LOOM_DIGITS];
#if LOOM_REWRITES
  for (long digit = 0, at = LOOM_TILE_START, end = at + LOOM_TILE_LENGTH; at < end; ++digit) {
    const long next = digit + 1 < LOOM_DIGITS ? min((long)LOOM_COUNT_AT(digit + 1, 0), end) : end;
    for (; at < next; ++at) LOOM_SIDE(1).keys[at] = LOOM_BYTE_OF(digit);
  }
#else
  for (int digit = 0; digit < LOOM_DIGITS; ++digit) places[digit] = LOOM_COUNT_OF(digit);
  loom_move_run(loom_from(LOOM_SIDE(0), LOOM_TILE_START), LOOM_TILE_LENGTH, shift, places, LOOM_SIDE(1));
#endif
}

#endif
