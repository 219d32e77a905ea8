// What a GPU's work-group does with a tile of sort.cl. A squad of work-items takes LOOM_ROWS consecutive rows of keys,
// one key of each for every member, and ranks them row by row. The tile is then sorted by digit in local memory, so
// that the stores of each digit's keys coalesce.
//
// The includer defines a loom_pass, and these functions of it and a digit:
//   loom_fetch_digit  loads a base for the digit: its start in the output, or with LOOM_SCANS_FETCHED its count over
//   all
//                     tiles, which is then scanned here to give that start
//   loom_offer_count  is told the tile's count, as soon as that is known
//   loom_place_of     from the base, the count and the digit's start in the tile: where the tile's keys of it go
#include <gridloom/group.cl>

#define LOOM_TILE (LOOM_GROUP * LOOM_ROWS)

// A squad has a counter for each digit. Unless it is a warp, the count is in bits 21 to 31, and
// loom_rank_by_adding uses those below.
#if LOOM_WARPS && !LOOM_PREFERS_ADDING
#define LOOM_SQUAD 32
#define LOOM_COUNT_SHIFT 0
typedef ushort loom_counter;
#else
#define LOOM_SQUAD 16
#define LOOM_COUNT_SHIFT 21
typedef uint loom_counter;
#endif
#define LOOM_SQUADS (LOOM_GROUP / LOOM_SQUAD)
#define LOOM_MEMBER ((uint)get_local_id(0) % LOOM_SQUAD)
#define LOOM_OWN_SQUAD ((uint)get_local_id(0) / LOOM_SQUAD)

// The places in the tile of a work-item's keys: as it loads them, and as it stores them.
#define LOOM_MINE(row) (LOOM_OWN_SQUAD * LOOM_SQUAD * LOOM_ROWS + LOOM_MEMBER + (row)*LOOM_SQUAD)
#define LOOM_LEAVING(row) ((uint)get_local_id(0) + (row)*LOOM_GROUP)
#define LOOM_HAS(at) ((at) < length || length == LOOM_TILE)

// Runs a statement in which `length` is that of the tile. Whole tiles get code of their own, which needs no tests. PoCL
// cannot have barriers in two branches, so that is only where there are warps.
#define LOOM_WITH_LENGTH(actual, statement)  \
  if (LOOM_WARPS && (actual) == LOOM_TILE) { \
    const uint length = LOOM_TILE;           \
    statement;                               \
  } else {                                   \
    const uint length = actual;              \
    statement;                               \
  }

#define LOOM_OWN_DIGITS (LOOM_GROUP < LOOM_DIGITS ? LOOM_DIGITS / LOOM_GROUP : 1)
#define LOOM_OWN_DIGIT(k) ((uint)get_local_id(0) * LOOM_OWN_DIGITS + (k))
#define LOOM_EACH_OWN_DIGIT(k)  \
  LOOM_EACH(k, LOOM_OWN_DIGITS) \
    if (LOOM_OWN_DIGIT(k) < LOOM_DIGITS)

// For counting: neighbouring work-items use different copies of the counters, which lie in different banks.
#define LOOM_COUNTED_PASSES (LOOM_FORM == LOOM_ONESWEEP ? LOOM_PASSES : 1)
#define LOOM_COUNTERS (LOOM_COUNTED_PASSES * LOOM_DIGITS * LOOM_COPIES)

typedef struct {
  union {
    struct {
      loom_counter counters[LOOM_SQUADS][LOOM_DIGITS];  // Later, where a squad's keys of each digit start in the tile.
      ulong scan[LOOM_GROUP];
    } ranking;
    loom_key keys[LOOM_TILE];
#if LOOM_STAGES_VALUES
    loom_payload values[LOOM_TILE];
#endif
#if LOOM_FORM == LOOM_ONESWEEP
    uint counters[LOOM_COUNTERS];
#endif
  } room;
  loom_place shifts[LOOM_DIGITS];  // Output index minus tile index, for each digit.
} loom_scratch;

LOOM_INLINE void loom_clear_counters(local uint* counters) {
  for (uint k = get_local_id(0); k < LOOM_COUNTERS; k += LOOM_GROUP) counters[k] = 0;
}

// Counts the digits from `shift` on.
LOOM_INLINE void loom_count_tile(global const loom_key* keys, uint length, int shift, local uint* counters) {
  loom_key mine[LOOM_ROWS];
  counters += loom_lane() % LOOM_COPIES;
  LOOM_EACH(row, LOOM_ROWS) {
    if (LOOM_HAS(LOOM_LEAVING(row))) mine[row] = (keys + (uint)get_local_id(0))[row * LOOM_GROUP];
  }
  LOOM_EACH(row, LOOM_ROWS) {
    if (!LOOM_HAS(LOOM_LEAVING(row))) continue;
    LOOM_EACH(pass, LOOM_COUNTED_PASSES)
      atomic_inc(counters + (pass * LOOM_DIGITS + loom_digit(mine[row], shift + 8 * pass)) * LOOM_COPIES);
  }
}

