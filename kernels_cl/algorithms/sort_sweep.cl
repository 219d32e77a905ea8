// sort.cl as Adinets and Merrill's Onesweep: the digits of all passes are counted at once, and in each pass a tile
// looks back at the counts of the tiles before it. A pass in which all keys have the same digit is left out.
//
// The work is a list of stages. In the first, `counting` work-groups count. Each later one is a turn, which has a
// work-group for every tile, and makes the next pass that is not left out. One launch can hold all stages, since
// work-groups start in order, and each waits until the stage before its own has ended.
#include <algorithms/signals.cl>

// What the groups share. The first clears it.
typedef struct {
  uint totals[LOOM_PASSES][LOOM_DIGITS];
  uint arrivals;  // Groups that have finished.
  uint uniform;   // A bit for each pass in which all keys have the same digit.
  uint unused[30];
  uint statuses[];  // [tile][digit]
} loom_board;

// A status has a count in its low 30 bits. The top two say whether that is of the tile alone (a partial count), or of
// all tiles up to it (an inclusive one). Each turn takes the next two values modulo 4, so it can tell its own statuses
// from the inclusive ones that the turn before left, and from the zeros at the start.
#define LOOM_COUNT_BITS 30
#define LOOM_OF_TILE(pass) ((2 * (pass)->turn + 1) << LOOM_COUNT_BITS)
#define LOOM_UP_TO_TILE(pass) ((2 * (pass)->turn + 2) << LOOM_COUNT_BITS)
#define LOOM_LOOKS_AT_ONCE 4

typedef struct {
  global const uint* totals;
  global uint* statuses;  // Null if the group has no tile.
  uint tile;
  uint turn;  // How many passes have been made.
} loom_pass;
#define LOOM_SCANS_FETCHED 1

LOOM_INLINE uint loom_fetch_digit(const loom_pass* pass, uint digit) { return pass->totals[digit]; }

LOOM_INLINE void loom_offer_count(const loom_pass* pass, uint digit, uint count) {
  if (LOOM_WARPS || pass->statuses != 0)
    loom_poke_word(pass->statuses + pass->tile * LOOM_DIGITS + digit, LOOM_OF_TILE(pass) | count);
}

LOOM_INLINE uint loom_place_of(const loom_pass* pass, uint digit, uint base, uint count, uint start) {
  if (!LOOM_WARPS && pass->statuses == 0) return 0;
  global uint* statuses = pass->statuses + digit;
  uint before = 0;
  for (int left = pass->tile; left > 0;) {
    uint seen[LOOM_LOOKS_AT_ONCE];
    LOOM_EACH(k, LOOM_LOOKS_AT_ONCE) seen[k] = loom_peek_word(statuses + max(left - 1 - k, 0) * LOOM_DIGITS);
    LOOM_EACH(k, LOOM_LOOKS_AT_ONCE) {
      const uint counted = seen[k] % (1u << LOOM_COUNT_BITS), kind = seen[k] - counted;
      if (left <= 0 || (kind != LOOM_OF_TILE(pass) && kind != LOOM_UP_TO_TILE(pass))) break;
      before += counted;
      left = kind == LOOM_OF_TILE(pass) ? left - 1 : 0;
    }
  }
  loom_poke_word(statuses + pass->tile * LOOM_DIGITS, LOOM_UP_TO_TILE(pass) | (before + count));
  return base + before;
}

#include <algorithms/sort_tile.cl>

// PoCL miscompiles barriers in branches. So where there are no warps, a group goes through the barriers of both kinds
// of stage, and `is_active` says whether it has work there.

// The news in the launch's cell is the number of stages that have ended.
LOOM_INLINE void loom_count_all(bool is_active, global const loom_key* keys, uint count, uint counting,
                                global loom_board* board, global ulong* cell, uint tag, local uint* own) {
  if (LOOM_WARPS && !is_active) return;
  const uint id = get_local_id(0);
  const bool clears = is_active && get_group_id(0) == 0;
  loom_clear_counters(own);
  for (uint k = id; clears && k < sizeof(loom_board) / 4; k += LOOM_GROUP) ((global uint*)board)[k] = 0;
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  if (clears && id == 0) loom_announce(cell, tag, 0);
  for (uint tile = get_group_id(0); is_active && tile * LOOM_TILE < count; tile += counting) {
    for (uint k = id; !LOOM_REWRITES && k < LOOM_DIGITS; k += LOOM_GROUP) board->statuses[tile * LOOM_DIGITS + k] = 0;
    LOOM_WITH_LENGTH(min(count - tile * LOOM_TILE, (uint)LOOM_TILE),
                     loom_count_tile(keys + tile * LOOM_TILE, length, 0, own))
  }
  if (is_active && id == 0) loom_await_news(cell, tag, 0);
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  uint uniform = 0;
  LOOM_EACH(pass, LOOM_PASSES) {
    LOOM_EACH_OWN_DIGIT(k) {
      const uint more = loom_sum_of_copies(own, pass * LOOM_DIGITS + LOOM_OWN_DIGIT(k));
      if (more != 0 && atomic_add(&board->totals[pass][LOOM_OWN_DIGIT(k)], more) + more == count) uniform |= 1 << pass;
    }
  }
  if (uniform != 0) atomic_or(&board->uniform, uniform);
}

