// sort.cl on a GPU's schedule. A team takes LOOM_ROWS consecutive rows of 32 keys, and ranks them row by row. The tile
// is then sorted by digit in local memory, so that the stores of each digit's keys coalesce.
#include <gridloom/group.cl>

#define LOOM_TILE (LOOM_GROUP * LOOM_ROWS)

// Beyond the tile's `length`, keys are left unset.
LOOM_INLINE uint loom_first_key(void) { return loom_team() * LOOM_TEAM * LOOM_ROWS + loom_lane(); }
LOOM_INLINE void loom_load_keys(global const loom_key* keys, uint length, loom_key* mine) {
  keys += loom_first_key();
  LOOM_EACH(row, LOOM_ROWS) {
    if (loom_first_key() + row * LOOM_TEAM < length || length == LOOM_TILE) mine[row] = keys[row * LOOM_TEAM];
  }
}

// Neighbouring work-items count in different copies, which lie in different banks.
#define LOOM_COPIES (LOOM_TEAMS < 8 ? LOOM_TEAMS : 8)

LOOM_INLINE void loom_count_tile(global const loom_key* keys, uint length, int shift, local uint* counters) {
  loom_key mine[LOOM_ROWS];
  loom_load_keys(keys, length, mine);
  LOOM_EACH(row, LOOM_ROWS) {
    if (loom_first_key() + row * LOOM_TEAM < length || length == LOOM_TILE)
      atomic_inc(counters + loom_digit(mine[row], shift) * LOOM_COPIES + loom_lane() % LOOM_COPIES);
  }
}

LOOM_KERNEL void loom_count_digits(LOOM_COUNT_PARAMETERS) {
  local uint counters[LOOM_DIGITS * LOOM_COPIES];
  const uint id = get_local_id(0), length = LOOM_TILE_LENGTH;
  for (uint k = id; k < LOOM_DIGITS * LOOM_COPIES; k += LOOM_GROUP) counters[k] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (length == LOOM_TILE) {
    loom_count_tile(LOOM_TILE_OF(loom_key, keys), LOOM_TILE, shift, counters);
  } else {
    loom_count_tile(LOOM_TILE_OF(loom_key, keys), length, shift, counters);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint digit = id; digit < LOOM_DIGITS; digit += LOOM_GROUP) {
    uint total = 0;
    // The XOR staggers the reads, to avoid bank conflicts. A rotation would too, but Oclgrind miscomputes a 3-bit one.
    LOOM_EACH(k, LOOM_COPIES) total += counters[(digit * LOOM_COPIES + digit / 4 % LOOM_COPIES) ^ k];
    LOOM_COUNT_OF(digit) = total;
  }
}

typedef struct {
  union {
    loom_key keys[LOOM_TILE];
    loom_payload values[LOOM_STAGES_VALUES ? LOOM_TILE : 1];
  } staged;
  ushort counters[LOOM_TEAMS][LOOM_DIGITS];  // Each team's count of each digit; later, its start in the tile.
  loom_place shifts[LOOM_DIGITS];            // Output index minus tile index, for each digit.
  uint scan[LOOM_GROUP];
  uchar digits[LOOM_PTX ? 1 : LOOM_GROUP];
} loom_scratch;

// A mask of the team's work-items that have the same digit, like CUDA's match_any. The caller must put a team barrier
// between calls.
LOOM_INLINE uint loom_peers(uint digit, local loom_scratch* scratch) {
  uint peers = ~0u;
#if LOOM_PTX
  LOOM_EACH(bit, 8) {
    uint same;
    asm volatile(
        "{ .reg .pred p; and.b32 %0, %1, %2; setp.ne.u32 p, %0, 0; vote.sync.ballot.b32 %0, p, 0xffffffff;"
        " @!p not.b32 %0, %0; }"
        : "=r"(same)
        : "r"(digit), "r"(1 << bit));
    peers &= same;
  }
#else
  scratch->digits[get_local_id(0)] = digit;
  loom_team_barrier();
  for (uint lane = 0; lane < LOOM_TEAM; ++lane)
    peers ^= (uint)(scratch->digits[loom_team() * LOOM_TEAM + lane] != digit) << lane;
#endif
  return peers;
}

// How many of the team's earlier keys have this digit.
LOOM_INLINE uint loom_rank_in_team(uint digit, local loom_scratch* scratch) {
  local ushort* counter = &scratch->counters[loom_team()][digit];
  const uint peers = loom_peers(digit, scratch), rank = *counter + popcount(peers & loom_earlier_lanes());
  loom_team_barrier();
  if (peers >> loom_lane() == 1) *counter = rank + 1;
  loom_team_barrier();
  return rank;
}

#define LOOM_OWN_DIGITS (LOOM_GROUP < LOOM_DIGITS ? LOOM_DIGITS / LOOM_GROUP : 1)
#define LOOM_OWN_DIGIT(k) ((uint)get_local_id(0) * LOOM_OWN_DIGITS + (k))
#define LOOM_EACH_OWN_DIGIT(k)  \
  LOOM_EACH(k, LOOM_OWN_DIGITS) \
    if (LOOM_OWN_DIGIT(k) < LOOM_DIGITS)