LOOM_INLINE uint loom_sum_of_copies(local const uint* counters, uint number) {
  uint total = 0;
  // The XOR staggers the reads, to avoid bank conflicts. A rotation would too, but Oclgrind miscomputes a 3-bit one.
  LOOM_EACH(k, LOOM_COPIES) total += counters[(number * LOOM_COPIES + number * LOOM_COPIES / 32 % LOOM_COPIES) ^ k];
  return total;
}

// These two give the number of the squad's earlier keys that have a digit, and count the row.
#if LOOM_BALLOTS
LOOM_INLINE uint loom_rank_by_matching(uint digit, local loom_counter* counter) {
  const uint first = get_local_id(0) & (loom_shuffle_width() - 1) & -LOOM_SQUAD;
  const uint peers = loom_match_byte(digit) >> first & ~0u >> (32 - LOOM_SQUAD);
  const uint rank = (*counter >> LOOM_COUNT_SHIFT) + popcount(peers & ((1u << LOOM_MEMBER) - 1));
  loom_sub_group_barrier();
  if (peers >> LOOM_MEMBER == 1) *counter = (rank + 1) << LOOM_COUNT_SHIFT;
  loom_sub_group_barrier();
  return rank;
}
#endif

#if LOOM_COUNT_SHIFT != 0
// Each member adds a bit of its own along with its count, so the counter's growth is a mask of those with that digit.
// The field below the count has room for the sum of 32 such masks.
LOOM_INLINE uint loom_rank_by_adding(uint digit, local loom_counter* counter) {
  const uint before = *counter, own = 1u << LOOM_MEMBER;
  loom_team_barrier();
  atomic_add(counter, own + (1u << LOOM_COUNT_SHIFT));
  loom_team_barrier();
  return (before >> LOOM_COUNT_SHIFT) + popcount((*counter - before) & (own - 1));
}
#endif

// Unrolling keeps the keys in registers, but repeats the barriers.
#if LOOM_EMULATES_BARRIERS
#define LOOM_EACH_ROW_IN_TURN(row) _Pragma("nounroll") for (int row = 0; row < LOOM_ROWS; ++row)
#else
#define LOOM_EACH_ROW_IN_TURN(row) LOOM_EACH(row, LOOM_ROWS)
#endif

// Gives each key its rank within the squad, in the low 16 bits, and its digit above them. Missing keys count as the
// largest digit, so that they sort to the end.
LOOM_INLINE void loom_rank_keys(const loom_key* mine, uint length, int shift, local loom_counter* counters,
                                uint* ranks) {
#define LOOM_RANK_ROWS(rank)                                                                      \
  LOOM_EACH_ROW_IN_TURN(row) {                                                                    \
    const uint digit = LOOM_HAS(LOOM_MINE(row)) ? loom_digit(mine[row], shift) : LOOM_DIGITS - 1; \
    ranks[row] = digit << 16 | rank(digit, counters + digit);                                     \
  }
  for (uint k = LOOM_MEMBER; k < LOOM_DIGITS; k += LOOM_SQUAD) counters[k] = 0;
  loom_team_barrier();
  // Compilers for CPUs are unreliable with barriers in two branches, so there the width must be known beforehand.
#if LOOM_BALLOTS && !LOOM_PREFERS_ADDING && (LOOM_WARPS || !LOOM_EMULATES_BARRIERS || defined(LOOM_SUB_GROUP_SIZE))
  if (loom_shuffle_width() >= LOOM_SQUAD) {
    LOOM_RANK_ROWS(loom_rank_by_matching)
    return;
  }
#endif
#if LOOM_COUNT_SHIFT != 0
  LOOM_RANK_ROWS(loom_rank_by_adding)
#endif
}