// The pass to make in a turn, or LOOM_PASSES for none. They are left out in pairs, so that the keys end on the same
// side.
LOOM_INLINE uint loom_pass_of(uint turn, uint uniform) {
  if (popcount(uniform) % 2 != 0) uniform &= uniform - 1;
  uint left = ~uniform;
  for (; turn != 0; --turn) left &= left - 1;
  return min(popcount(~left & (left - 1)), (uint)LOOM_PASSES);
}

LOOM_INLINE void loom_take_tile(bool is_active, loom_side first, loom_side second, uint count, uint turn, uint tile,
                                global loom_board* board, local loom_scratch* scratch) {
  const uint number = !is_active ? LOOM_PASSES : LOOM_REWRITES ? 0 : loom_pass_of(turn, board->uniform);
  is_active = number != LOOM_PASSES;
  if (LOOM_WARPS && !is_active) return;
  const uint start = tile * LOOM_TILE, actual = is_active ? min(count - start, (uint)LOOM_TILE) : 0;
#if LOOM_REWRITES
  uint sum = 0;
  LOOM_EACH_OWN_DIGIT(k) sum += board->totals[0][LOOM_OWN_DIGIT(k)];
  sum = loom_group_inclusive_scan_add_ulong(sum, scratch->room.ranking.scan) - sum;
  LOOM_EACH_OWN_DIGIT(k) {
    scratch->shifts[LOOM_OWN_DIGIT(k)] = sum;
    sum += board->totals[0][LOOM_OWN_DIGIT(k)];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  loom_rewrite_tile(second.keys, start, actual, scratch->shifts);
#else
  const loom_pass pass = {board->totals[number % LOOM_PASSES], is_active ? board->statuses : 0, tile, turn};
  const loom_side from = loom_from(turn % 2 == 0 ? first : second, start), to = turn % 2 == 0 ? second : first;
  LOOM_WITH_LENGTH(actual, loom_move_tile(&pass, from, length, 8 * number, to, scratch))
#endif
}

// A large sort has a launch for each stage, whose groups then need not wait or report. `only_stage` is that, or else
// -1.
LOOM_KERNEL void loom_sort(LOOM_SIDES, uint count, uint counting, int only_stage, LOOM_OUTPUT(board), LOOM_OUTPUT(cell),
                           uint tag) {
  local loom_scratch scratch;
  global loom_board* board = LOOM_ARRAY(loom_board, board);
  global ulong* cell = LOOM_ARRAY(ulong, cell);
  const uint tiles = (count + LOOM_TILE - 1) / LOOM_TILE, group = get_group_id(0);
  const bool is_first = get_local_id(0) == 0, has_all = only_stage < 0;
  const uint stage = !has_all ? only_stage : group < counting ? 0 : (group - counting) / tiles + 1;
  if (has_all && is_first && stage != 0) loom_await_news(cell, tag, stage);
  barrier(CLK_GLOBAL_MEM_FENCE);
  loom_count_all(stage == 0, LOOM_SIDE(0).keys, count, counting, board, cell, tag, scratch.room.counters);
  if (!LOOM_WARPS) barrier(CLK_LOCAL_MEM_FENCE);
  const uint tile = stage == 0 ? 0 : has_all ? group - counting - (stage - 1) * tiles : group;
  loom_take_tile(stage != 0, LOOM_SIDE(0), LOOM_SIDE(1), count, stage - 1, tile, board, &scratch);
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (has_all && is_first && stage < LOOM_PASSES && loom_arrive(&board->arrivals) + 1 == counting + stage * tiles)
    loom_announce(cell, tag, stage + 1);
}
