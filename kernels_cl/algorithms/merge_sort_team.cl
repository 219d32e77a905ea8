// A GPU's schedule for merge_sort.cl: a work-group merges a tile in local memory, and each work-item gives LOOM_HELD
// consecutive outputs. Values stay in global memory until the end, and a key carries only the place that it came from.
#define LOOM_TILE_SIZE (LOOM_GROUP * LOOM_HELD)

typedef struct {
  loom_key keys[LOOM_TILE_SIZE];
  ushort origins[LOOM_WORDS != 0 ? LOOM_TILE_SIZE : 1];
  ushort lines[LOOM_LINES != 0 ? LOOM_TILE_SIZE : 1];  // For each place, where its line starts. No key leaves its line.
  int splits[LOOM_GROUP];
  int crossed[LOOM_GROUP];  // For the first work-item of a pair of runs: the round in which any of its splits crossed.
} loom_staged;

// Whether the key at place b goes before that at the earlier place a.
LOOM_INLINE bool loom_overtakes(const loom_context* c, local const loom_staged* staged, bool has_lines, int b, int a) {
  return (!has_lines || staged->lines[a] == staged->lines[b]) && loom_goes_before(c, staged->keys[b], staged->keys[a]);
}

// The work-items from `leader` on merge [low, middle) with [middle, high), in place. The whole group must call it.
LOOM_INLINE void loom_merge_round(const loom_context* c, local loom_staged* staged, bool has_lines, int round,
                                  int leader, int low, int middle, int high) {
  const int id = get_local_id(0), firsts = middle - low;
  const int start = min(id * LOOM_HELD, high) - low, end = min((id + 1) * LOOM_HELD, high) - low;
#define LOOM_STAGED_GOES_FIRST(b, a) loom_overtakes(c, staged, has_lines, middle + (b), low + (a))
  LOOM_FIND_SPLIT(int, before, start, firsts, high - middle, LOOM_STAGED_GOES_FIRST)
  staged->splits[id] = before;
  barrier(CLK_LOCAL_MEM_FENCE);
  int through = low + end == high ? firsts : staged->splits[id + 1];
  if (through < before || through - before > end - start) atomic_xchg(staged->crossed + leader, round);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (staged->crossed[leader] == round) before = min(start, firsts), through = min(end, firsts);

  int a = low + before, b = middle + start - before;
  const int a_end = low + through, b_end = middle + end - through;
  loom_key keys[LOOM_HELD];
  ushort origins[LOOM_HELD];
  LOOM_EACH(k, LOOM_HELD) {
    if (start + k < end) {
      const bool takes_b = a == a_end || (b < b_end && loom_overtakes(c, staged, has_lines, b, a));
      keys[k] = staged->keys[takes_b ? b : a];
      if (LOOM_WORDS != 0) origins[k] = staged->origins[takes_b ? b : a];
      b += takes_b;
      a += !takes_b;
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  LOOM_EACH(k, LOOM_HELD) {
    if (start + k < end) {
      staged->keys[id * LOOM_HELD + k] = keys[k];
      if (LOOM_WORDS != 0) staged->origins[id * LOOM_HELD + k] = origins[k];
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

// Where, within a tile, the line of one of its places starts.
LOOM_INLINE int loom_start_of_line(loom_tiling tiling, loom_tile tile, global const long* offsets, int place) {
  if (LOOM_LINES == 1) return tiling.length < LOOM_TILE_SIZE ? place - place % (int)tiling.length : 0;
  long line = tile.first_line;
  for (long end = line + tile.lines; end - line > 1;) {
    const long middle = (line + end) / 2;
    if (offsets[middle] <= tile.begin + place) {
      line = middle;
    } else {
      end = middle;
    }
  }
  return max(offsets[line] - tile.begin, 0l);
}

LOOM_KERNEL void loom_sort_tiles(LOOM_TILE_PARAMETERS) {
  const loom_context context = LOOM_CONTEXT;
  const loom_context* c = &context;
  local loom_staged staged;
  const loom_tile tile = LOOM_TILE(get_group_id(0));
  const int id = get_local_id(0), count = tile.end - tile.begin;
  staged.crossed[id] = 0;
  for (int place = id; place < count; place += LOOM_GROUP) {
    staged.keys[place] = LOOM_ARRAY(loom_key, keys)[tile.begin + place];
    if (LOOM_WORDS != 0) staged.origins[place] = place;
    if (LOOM_LINES != 0) staged.lines[place] = loom_start_of_line(tiling, tile, LOOM_ARRAY(const long, offsets), place);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  // An insertion sort of the work-item's own.
  for (int next = id * LOOM_HELD + 1; next < min((id + 1) * LOOM_HELD, count); ++next) {
    for (int at = next; at > id * LOOM_HELD && loom_overtakes(c, &staged, LOOM_LINES != 0, at, at - 1); --at) {
      const loom_key key = staged.keys[at];
      staged.keys[at] = staged.keys[at - 1];
      staged.keys[at - 1] = key;
      if (LOOM_WORDS == 0) continue;
      staged.origins[at] = staged.origins[at - 1];
      staged.origins[at - 1] = next;
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
#pragma nounroll
  for (int items = 2; items <= LOOM_GROUP; items *= 2) {
    const int leader = id & -items, low = min(leader * LOOM_HELD, count);
    loom_merge_round(c, &staged, LOOM_LINES != 0, items, leader, low, min(low + items / 2 * LOOM_HELD, count),
                     min(low + items * LOOM_HELD, count));
  }
  for (int place = id; place < count; place += LOOM_GROUP) {
    LOOM_ARRAY(loom_key, sorted)[tile.begin + place] = staged.keys[place];
    if (LOOM_WORDS != 0) LOOM_ARRAY(loom_payload, moved)
    [tile.begin + place] = LOOM_ARRAY(loom_payload, values)[tile.begin + staged.origins[place]];
  }
}

LOOM_KERNEL void loom_merge_runs(LOOM_PASS_PARAMETERS) {
  const loom_context context = LOOM_CONTEXT;
  local loom_staged staged;
  const loom_tile tile = LOOM_TILE(get_group_id(0));
  const loom_sources sources =
      loom_sources_of(tiling, tile, runs, LOOM_ARRAY(const loom_split, splits) + get_group_id(0));
  const int id = get_local_id(0), count = tile.end - tile.begin, firsts = sources.firsts;
  staged.crossed[id] = 0;
  for (int place = id; place < count; place += LOOM_GROUP) {
    staged.keys[place] =
        *(place < firsts ? LOOM_ARRAY(const loom_key, keys) + sources.first + place
                         : LOOM_ARRAY(const loom_key, second) + sources.second - runs.shift + place - firsts);
    if (LOOM_WORDS != 0) staged.origins[place] = place;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  loom_merge_round(&context, &staged, false, 1, 0, 0, firsts, count);
  for (int place = id; place < count; place += LOOM_GROUP) {
    LOOM_ARRAY(loom_key, sorted)[tile.begin + place] = staged.keys[place];
    if (LOOM_WORDS == 0) continue;
    const int origin = staged.origins[place];
    LOOM_ARRAY(loom_payload, moved)
    [tile.begin + place] = LOOM_ARRAY(
        const loom_payload, values)[origin < firsts ? sources.first + origin : sources.second + origin - firsts];
  }
}
