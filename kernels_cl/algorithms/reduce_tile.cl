// The order of a reduction, and one tile of it under each schedule. docs/reductions.md states the order.
//
// A source comes before this file, and gives:
//   LOOM_PARAMETERS, LOOM_CONTEXT  the kernels' first parameters, and a loom_context made of them
//   loom_load                      the loom_element at an index
//   loom_load4, loom_aligned       four in a row at once, where that is allowed
//   loom_prefetch                  a hint that some will be loaded soon
//
// So does an operator. Within a tile it works on a loom_part, which can be cheaper than the loom_value above tiles:
//   loom_no_part, loom_add, loom_join_parts
//   loom_close                     a tile's part as a value
//   loom_identity, loom_join
//   loom_finish                    the whole value as a loom_result
//   LOOM_PIVOT                     if defined, loom_pivot chooses an element that loom_add and loom_close are given
//   LOOM_IN_ORDER                  if defined, a lane holds consecutive elements, so that the join need not commute
//   LOOM_ANY_ORDER                 if defined, the order cannot change the result

#define LOOM_LANES 128
#ifndef LOOM_ROWS
#define LOOM_ROWS 8
#endif
#define LOOM_TILE (LOOM_LANES * LOOM_ROWS)

#ifdef LOOM_IN_ORDER
#define LOOM_POSITION(lane, row) ((lane)*LOOM_ROWS + (row))
#else
#define LOOM_POSITION(lane, row) ((row)*LOOM_LANES + (lane))
#endif

// A tile of `count` elements from the source's index `at` on. The first is element `first` of the whole input.
typedef struct {
  long at;
  long first;
  int count;
} loom_tile;

// Tile `index` of the `length` elements from `at` on.
LOOM_INLINE loom_tile loom_tile_of(long at, long first, long length, long index) {
  const loom_tile tile = {at + index * LOOM_TILE, first + index * LOOM_TILE,
                          (int)clamp(length - index * LOOM_TILE, 0l, (long)LOOM_TILE)};
  return tile;
}

LOOM_INLINE loom_element loom_pivot_of(const loom_context* c, long at, long stride, int count) {
  loom_element pivot = {0};
#ifdef LOOM_PIVOT
  if (count > 0) pivot = loom_pivot(loom_load(c, at), loom_load(c, at + count / 2 * stride), loom_load(c, at + (count - 1) * stride));
#endif
  return pivot;
}

// One lane of a tile that need not be whole.
LOOM_INLINE loom_part loom_lane(const loom_context* c, loom_tile tile, loom_element pivot, int lane) {
  loom_part part = loom_no_part(c);
  for (int row = 0; row < LOOM_ROWS && LOOM_POSITION(lane, row) < tile.count; ++row) {
    part = loom_add(c, part, loom_load(c, tile.at + LOOM_POSITION(lane, row)), pivot, LOOM_POSITION(lane, row));
  }
  return part;
}

// Joins values as they arrive into the tree of adjacent pairs. `pending[k]` is a finished subtree of 2^k values
// wherever bit k of the count is set.
#define LOOM_PUSH(c, T, JOIN, pending, count, pushed)                                    \
  do {                                                                                   \
    T subtree = pushed;                                                                  \
    int level = 0;                                                                       \
    for (; ((count) >> level & 1) != 0; ++level) subtree = JOIN(c, pending[level], subtree); \
    pending[level] = subtree;                                                            \
  } while (0)

// Joins what is pending into `total`, which holds the identity.
#define LOOM_DRAIN(c, JOIN, pending, count, total)                                       \
  for (int level = 0; (count) >> level != 0; ++level) {                                  \
    if (((count) >> level & 1) != 0) total = JOIN(c, pending[level], total);             \
  }

#if LOOM_GROUP == 1

// A CPU's schedule: one work-item takes the tile, in loops that vectorize across lanes.
LOOM_INLINE loom_value loom_reduce_tile(const loom_context* c, loom_tile tile) {
  const loom_element pivot = loom_pivot_of(c, tile.at, 1, tile.count);
#ifdef LOOM_ANY_ORDER
  loom_part total = loom_no_part(c);
  for (int k = 0; k < tile.count; ++k) total = loom_add(c, total, loom_load(c, tile.at + k), pivot, k);
  return loom_close(c, total, pivot, tile.first, tile.count);
#else
  loom_part tree[2 * LOOM_LANES];  // The lanes, then each level above them.
  if (tile.count == LOOM_TILE) {
    loom_prefetch(c, tile.at + LOOM_TILE, LOOM_TILE);
    for (long lane = 0; lane < LOOM_LANES; ++lane) {
      loom_part part = loom_no_part(c);
#pragma unroll
      for (int row = 0; row < LOOM_ROWS; ++row) {
        part = loom_add(c, part, loom_load(c, tile.at + LOOM_POSITION(lane, row)), pivot, LOOM_POSITION(lane, row));
      }
      tree[lane] = part;
    }
  } else {
    for (int lane = 0; lane < LOOM_LANES; ++lane) tree[lane] = loom_lane(c, tile, pivot, lane);
  }
#pragma unroll
  for (int width = LOOM_LANES / 2; width > 0; width /= 2) {
    const loom_part* below = tree + 2 * LOOM_LANES - 4 * width;
    loom_part* level = tree + 2 * LOOM_LANES - 2 * width;
    for (int k = 0; k < width; ++k) level[k] = loom_join_parts(c, below[2 * k], below[2 * k + 1]);
  }
  return loom_close(c, tree[2 * LOOM_LANES - 2], pivot, tile.first, tile.count);
#endif
}

