// A reduction of a whole input as a step of a stretch (see stretch.cl). Its order is that of reduce_tile.cl.
#include <algorithms/reduce_tile.cl>

// A work-group has a team for each tile. A CPU's workers leave the values of their tiles in `values`.
LOOM_STEP_FUNCTION void loom_reduction_part(LOOM_PARAMETERS, LOOM_OUTPUT(out), global char* values,
                                            global const loom_phase* phase, long part, local void* memory) {
  const loom_context context = LOOM_CONTEXT;
  const loom_context* c = &context;
  const long count = phase->count;
#if LOOM_GROUP == 1
  const long tiles = (count + LOOM_TILE - 1) / LOOM_TILE;
  const long end = phase->gathers ? 0 : tiles * (part + 1) / phase->parts;
  for (long tile = tiles * part / phase->parts; tile < end; ++tile)
    ((global loom_value*)values)[tile] = loom_reduce_tile(c, loom_tile_of(0, 1, 0, count, tile));
  if (phase->parts == 1)
    loom_store(c, loom_join_many(c, (global const loom_value*)values, 1, tiles), LOOM_ARRAY(char, out), 0, 1);
#else
  const loom_value of_team = loom_reduce_tile(c, loom_tile_of(0, 1, 0, count, loom_team()), memory);
  // The result may take the place of an element, so all must have been read.
  barrier(CLK_GLOBAL_MEM_FENCE);
  const loom_value value = loom_join_teams(c, of_team, memory);
  if (get_local_id(0) == 0) loom_store(c, value, LOOM_ARRAY(char, out), 0, 1);
#endif
}

LOOM_INLINE void loom_take_part(LOOM_PART_PARAMETERS) { loom_reduction_part(LOOM_ARGUMENTS phase, part, memory); }
