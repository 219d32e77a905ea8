// A radix sort, with a pass for each byte of the keys. Keys are handled as bits, so a device needs no double to sort
// doubles. LOOM_FORM says how the tiles of a pass learn where their keys go:
#define LOOM_COUNTED 0   // From launches before it, which count each tile's digits and scan the counts.
#define LOOM_ONE_TILE 1  // There is only one, and a single launch makes all passes.
#define LOOM_ONESWEEP 2  // From each other (sort_sweep.cl).
#include <algorithms/team.cl>
#include <algorithms/words.cl>

#define LOOM_DIGITS 256
#define LOOM_PASSES (int)sizeof(loom_key)

typedef LOOM_KEY loom_key;
typedef LOOM_PLACE loom_place;
typedef loom_element loom_payload;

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

// Lone bytes need not be moved: each is written as often as it was counted.
#define LOOM_REWRITES (LOOM_KEY_BYTES == 1 && LOOM_WORDS == 0)
#define LOOM_BYTE_OF(digit) (loom_key)((digit) ^ loom_digit(0, 0))

// Passes go from one side to the other, and back.
typedef struct {
  global loom_key* keys;
  global loom_payload* values;
} loom_side;
#define LOOM_SIDES LOOM_OUTPUT(keys), LOOM_OUTPUT(values), LOOM_OUTPUT(sorted), LOOM_OUTPUT(moved)
#define LOOM_SIDE(is_second)                                                            \
  ((loom_side){(is_second) ? LOOM_ARRAY(loom_key, sorted) : LOOM_ARRAY(loom_key, keys), \
               (is_second) ? LOOM_ARRAY(loom_payload, moved) : LOOM_ARRAY(loom_payload, values)})

LOOM_INLINE loom_side loom_from(loom_side side, long first) {
  const loom_side later = {side.keys + first, side.values + first};
  return later;
}

// For LOOM_COUNTED. A tile has `run` keys, and a pass takes the byte at `shift`. `counts` is [digit][tile]:
// loom_count_digits fills it, and once it is scanned, it says where loom_move_keys puts each tile's keys.
#define LOOM_COUNT_PARAMETERS LOOM_INPUT(keys), long count, long run, int shift, LOOM_OUTPUT(counts)
#define LOOM_MOVE_PARAMETERS                                                                                      \
  LOOM_INPUT(keys), LOOM_INPUT(values), LOOM_OUTPUT(sorted), LOOM_OUTPUT(moved), long count, long run, int shift, \
      LOOM_INPUT(counts)
#define LOOM_COUNT_AT(digit, tile) LOOM_ARRAY(loom_place, counts)[(digit) * (long)get_num_groups(0) + (tile)]
#define LOOM_COUNT_OF(digit) LOOM_COUNT_AT(digit, get_group_id(0))
#define LOOM_TILE_START (long)(get_group_id(0) * run)
#define LOOM_TILE_LENGTH (uint) min(run, count - LOOM_TILE_START)

#if LOOM_GROUP == 1
#include <algorithms/sort_serial.cl>
#elif LOOM_FORM == LOOM_ONESWEEP
#include <algorithms/sort_sweep.cl>
#else
#include <algorithms/sort_team.cl>
#endif
