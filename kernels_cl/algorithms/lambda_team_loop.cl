// The kernel of a parallel_for that has group loops, on a GPU. Each team takes one point, in row-major order from the
// space's `run` on.
#define LOOM_IS_GROUP (LOOM_TEAM_LANES > 1 && !LOOM_IN_WARP && LOOM_MOST_TEAMS == 1)
#if LOOM_IS_GROUP && !LOOM_PTX  // There the host limits its registers instead.
__attribute__((reqd_work_group_size(LOOM_TEAM_LANES, 1, 1)))
#endif
kernel void
loom_lambda(LOOM_PARAMETERS) {
  LOOM_SCRATCH
  const uint loom_own_team = LOOM_IS_GROUP ? 0 : (uint)get_local_id(0) / LOOM_TEAM_LANES;
  ulong rest = space.run + (LOOM_IS_GROUP ? get_group_id(0) : (uint)get_global_id(0) / LOOM_TEAM_LANES);
#if LOOM_TEAM_LANES > 1 && !LOOM_IN_WARP
  local ulong all_slots[LOOM_MOST_TEAMS * LOOM_SLOTS];
  local ulong* const loom_slots = all_slots + loom_own_team * LOOM_SLOTS;
#else
  local ulong* const loom_slots = 0;
  if (rest >= space.count[0] * (LOOM_RANK > 1 ? space.count[1] * space.count[2] : 1)) return;
#endif
  const loom_context context = LOOM_CONTEXT;
  long at[3];
  LOOM_EACH(d, LOOM_RANK) {
    const ulong outer = d + 1 < LOOM_RANK ? rest / (ulong)space.count[d] : 0;
    at[d] = space.begin[d] + (long)(rest - outer * space.count[d]) * (d == 0 && LOOM_UNIT_STEP ? 1 : space.step[d]);
    rest = outer;
  }
  const int lane = (uint)get_local_id(0) % LOOM_TEAM_LANES;
#if LOOM_RANK == 1
  loom_point(&context, at[0], lane);
#elif LOOM_RANK == 2
  loom_point(&context, at[1], at[0], lane);
#else
  loom_point(&context, at[2], at[1], at[0], lane);
#endif
}
