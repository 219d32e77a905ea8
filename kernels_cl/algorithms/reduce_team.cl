// A GPU's schedule: a team of work-items shares the tile, with four lanes each.
#include <algorithms/team.cl>

typedef struct {
#if !LOOM_WARPS
  loom_part parts[LOOM_GROUP];
  loom_value values[LOOM_GROUP];
#endif
  loom_value teams[LOOM_TEAMS];
} loom_scratch;

// Defines NAME, which joins the values of each aligned run of `width` work-items (at most 32), and returns the total in
// the first of them. With LOOM_WARPS the whole team must call it; otherwise the whole group.
#define LOOM_DEFINE_TEAM_JOIN(NAME, T, JOIN, field)                                             \
  LOOM_DEFINE_SHUFFLE_(NAME##_shuffle, T)                                                       \
  LOOM_INLINE T NAME(const loom_context* c, T value, uint width, local loom_scratch* scratch) { \
    const uint id = get_local_id(0), near = loom_shuffle_width();                               \
    _Pragma("unroll") for (uint d = 1; d < LOOM_TEAM; d *= 2) {                                 \
      if (d < width && d < near) value = JOIN(c, value, NAME##_shuffle(value, id ^ d));         \
    }                                                                                           \
    LOOM_JOIN_SUB_GROUPS_(JOIN, field)                                                          \
    return value;                                                                               \
  }
#if LOOM_WARPS
#define LOOM_JOIN_SUB_GROUPS_(JOIN, field)
#else
#define LOOM_JOIN_SUB_GROUPS_(JOIN, field)                                       \
  for (uint d = near; d < width; d *= 2) {                                       \
    if ((id & (2 * d - 1)) == d) scratch->field[id] = value;                     \
    barrier(CLK_LOCAL_MEM_FENCE);                                                \
    if ((id & (2 * d - 1)) == 0) value = JOIN(c, value, scratch->field[id + d]); \
  }                                                                              \
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
LOOM_DEFINE_TEAM_JOIN(loom_team_parts, loom_part, loom_join_parts, parts)
LOOM_DEFINE_TEAM_JOIN(loom_team_values, loom_value, loom_join, values)

// A work-item takes four lanes, and reads their 32 elements as eight loads of four. The lanes lie in runs of `run`,
// with the same run of the team's other work-items between them. Four consecutive lanes are a quad.
#ifdef LOOM_IN_ORDER
#define LOOM_TEAM_RUN 4
#define LOOM_AT(load, k) (member * 4 * LOOM_ROWS + (load)*4 + (k))
#define LOOM_LANE(load, k) ((load)*4 / LOOM_ROWS)
#else
#define LOOM_TEAM_RUN ((int)LOOM_ADJACENT)
#define LOOM_AT(load, k) ((load)*LOOM_LANES + ((k) / run * LOOM_TEAM + member) * run + (k) % run)
#define LOOM_LANE(load, k) (k)
#endif
#define LOOM_TAKE(load, k, element) \
  lanes[LOOM_LANE(load, k)] = loom_add(c, lanes[LOOM_LANE(load, k)], element, pivot, LOOM_AT(load, k))

// Accumulates the first `loads` loads. `loads`, `run` and `dense` (a stride of 1) must be constants.
LOOM_INLINE void loom_fill_lanes(const loom_context* c, loom_tile tile, bool dense, int loads, loom_element pivot,
                                 int member, int run, loom_part* lanes) {
  LOOM_EACH(k, 4) lanes[k] = loom_no_part(c);
  const bool is_whole = LOOM_AT(loads - 1, 3) < tile.count;
  if (dense && loom_aligned(c, tile.at) && is_whole) {
    LOOM_EACH(load, loads) {
      loom_element four[4];
#ifdef LOOM_LOAD_WEIGHED_FOUR
      LOOM_LOAD_WEIGHED_FOUR(c, tile.at + LOOM_AT(load, 0), tile.first + LOOM_AT(load, 0), four);
#else
      loom_load4(c, tile.at + LOOM_AT(load, 0), run == 4 ? LOOM_ADJACENT : run * LOOM_TEAM, four);
#endif
      LOOM_EACH(k, 4) LOOM_TAKE(load, k, four[k]);
    }
  } else if (is_whole) {
    LOOM_EACH(load, loads) {
      LOOM_EACH(k, 4) LOOM_TAKE(load, k, loom_element_of(c, tile, LOOM_AT(load, k)));
    }
  } else {
    LOOM_EACH(load, loads) {
      LOOM_EACH(k, 4) {
        if (LOOM_AT(load, k) < tile.count) LOOM_TAKE(load, k, loom_element_of(c, tile, LOOM_AT(load, k)));
      }
    }
  }
}

#define LOOM_JOIN_FOUR(lanes) \
  loom_join_parts(c, loom_join_parts(c, lanes[0], lanes[1]), loom_join_parts(c, lanes[2], lanes[3]))

LOOM_INLINE loom_part loom_quad(const loom_context* c, loom_tile tile, bool dense, int loads, loom_element pivot,
                                int quad) {
  loom_part lanes[4];
  loom_fill_lanes(c, tile, dense, loads, pivot, quad, 4, lanes);
  return LOOM_JOIN_FOUR(lanes);
}

// The join of a dense tile's lanes, for the first work-item of the team.
LOOM_INLINE loom_part loom_team_tile(const loom_context* c, loom_tile tile, loom_element pivot,
                                     local loom_scratch* scratch) {
  loom_part lanes[4];
  loom_fill_lanes(c, tile, true, LOOM_ROWS, pivot, get_local_id(0) % LOOM_TEAM, LOOM_TEAM_RUN, lanes);
#define LOOM_ACROSS(part) loom_team_parts(c, part, LOOM_TEAM, scratch)
  if (LOOM_TEAM_RUN == 4) return LOOM_ACROSS(LOOM_JOIN_FOUR(lanes));
  if (LOOM_TEAM_RUN == 2) {
    const loom_part first = LOOM_ACROSS(loom_join_parts(c, lanes[0], lanes[1]));
    return loom_join_parts(c, first, LOOM_ACROSS(loom_join_parts(c, lanes[2], lanes[3])));
  }
  LOOM_EACH(k, 4) lanes[k] = LOOM_ACROSS(lanes[k]);
  return LOOM_JOIN_FOUR(lanes);
}

// Reduces a tile. Only the first work-item of the team gets the value.
LOOM_INLINE loom_value loom_reduce_tile(const loom_context* c, loom_tile tile, local loom_scratch* scratch) {
  const loom_element pivot = loom_pivot_of(c, tile);
  return loom_close_tile(c, loom_team_tile(c, tile, pivot, scratch), pivot, tile);
}

// Joins the values of the teams' first work-items into the group's first.
LOOM_INLINE loom_value loom_join_teams(const loom_context* c, loom_value value, local loom_scratch* scratch) {
  const uint id = get_local_id(0);
  if (id % LOOM_TEAM == 0) scratch->teams[id / LOOM_TEAM] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (id < LOOM_TEAMS) value = scratch->teams[id];
#if LOOM_WARPS
  if (id >= LOOM_TEAM) return value;
#endif
  return loom_team_values(c, value, LOOM_TEAMS, scratch);
}
