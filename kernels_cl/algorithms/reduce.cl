// The reduction of a whole input. Each work-group joins an aligned run of tiles, which is a subtree, and further
// passes join aligned runs of those values. LOOM_GROUP is the group size: 1 on a CPU's schedule.
#include <algorithms/reduce_tile.cl>

// On a GPU's schedule, the values that each work-item takes in a later pass.
#define LOOM_VALUES_PER_ITEM 8

LOOM_INLINE void loom_store(const loom_context* c, loom_value value, global char* out, int finish) {
  if (get_local_id(0) != 0) return;
  if (finish) {
    *(global loom_result*)out = loom_finish(c, value);
  } else {
    ((global loom_value*)out)[get_group_id(0)] = value;
  }
}

#if LOOM_GROUP > 1
// The subtree of those values from `start` on that lie before `count`.
LOOM_INLINE loom_value loom_join_few(const loom_context* c, global const loom_value* in, long start, long count) {
  loom_value mine[LOOM_VALUES_PER_ITEM];
  LOOM_EACH(k, LOOM_VALUES_PER_ITEM) {
    mine[k] = loom_identity(c);
    if (start + k < count) mine[k] = in[start + k];
  }
#pragma unroll
  for (int width = LOOM_VALUES_PER_ITEM / 2; width > 0; width /= 2) {
    LOOM_EACH(k, width) mine[k] = loom_join(c, mine[2 * k], mine[2 * k + 1]);
  }
  return mine[0];
}
#endif

// `count` elements from the source's index `at` on, of which the first is element `first` of the whole input.
// Given `arrivals`, a counter that is 0 between launches, the last group to end joins all groups' values into `result`.
LOOM_KERNEL void loom_reduce_tiles(LOOM_PARAMETERS, long at, long first, long count, LOOM_OUTPUT(arrivals), LOOM_OUTPUT(result), int finish_result,
                                   long run, LOOM_OUTPUT(out), int finish) {
  const loom_context context = LOOM_CONTEXT;
  const loom_context* c = &context;
#if LOOM_GROUP == 1
  loom_value value = loom_reduce_run(c, at, first, count, get_group_id(0) * run, run);
#else
  local loom_scratch scratch;
  const loom_tile tile = loom_tile_of(at, first, count, get_group_id(0) * (long)LOOM_TEAMS + get_local_id(0) / LOOM_TEAM);
  loom_value value = loom_join_teams(c, loom_reduce_tile(c, tile, &scratch), &scratch);
#endif
  loom_store(c, value, LOOM_ARRAY(char, out), finish);

#if LOOM_PTX && LOOM_GROUP > 1
  const uint id = get_local_id(0), last = get_num_groups(0) - 1;
  if (arrivals_buffer == 0 || id >= LOOM_TEAM) return;
  uint before = 0;
  if (id == 0) {
    asm volatile("membar.gl; atom.global.inc.u32 %0, [%1], %2;" : "=r"(before) : "l"(LOOM_ARRAY(uint, arrivals)), "r"(last) : "memory");
  }
  if (loom_shuffle_word(before, 0) != last) return;
  asm volatile("membar.gl;" ::: "memory");
  value = loom_team_values(c, loom_join_few(c, LOOM_ARRAY(loom_value, out), id * LOOM_VALUES_PER_ITEM, last + 1), LOOM_TEAM, &scratch);
  if (id != 0) return;
  if (finish_result) {
    *LOOM_ARRAY(loom_result, result) = loom_finish(c, value);
  } else {
    *LOOM_ARRAY(loom_value, result) = value;
  }
#endif
}

LOOM_KERNEL void loom_reduce_values(LOOM_PARAMETERS, LOOM_INPUT(in), long count, long run, LOOM_OUTPUT(out), int finish) {
  const loom_context context = LOOM_CONTEXT;
  const loom_context* c = &context;
  global const loom_value* in = LOOM_ARRAY(const loom_value, in);
#if LOOM_GROUP == 1
  loom_value pending[32];
  const long start = get_group_id(0) * run;
  const int values = min(run, count - start);
  for (int k = 0; k < values; ++k) LOOM_PUSH(c, loom_value, loom_join, pending, k, in[start + k]);
  loom_value value = loom_identity(c);
  LOOM_DRAIN(c, loom_join, pending, values, value)
#else
  local loom_scratch scratch;
  const loom_value mine = loom_join_few(c, in, get_global_id(0) * (long)LOOM_VALUES_PER_ITEM, count);
  const loom_value value = loom_join_teams(c, loom_team_values(c, mine, LOOM_TEAM, &scratch), &scratch);
#endif
  loom_store(c, value, LOOM_ARRAY(char, out), finish);
}
