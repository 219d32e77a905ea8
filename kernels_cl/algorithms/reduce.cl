// The reduction of a whole input. Each work-group joins an aligned run of tiles, which is a subtree, and further
// passes join aligned runs of those values. LOOM_GROUP is the group size: 1 on a CPU's schedule.
#include <algorithms/reduce_tile.cl>

#if LOOM_GROUP > 1
// Reduces a group's tiles. Only its first work-item gets the value.
LOOM_INLINE loom_value loom_reduce_group(const loom_context* c, long at, long first, long count,
                                         local loom_scratch* scratch) {
  const long index = get_group_id(0) * (long)LOOM_TEAMS + get_local_id(0) / LOOM_TEAM;
  return loom_join_teams(c, loom_reduce_tile(c, loom_tile_of(at, 1, first, count, index), scratch), scratch);
}
#endif

// Reduces `count` of the source's elements from `at` on, of which the first is element `first` of the whole input.
LOOM_KERNEL void loom_reduce_tiles(LOOM_PARAMETERS, long at, long first, long count, long run, LOOM_OUTPUT(out),
                                   int finish) {
  const loom_context context = LOOM_CONTEXT;
  const loom_context* c = &context;
#if LOOM_GROUP == 1
  const long start = get_group_id(0) * run * LOOM_TILE;
  const loom_value value = loom_reduce_run(c, at + start, first + start, min(count - start, run * LOOM_TILE));
#else
  local loom_scratch scratch;
  const loom_value value = loom_reduce_group(c, at, first, count, &scratch);
#endif
  if (get_local_id(0) == 0) loom_store(c, value, LOOM_ARRAY(char, out), get_group_id(0), finish);
}

#if LOOM_PTX && LOOM_GROUP > 1
// A single-pass version: the last group to finish joins all groups' values. `arrivals` is a counter that is 0 between
// launches. It is a separate kernel because the final join needs registers that would lower the occupancy of the one
// above.
LOOM_KERNEL void loom_reduce_at_once(LOOM_PARAMETERS, long at, long first, long count, LOOM_OUTPUT(arrivals),
                                     LOOM_OUTPUT(values), LOOM_OUTPUT(out), int finish) {
  const loom_context context = LOOM_CONTEXT;
  const loom_context* c = &context;
  local loom_scratch scratch;
  loom_value value = loom_reduce_group(c, at, first, count, &scratch);
  const uint id = get_local_id(0), last = get_num_groups(0) - 1;
  if (id >= LOOM_TEAM) return;
  uint before = 0;
  if (id == 0) {
    LOOM_ARRAY(loom_value, values)[get_group_id(0)] = value;
    asm volatile("membar.gl; atom.global.inc.u32 %0, [%1], %2;"
                 : "=r"(before)
                 : "l"(LOOM_ARRAY(uint, arrivals)), "r"(last)
                 : "memory");
  }
  if (loom_shuffle_word(before, 0) != last) return;
  // Only the first work-item has seen the counter. A shuffle orders no memory, so the others' loads need a barrier.
  asm volatile("membar.gl;" ::: "memory");
  loom_team_barrier();
  value = loom_join_few(c, LOOM_ARRAY(loom_value, values) + id * LOOM_FEW, 1, last + 1l - id * LOOM_FEW);
  value = loom_team_values(c, value, LOOM_TEAM, &scratch);
  if (id == 0) loom_store(c, value, LOOM_ARRAY(char, out), 0, finish);
}
#endif

LOOM_KERNEL void loom_reduce_values(LOOM_PARAMETERS, LOOM_INPUT(in), long count, long run, LOOM_OUTPUT(out),
                                    int finish) {
  const loom_context context = LOOM_CONTEXT;
  const loom_context* c = &context;
#if LOOM_GROUP == 1
  const long start = get_group_id(0) * run;
  const loom_value value = loom_join_many(c, LOOM_ARRAY(const loom_value, in) + start, 1, min(run, count - start));
#else
  local loom_scratch scratch;
  const long start = get_global_id(0) * (long)LOOM_FEW;
  const loom_value mine = loom_join_few(c, LOOM_ARRAY(const loom_value, in) + start, 1, count - start);
  const loom_value value = loom_join_teams(c, loom_team_values(c, mine, LOOM_TEAM, &scratch), &scratch);
#endif
  if (get_local_id(0) == 0) loom_store(c, value, LOOM_ARRAY(char, out), get_group_id(0), finish);
}
