// A GPU's schedule for merge_sort.cl: a work-group merges a tile in local memory, and each work-item gives LOOM_HELD
// consecutive outputs. Values stay in global memory until the end, and a key carries only the place that it came from.
#include <algorithms/team.cl>

#define LOOM_TILE_SIZE (LOOM_GROUP * LOOM_HELD)
#define LOOM_EACH_PLACE(k, place, count) \
  LOOM_EACH(k, LOOM_HELD)                \
    for (int place = (int)get_local_id(0) + k * LOOM_GROUP, once = place < (count); once; once = 0)

typedef struct {
  // A merge reads a little past the last key, and never uses what it finds there.
  loom_key keys[LOOM_TILE_SIZE + LOOM_HELD + 1];
  ushort origins[LOOM_WORDS != 0 ? LOOM_TILE_SIZE + LOOM_HELD : 1];
  ushort lines[LOOM_LINES != 0 ? LOOM_TILE_SIZE : 1];  // For each place, where its line starts. No key leaves its line.
  int splits[LOOM_GROUP];
  int crossed[LOOM_GROUP];  // For the first work-item of a pair of runs: the round in which any of its splits crossed.
} loom_staged;

// A work-item's consecutive keys.
typedef struct {
  loom_key keys[LOOM_HELD];
  int origins[LOOM_HELD];
} loom_held;

LOOM_INLINE void loom_put_back(const loom_held* held, int count, local loom_staged* staged) {
  const int first = get_local_id(0) * LOOM_HELD;
  LOOM_EACH(k, LOOM_HELD) {
    if (first + k >= count) continue;
    staged->keys[first + k] = held->keys[k];
    if (LOOM_WORDS != 0) staged->origins[first + k] = held->origins[k];
  }
}

