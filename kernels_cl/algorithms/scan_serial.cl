// A CPU's part of scan_tree.cl: a work-item takes a tile of `run` elements. The includer has defined
// loom_total_of_tile, which only a selection ever asks for a partial tile. The last kernel goes through LOOM_EACH_TILE.

// A work-item's present tile.
typedef struct {
  long start, end;
  loom_prefix prefix;
} loom_turn;

#if LOOM_SINGLE_PASS

// Each thread draws tiles in order, small enough to be still in its cache when it reads them the second time. It waits
// only for tiles that running threads have drawn. `tickets` is 0 between launches.
LOOM_INLINE bool loom_next_tile(const loom_context* c, long run, loom_state state, global uint* tickets,
                                loom_turn* turn) {
  const long count = c->space.count[0], tiles = (count + run - 1) / run;
  const uint tile = tiles > 1 ? loom_arrive(tickets) : turn->end != 0;
  if (tiles > 1 && tile + 1 == tiles + get_num_groups(0)) *tickets = 0;
  if (tile >= tiles) return false;
  turn->start = tile * run;
  turn->end = min(turn->start + run, count);
  if (tile + 1 < tiles) {
    loom_value subtree = loom_total_of_tile(c, turn->start, turn->end);
    for (uint d = 1; (tile & d) != 0; d *= 2) subtree = loom_join(c, loom_await(state, tile - d), subtree);
    loom_publish(state, tile, subtree);
  }
  turn->prefix = loom_first_prefix(c);
  for (int bit = 31 - (int)clz(tile); bit >= 0; --bit) {
    if ((tile >> bit & 1) != 0)
      turn->prefix = loom_extend(c, turn->prefix, loom_await(state, LOOM_ENTRY_BEFORE(tile, bit)));
  }
  return true;
}

#else

LOOM_KERNEL void loom_totals(LOOM_PASS_PARAMETERS) {
  const loom_context context = LOOM_CONTEXT;
  const long start = get_group_id(0) * run;
  LOOM_ARRAY(loom_value, state)
  [get_group_id(0)] = loom_total_of_tile(&context, start, min(start + run, space.count[0]));
}

LOOM_INLINE bool loom_next_tile(const loom_context* c, long run, loom_state state, global uint* tickets,
                                loom_turn* turn) {
  if (turn->end != 0) return false;
  turn->start = get_group_id(0) * run;
  turn->end = min(turn->start + run, c->space.count[0]);
  turn->prefix = loom_before_tile(c, state.totals, get_group_id(0));
  return true;
}

#endif

#define LOOM_EACH_TILE(c, turn) \
  for (loom_turn turn = {0}; loom_next_tile(c, run, LOOM_STATE, LOOM_ARRAY(uint, tickets), &turn);)