// Scans the counters, turning them into start indices in the tile. `places` are where this work-item's digits start in
// the output.
LOOM_INLINE void loom_lay_out(const loom_place* places, local loom_scratch* scratch) {
  uint total = 0;
  LOOM_EACH_OWN_DIGIT(k) {
    LOOM_EACH(team, LOOM_TEAMS) total += scratch->counters[team][LOOM_OWN_DIGIT(k)];
  }
  uint start = loom_group_inclusive_scan_add_uint(total, scratch->scan) - total;
  LOOM_EACH_OWN_DIGIT(k) {
    scratch->shifts[LOOM_OWN_DIGIT(k)] = places[k] - start;
    LOOM_EACH(team, LOOM_TEAMS) {
      const uint count = scratch->counters[team][LOOM_OWN_DIGIT(k)];
      scratch->counters[team][LOOM_OWN_DIGIT(k)] = start;
      start += count;
    }
  }
}

// PoCL cannot have barriers in two branches, so only NVIDIA gets a version for whole tiles.
LOOM_INLINE void loom_move_tile(global const loom_key* keys, uint length, int shift, const loom_place* places,
                                global loom_key* sorted, global const loom_payload* values, global loom_payload* moved,
                                local loom_scratch* scratch) {
#define LOOM_HAS(at) ((at) < length || length == LOOM_TILE)
#define LOOM_MINE(row) (loom_first_key() + (row)*LOOM_TEAM)
#define LOOM_LEAVING(row) ((uint)get_local_id(0) + (row)*LOOM_GROUP)
  loom_key mine[LOOM_ROWS];
  uint ranks[LOOM_ROWS];  // The rank in the low 16 bits, and the digit above them.
  loom_load_keys(keys, length, mine);
  for (uint k = loom_lane(); k < LOOM_DIGITS; k += LOOM_TEAM) scratch->counters[loom_team()][k] = 0;
  loom_team_barrier();
  // In a partial tile, missing keys count as the largest digit, so that they sort to the end.
#if LOOM_PTX
#pragma unroll
#endif
  for (int row = 0; row < LOOM_ROWS; ++row) {
    const uint digit = LOOM_HAS(LOOM_MINE(row)) ? loom_digit(mine[row], shift) : LOOM_DIGITS - 1;
    ranks[row] = digit << 16 | loom_rank_in_team(digit, scratch);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  loom_lay_out(places, scratch);
  barrier(CLK_LOCAL_MEM_FENCE);
  LOOM_EACH(row, LOOM_ROWS) {
    const uint digit = ranks[row] >> 16;
    ranks[row] = (ranks[row] & 0xffff) + scratch->counters[loom_team()][digit];
    if (LOOM_HAS(LOOM_MINE(row))) {
      scratch->staged.keys[ranks[row]] = mine[row];
#if LOOM_WORDS != 0 && !LOOM_STAGES_VALUES
      moved[scratch->shifts[digit] + ranks[row]] = values[LOOM_MINE(row)];
#endif
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  loom_place targets[LOOM_ROWS];
  LOOM_EACH(row, LOOM_ROWS) {
    if (!LOOM_HAS(LOOM_LEAVING(row))) continue;
    const loom_key key = scratch->staged.keys[LOOM_LEAVING(row)];
    targets[row] = scratch->shifts[loom_digit(key, shift)] + LOOM_LEAVING(row);
    sorted[targets[row]] = key;
  }
#if LOOM_STAGES_VALUES
  barrier(CLK_LOCAL_MEM_FENCE);
  LOOM_EACH(row, LOOM_ROWS) {
    if (LOOM_HAS(LOOM_MINE(row))) scratch->staged.values[ranks[row]] = values[LOOM_MINE(row)];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  LOOM_EACH(row, LOOM_ROWS) {
    if (LOOM_HAS(LOOM_LEAVING(row))) moved[targets[row]] = scratch->staged.values[LOOM_LEAVING(row)];
  }
#endif
}

LOOM_KERNEL void loom_move_keys(LOOM_MOVE_PARAMETERS) {
  local loom_scratch scratch;
  loom_place places[LOOM_OWN_DIGITS];
  LOOM_EACH_OWN_DIGIT(k) places[k] = LOOM_COUNT_OF(LOOM_OWN_DIGIT(k));
#define LOOM_MOVE_TILE(length)                                                                      \
  loom_move_tile(LOOM_TILE_OF(loom_key, keys), length, shift, places, LOOM_ARRAY(loom_key, sorted), \
                 LOOM_TILE_OF(loom_payload, values), LOOM_ARRAY(loom_payload, moved), &scratch)
  if (LOOM_PTX && LOOM_TILE_LENGTH == LOOM_TILE) {
    LOOM_MOVE_TILE(LOOM_TILE);
  } else {
    LOOM_MOVE_TILE(LOOM_TILE_LENGTH);
  }
}