// A barrier for aligned runs of so many work-items.
LOOM_INLINE void loom_meet(int items) {
  if (LOOM_WARPS && items <= LOOM_TEAM) {
    loom_team_barrier();
  } else {
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}

// An odd-even transposition sort of the work-item's own keys, which is stable as it swaps only neighbours.
LOOM_INLINE void loom_sort_own(const loom_context* c, int count, local loom_staged* staged) {
  const int first = get_local_id(0) * LOOM_HELD;
  loom_held held;
  uint joined = 0;  // A bit for each key that has the one before it in its line.
  LOOM_EACH(k, LOOM_HELD) {
    if (first + k >= count) continue;
    held.keys[k] = staged->keys[first + k];
    held.origins[k] = first + k;
    if (LOOM_LINES == 0 || staged->lines[first + k] != first + k) joined |= 1 << k;
  }
#pragma nounroll
  for (int round = 0; round < (LOOM_HELD + 1) / 2; ++round) {
    LOOM_EACH(step, LOOM_HELD - 1) {
      const int k = step < LOOM_HELD / 2 ? 2 * step + 1 : 2 * (step - LOOM_HELD / 2) + 2;
      if ((joined & 1 << k) == 0 || !loom_goes_before(c, held.keys[k], held.keys[k - 1])) continue;
      const loom_key key = held.keys[k];
      const int origin = held.origins[k];
      held.keys[k] = held.keys[k - 1], held.origins[k] = held.origins[k - 1];
      held.keys[k - 1] = key, held.origins[k - 1] = origin;
    }
  }
  loom_put_back(&held, count, staged);
}

// Each aligned run of `items` work-items merges the two halves of its keys in place, of which the second starts at
// `middle`. A barrier must come before and after it.
LOOM_INLINE void loom_merge_round(const loom_context* c, local loom_staged* staged, bool has_lines, int items,
                                  int middle, int count) {
  const int id = get_local_id(0), leader = items == LOOM_GROUP ? 0 : id & -items;
  const int low = min(leader * LOOM_HELD, count), high = min(low + items * LOOM_HELD, count);
  const int start = min(id * LOOM_HELD, high) - low;
#define LOOM_SHARE_LINE(b, a) (!has_lines || staged->lines[a] == staged->lines[b])
#define LOOM_STAGED_GOES_FIRST(b, a) \
  (LOOM_SHARE_LINE(middle + (b), low + (a)) && loom_goes_before(c, staged->keys[middle + (b)], staged->keys[low + (a)]))
  int before = max(0, start - (high - middle)), most = min(start, middle - low);
  while (before < most) LOOM_NARROW_SPLIT(int, before, most, start, 1, LOOM_STAGED_GOES_FIRST)
  int a = staged->splits[id] = low + before, b = middle + start - before;

  // The next key of each run waits in a register. Past the end of both, `b` runs on.
  loom_held held;
  loom_key next_a = staged->keys[a], next_b = staged->keys[b];
  LOOM_EACH(k, LOOM_HELD) {
    const bool takes_b = a >= middle || (b < high && LOOM_SHARE_LINE(b, a) && loom_goes_before(c, next_b, next_a));
    const int taken = takes_b ? b : a;
    held.keys[k] = takes_b ? next_b : next_a;
    if (LOOM_WORDS != 0) held.origins[k] = staged->origins[taken];
    const loom_key next = staged->keys[taken + 1];
    if (takes_b) {
      b = taken + 1, next_b = next;
    } else {
      a = taken + 1, next_a = next;
    }
  }
  loom_meet(items);
  // Under an ordering, each work-item ends where the next has begun. Otherwise the runs stay as they are.
  if (a != (id + 1 < leader + items ? staged->splits[id + 1] : middle)) atomic_xchg(staged->crossed + leader, items);
  loom_meet(items);
  if (staged->crossed[leader] != items) loom_put_back(&held, count, staged);
}

// Where, within a tile, the line of one of its places starts.
LOOM_INLINE int loom_start_of_line(loom_tiling tiling, loom_tile tile, loom_segments segments, int place) {
  if (LOOM_LINES == 1) return tiling.length < LOOM_TILE_SIZE ? place - place % (int)tiling.length : 0;
  return max(loom_offset(segments, loom_line_at(segments, tile, tile.begin + place)) - tile.begin, 0l);
}

// Runs a statement in which `count` is the length of the tile. Whole tiles get code of their own, which needs no tests.
// PoCL cannot have barriers in two branches, so that is only where there are warps.
#define LOOM_WITH_COUNT(tile, statement)                                          \
  if (LOOM_WARPS && LOOM_LINES == 0 && tile.end - tile.begin == LOOM_TILE_SIZE) { \
    const int count = LOOM_TILE_SIZE;                                             \
    statement;                                                                    \
  } else {                                                                        \
    const int count = tile.end - tile.begin;                                      \
    statement;                                                                    \
  }

// `staged` has the lines already. Without values, it can work in place.
LOOM_INLINE void loom_sort_one(const loom_context* c, global const loom_key* keys, global const loom_payload* values,
                               int count, global loom_key* sorted, global loom_payload* moved,
                               local loom_staged* staged) {
  const int id = get_local_id(0);
  staged->crossed[id] = 0;
  loom_key loaded[LOOM_HELD];
  LOOM_EACH_PLACE(k, place, count) loaded[k] = keys[place];
  LOOM_EACH_PLACE(k, place, count) staged->keys[place] = loaded[k];
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  loom_sort_own(c, count, staged);
#pragma nounroll
  for (int items = 2; items <= LOOM_GROUP; items *= 2) {
    loom_meet(items);
    loom_merge_round(c, staged, LOOM_LINES != 0, items, min(((id & -items) + items / 2) * LOOM_HELD, count), count);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  LOOM_EACH_PLACE(k, place, count) {
    sorted[place] = staged->keys[place];
    if (LOOM_WORDS != 0) moved[place] = values[staged->origins[place]];
  }
}

LOOM_KERNEL void loom_sort_tiles(LOOM_TILE_PARAMETERS) {
  const loom_context context = LOOM_CONTEXT;
  local loom_staged staged;
  const loom_tile tile = LOOM_TILE(get_group_id(0));
  LOOM_CLEAR_SPLIT();
  for (int place = get_local_id(0); LOOM_LINES != 0 && place < tile.end - tile.begin; place += LOOM_GROUP)
    staged.lines[place] = loom_start_of_line(tiling, tile, LOOM_GIVEN_SEGMENTS, place);
  LOOM_WITH_COUNT(tile, loom_sort_one(&context, LOOM_ARRAY(loom_key, keys) + tile.begin,
                                      LOOM_ARRAY(loom_payload, values) + tile.begin, count,
                                      LOOM_ARRAY(loom_key, sorted) + tile.begin,
                                      LOOM_ARRAY(loom_payload, moved) + tile.begin, &staged))
}

// The second run's keys are at its `sources` in `second`.
LOOM_INLINE void loom_merge_one(const loom_context* c, loom_sources sources, global const loom_key* keys,
                                global const loom_key* second, global const loom_payload* values, int count,
                                global loom_key* sorted, global loom_payload* moved, local loom_staged* staged) {
  const int firsts = sources.firsts;
  keys += sources.first;
  second += sources.second - firsts;
  if (get_local_id(0) == 0) staged->crossed[0] = 0;
  loom_key loaded[LOOM_HELD];
  LOOM_EACH_PLACE(k, place, count)
  loaded[k] = ((place < firsts ? keys : second) + (int)get_local_id(0))[k * LOOM_GROUP];
  LOOM_EACH_PLACE(k, place, count) {
    staged->keys[place] = loaded[k];
    if (LOOM_WORDS != 0) staged->origins[place] = place;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  loom_merge_round(c, staged, false, LOOM_GROUP, firsts, count);
  barrier(CLK_LOCAL_MEM_FENCE);
  LOOM_EACH_PLACE(k, place, count) {
    (sorted + (int)get_local_id(0))[k * LOOM_GROUP] = staged->keys[place];
    if (LOOM_WORDS == 0) continue;
    const int origin = staged->origins[place];
    moved[place] = values[origin + (origin < firsts ? sources.first : sources.second - firsts)];
  }
}

LOOM_KERNEL void loom_merge_runs(LOOM_PASS_PARAMETERS) {
  const loom_context context = LOOM_CONTEXT;
  local loom_staged staged;
  const loom_tile tile = LOOM_TILE(get_group_id(0));
  const loom_sources sources = loom_sources_of(tile, runs, LOOM_ARRAY(const loom_split, splits) + get_group_id(0));
  LOOM_WITH_COUNT(
      tile,
      loom_merge_one(&context, sources, LOOM_ARRAY(const loom_key, keys),
                     LOOM_ARRAY(const loom_key, second) - runs.shift, LOOM_ARRAY(const loom_payload, values), count,
                     LOOM_ARRAY(loom_key, sorted) + tile.begin, LOOM_ARRAY(loom_payload, moved) + tile.begin, &staged))
}