#else

// A GPU's schedule: a team of work-items shares the tile, with four lanes each.
#define LOOM_TEAM (LOOM_LANES / 4)
#define LOOM_TEAMS (LOOM_GROUP / LOOM_TEAM)

typedef struct {
#if !LOOM_PTX
  loom_part parts[LOOM_GROUP];
  loom_value values[LOOM_GROUP];
#endif
  loom_value teams[LOOM_TEAMS];
} loom_scratch;

// Defines NAME, which joins each aligned run of `width` work-items' values, at most a team's, into the first of them.
// The whole group must call it, unless LOOM_PTX is set: then the whole team.
#if LOOM_PTX
#define LOOM_DEFINE_TEAM_JOIN(NAME, T, JOIN, field)                                                      \
  LOOM_DEFINE_SHUFFLE_(NAME##_shuffle, T)                                                                \
  LOOM_INLINE T NAME(const loom_context* c, T value, uint width, local loom_scratch* scratch) {          \
    _Pragma("unroll") for (uint d = 1; d < LOOM_TEAM; d *= 2) {                                          \
      if (d < width) value = JOIN(c, value, NAME##_shuffle(value, (uint)get_local_id(0) ^ d));           \
    }                                                                                                    \
    return value;                                                                                        \
  }
#else
#define LOOM_DEFINE_TEAM_JOIN(NAME, T, JOIN, field)                                                      \
  LOOM_INLINE T NAME(const loom_context* c, T value, uint width, local loom_scratch* scratch) {          \
    const uint id = get_local_id(0);                                                                     \
    for (uint d = 1; d < width; d *= 2) {                                                                \
      if ((id & (2 * d - 1)) == d) scratch->field[id] = value;                                           \
      barrier(CLK_LOCAL_MEM_FENCE);                                                                      \
      if ((id & (2 * d - 1)) == 0) value = JOIN(c, value, scratch->field[id + d]);                       \
    }                                                                                                    \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                        \
    return value;                                                                                        \
  }
#endif
LOOM_DEFINE_TEAM_JOIN(loom_team_parts, loom_part, loom_join_parts, parts)
LOOM_DEFINE_TEAM_JOIN(loom_team_values, loom_value, loom_join, values)

// The four lanes from 4 * member on, joined.
LOOM_INLINE loom_part loom_four_lanes(const loom_context* c, loom_tile tile, loom_element pivot, int member) {
  loom_part lanes[4];
#pragma unroll
  for (int k = 0; k < 4; ++k) lanes[k] = loom_no_part(c);

#ifdef LOOM_IN_ORDER
#define LOOM_START(load) (member * 4 * LOOM_ROWS + (load)*4)
#define LOOM_LANE(load, k) ((load)*4 / LOOM_ROWS)
#else
#define LOOM_START(load) ((load)*LOOM_LANES + member * 4)
#define LOOM_LANE(load, k) (k)
#endif
#define LOOM_EACH(index, count) _Pragma("unroll") for (int index = 0; index < (count); ++index)
#define LOOM_TAKE(load, k, element) \
  lanes[LOOM_LANE(load, k)] = loom_add(c, lanes[LOOM_LANE(load, k)], element, pivot, LOOM_START(load) + k)

  if (tile.count == LOOM_TILE && loom_aligned(c, tile.at)) {
    LOOM_EACH(load, LOOM_ROWS) {
      loom_element four[4];
      loom_load4(c, tile.at + LOOM_START(load), four);
      LOOM_EACH(k, 4) LOOM_TAKE(load, k, four[k]);
    }
  } else {
    LOOM_EACH(load, LOOM_ROWS) {
      LOOM_EACH(k, 4) {
        if (LOOM_START(load) + k < tile.count) LOOM_TAKE(load, k, loom_load(c, tile.at + LOOM_START(load) + k));
      }
    }
  }
  return loom_join_parts(c, loom_join_parts(c, lanes[0], lanes[1]), loom_join_parts(c, lanes[2], lanes[3]));
}

// The tile's value, in the first work-item of its team.
LOOM_INLINE loom_value loom_reduce_tile(const loom_context* c, loom_tile tile, local loom_scratch* scratch) {
  const loom_element pivot = loom_pivot_of(c, tile.at, 1, tile.count);
  const loom_part mine = loom_four_lanes(c, tile, pivot, get_local_id(0) % LOOM_TEAM);
  return loom_close(c, loom_team_parts(c, mine, LOOM_TEAM, scratch), pivot, tile.first, tile.count);
}

// Joins the values of the teams' first work-items into the group's first.
LOOM_INLINE loom_value loom_join_teams(const loom_context* c, loom_value value, local loom_scratch* scratch) {
  const uint id = get_local_id(0);
  if (id % LOOM_TEAM == 0) scratch->teams[id / LOOM_TEAM] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (id < LOOM_TEAMS) value = scratch->teams[id];
#if LOOM_PTX
  if (id >= LOOM_TEAM) return value;
#endif
  return loom_team_values(c, value, LOOM_TEAMS, scratch);
}

#endif
