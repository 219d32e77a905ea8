// A reduction of a whole input as a step of a stretch (see stretch.cl). Its order is that of reduce_tile.cl.
#include <algorithms/reduce_tile.cl>

#if LOOM_GROUP > 1
// A part is a few tiles. A team would take long to load one, so the whole group does that, into local memory. Then each
// team reduces a tile from there. Only its first work-item gets the value.
LOOM_INLINE loom_value loom_reduce_staged(const loom_context* c, long first, int count, local loom_element* staged,
                                          local loom_scratch* scratch) {
  const loom_tile all = {first, 1, first, count};
#pragma unroll 2
  for (int at = get_local_id(0); at < count; at += LOOM_GROUP) staged[at] = loom_dense_element(c, all, at);
  barrier(CLK_LOCAL_MEM_FENCE);
  const loom_tile tile = loom_tile_of(first, 1, first, count, loom_team());
  if (LOOM_WARPS && tile.count == 0) return loom_identity(c);
  const loom_element pivot = loom_pivot_of(c, tile);
  loom_part lanes[4];
  LOOM_EACH(k, 4) {
    lanes[k] = loom_no_part(c);
    LOOM_EACH(row, LOOM_ROWS) {
      const int position = LOOM_POSITION(4 * loom_lane() + k, row);
      if (position < tile.count)
        lanes[k] = loom_add(c, lanes[k], staged[loom_team() * LOOM_TILE + position], pivot, position);
    }
  }
  return loom_close_tile(c, loom_team_parts(c, LOOM_JOIN_FOUR(lanes), LOOM_TEAM, scratch), pivot, tile);
}
#endif

// Where there are several parts, they leave values in `values`: on a GPU one each, and on a CPU one for each tile.
LOOM_STEP_FUNCTION void loom_reduction_part(LOOM_PARAMETERS, LOOM_OUTPUT(out), global char* values,
                                            global const loom_phase* phase, long part, local void* memory,
                                            const loom_gate* gate) {
  const loom_context context = LOOM_CONTEXT;
  const loom_context* c = &context;
  const long count = phase->count, run = phase->space.run, parts = phase->parts, gathers = phase->gathers;
  if (!loom_pass_gate(gate)) return;
#if LOOM_GROUP == 1
  const long tiles = (count + LOOM_TILE - 1) / LOOM_TILE;
  const long end = gathers ? 0 : tiles * (part + 1) / parts;
  for (long tile = tiles * part / parts; tile < end; ++tile)
    ((global loom_value*)values)[tile] = loom_reduce_tile(c, loom_tile_of(0, 1, 0, count, tile));
  if (parts == 1)
    loom_store(c, loom_join_many(c, (global const loom_value*)values, 1, tiles), LOOM_ARRAY(char, out), 0, 1);
#else
  const long first = part * run, id = get_local_id(0);
  local loom_scratch* scratch = (local loom_scratch*)((local loom_element*)memory + run);
  loom_value value = loom_identity(c);
  if (gathers) {
    if (id * run < count) value = ((global const loom_value*)values)[id];
    value = loom_team_values(c, value, LOOM_TEAM, scratch);
  } else {
    value = loom_reduce_staged(c, first, min(run, count - first), memory, scratch);
  }
  // The result may take the place of an element, so all must have been read.
  barrier(CLK_GLOBAL_MEM_FENCE);
  value = loom_join_teams(c, value, scratch);
  if (id == 0) loom_store(c, value, parts == 1 ? LOOM_ARRAY(char, out) : values, part, parts == 1);
#endif
}

LOOM_INLINE void loom_take_part(LOOM_PART_PARAMETERS) { loom_reduction_part(LOOM_ARGUMENTS phase, part, memory, gate); }