// Moves a tile's keys and values to their places. It may work in place unless values are too large to stage.
LOOM_INLINE void loom_move_tile(const loom_pass* pass, loom_side from, uint length, int shift, loom_side to,
                                local loom_scratch* scratch) {
  loom_key mine[LOOM_ROWS];
  loom_place fetched[LOOM_OWN_DIGITS];
  uint ranks[LOOM_ROWS], counts[LOOM_OWN_DIGITS], starts[LOOM_OWN_DIGITS];
  from = loom_from(from, LOOM_MINE(0));
  LOOM_EACH(row, LOOM_ROWS) {
    if (LOOM_HAS(LOOM_MINE(row))) mine[row] = from.keys[row * LOOM_SQUAD];
  }
  LOOM_EACH_OWN_DIGIT(k) fetched[k] = loom_fetch_digit(pass, LOOM_OWN_DIGIT(k));
  loom_rank_keys(mine, length, shift, scratch->room.ranking.counters[LOOM_OWN_SQUAD], ranks);
  barrier(CLK_LOCAL_MEM_FENCE);

  // Scan the counters. One scan serves both: the tile's counts in the low 32 bits, and the fetched ones above.
#define LOOM_COUNTER(squad, k) scratch->room.ranking.counters[squad][LOOM_OWN_DIGIT(k)]
#define LOOM_OWN_SUM(k) upsample(LOOM_SCANS_FETCHED ? (uint)fetched[k] : 0u, counts[k])
  ulong sum = 0;
  LOOM_EACH_OWN_DIGIT(k) {
    counts[k] = 0;
    LOOM_EACH(squad, LOOM_SQUADS) counts[k] += LOOM_COUNTER(squad, k) >> LOOM_COUNT_SHIFT;
    loom_offer_count(pass, LOOM_OWN_DIGIT(k), counts[k]);
    sum += LOOM_OWN_SUM(k);
  }
  sum = loom_group_inclusive_scan_add_ulong(sum, scratch->room.ranking.scan) - sum;
  LOOM_EACH_OWN_DIGIT(k) {
    const ulong before = sum;
    sum += LOOM_OWN_SUM(k);
    if (LOOM_SCANS_FETCHED) fetched[k] = before >> 32;
    uint start = starts[k] = (uint)before;
    LOOM_EACH(squad, LOOM_SQUADS) {
      const uint count = LOOM_COUNTER(squad, k) >> LOOM_COUNT_SHIFT;
      LOOM_COUNTER(squad, k) = start;
      start += count;
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  LOOM_EACH(row, LOOM_ROWS) ranks[row] += scratch->room.ranking.counters[LOOM_OWN_SQUAD][ranks[row] >> 16];
  barrier(CLK_LOCAL_MEM_FENCE);

  LOOM_EACH(row, LOOM_ROWS) {
    if (LOOM_HAS(LOOM_MINE(row))) scratch->room.keys[ranks[row] & 0xffff] = mine[row];
  }
#if LOOM_STAGES_VALUES
  loom_payload values[LOOM_ROWS];
  LOOM_EACH(row, LOOM_ROWS) {
    if (LOOM_HAS(LOOM_MINE(row))) values[row] = from.values[row * LOOM_SQUAD];
  }
#endif
  LOOM_EACH_OWN_DIGIT(k) {
    scratch->shifts[LOOM_OWN_DIGIT(k)] =
        loom_place_of(pass, LOOM_OWN_DIGIT(k), fetched[k], counts[k], starts[k]) - starts[k];
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

  uint digits[(LOOM_ROWS + 3) / 4] = {0};  // Of the keys that leave, a byte for each.
  LOOM_EACH(row, LOOM_ROWS) {
    if (!LOOM_HAS(LOOM_LEAVING(row))) continue;
    const loom_key key = scratch->room.keys[LOOM_LEAVING(row)];
    const uint digit = loom_digit(key, shift);
    digits[row / 4] |= digit << row % 4 * 8;
    to.keys[scratch->shifts[digit] + LOOM_LEAVING(row)] = key;
  }
#if LOOM_STAGES_VALUES
  barrier(CLK_LOCAL_MEM_FENCE);
  LOOM_EACH(row, LOOM_ROWS) {
    if (LOOM_HAS(LOOM_MINE(row))) scratch->room.values[ranks[row] & 0xffff] = values[row];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  LOOM_EACH(row, LOOM_ROWS) {
    if (!LOOM_HAS(LOOM_LEAVING(row))) continue;
    to.values[scratch->shifts[digits[row / 4] >> row % 4 * 8 & 0xff] + LOOM_LEAVING(row)] =
        scratch->room.values[LOOM_LEAVING(row)];
  }
#elif LOOM_WORDS != 0
  LOOM_EACH(row, LOOM_ROWS) {
    if (LOOM_HAS(LOOM_MINE(row)))
      to.values[scratch->shifts[ranks[row] >> 16] + (ranks[row] & 0xffff)] = from.values[row * LOOM_SQUAD];
  }
#endif
}

// The last of `count` digits from `digit` on that starts at `place` or before it.
LOOM_INLINE uint loom_digit_at(local const loom_place* starts, uint digit, uint count, loom_place place) {
  for (; count > 1; count -= count / 2) digit += starts[digit + count / 2] <= place ? count / 2 : 0;
  return digit;
}

// For LOOM_REWRITES: fills a tile that starts at `first`, given where each digit starts in the output.
LOOM_INLINE void loom_rewrite_tile(global loom_key* keys, loom_place first, uint length,
                                   local const loom_place* starts) {
  const uint low = loom_digit_at(starts, 0, LOOM_DIGITS, first);
  const uint count = loom_digit_at(starts, 0, LOOM_DIGITS, first + length - 1) + 1 - low;
#pragma unroll 4
  for (uint k = get_local_id(0); k < length; k += LOOM_GROUP)
    (keys + first)[k] = LOOM_BYTE_OF(loom_digit_at(starts, low, count, first + k));
}
