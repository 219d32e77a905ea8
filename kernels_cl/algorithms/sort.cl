// One pass of a radix sort, on the byte at `shift` of each key. A group takes a tile of `run` keys. `counts` is
// [digit][tile]: loom_count_digits fills it, and once it is scanned, it says where loom_move_keys puts each tile's
// keys. Keys are handled as bits, so a device needs no double to sort doubles.
#include <algorithms/team.cl>

#define LOOM_DIGITS 256

typedef LOOM_KEY loom_key;
typedef LOOM_PLACE loom_place;
typedef struct {
  LOOM_WORD words[LOOM_WORDS != 0 ? LOOM_WORDS : 1];
} loom_payload;

LOOM_INLINE uint loom_digit(loom_key key, int shift) {
  const loom_key sign = (loom_key)1 << (8 * sizeof(loom_key) - 1);
#if LOOM_FLOAT
  const loom_key magnitude = key & ~sign, infinity = LOOM_INFINITY;
  key = magnitude > infinity ? ~(loom_key)0 : key >= sign ? sign - magnitude : sign + magnitude;
#elif LOOM_SIGNED
  key ^= sign;
#endif
  return (uint)((LOOM_DESCENDING ? ~key : key) >> shift) % LOOM_DIGITS;
}

#define LOOM_COUNT_PARAMETERS LOOM_INPUT(keys), long count, long run, int shift, LOOM_OUTPUT(counts)
#define LOOM_MOVE_PARAMETERS                                                                                      \
  LOOM_INPUT(keys), long count, long run, int shift, LOOM_INPUT(counts), LOOM_OUTPUT(sorted), LOOM_INPUT(values), \
      LOOM_OUTPUT(moved)
#define LOOM_COUNT_OF(digit) LOOM_ARRAY(loom_place, counts)[(digit) * (long)get_num_groups(0) + get_group_id(0)]
#define LOOM_TILE_OF(T, name) (LOOM_ARRAY(const T, name) + get_group_id(0) * run)
#define LOOM_TILE_LENGTH (uint) min(run, count - (long)get_group_id(0) * run)

#if LOOM_GROUP > 1
#include <algorithms/sort_team.cl>
#else

LOOM_KERNEL void loom_count_digits(LOOM_COUNT_PARAMETERS) {
  global const loom_key* keys = LOOM_TILE_OF(loom_key, keys);
  // Four sets of counters, so that consecutive equal digits do not stall on one counter's increment.
  uint counters[4][LOOM_DIGITS] = {{0}};
  for (uint k = 0, length = LOOM_TILE_LENGTH; k < length; ++k) ++counters[k % 4][loom_digit(keys[k], shift)];
  for (int digit = 0; digit < LOOM_DIGITS; ++digit)
    LOOM_COUNT_OF(digit) = counters[0][digit] + counters[1][digit] + counters[2][digit] + counters[3][digit];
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
  global const loom_key* keys = LOOM_TILE_OF(loom_key, keys);
  loom_place places[LOOM_DIGITS];
  for (int digit = 0; digit < LOOM_DIGITS; ++digit) places[digit] = LOOM_COUNT_OF(digit);
  for (uint k = 0, length = LOOM_TILE_LENGTH; k < length; ++k) {
    const loom_key key = keys[k];
    const loom_place place = places[loom_digit(key, shift)]++;
    LOOM_ARRAY(loom_key, sorted)[place] = key;
    if (LOOM_WORDS != 0) LOOM_ARRAY(loom_payload, moved)[place] = LOOM_TILE_OF(loom_payload, values)[k];
  }
}

#endif
