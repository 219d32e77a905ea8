// runs.cl on a GPU's schedule. A work-item holds LOOM_HELD consecutive terms, and a word with a bit for each head among
// them. Results are gathered in local memory, so that their stores coalesce.
#include <algorithms/scan_tree.cl>

#define LOOM_TILE (LOOM_GROUP * LOOM_HELD)
#define LOOM_LANES (LOOM_HELD / LOOM_LANE)
// A gap of at least a word after each work-item's terms avoids bank conflicts.
#define LOOM_PADDED(at) ((at) + (at) / LOOM_HELD * (uint)((sizeof(loom_term) + 3) / sizeof(loom_term)))
#define LOOM_ANY_OF(bits, first, count) (((bits) & ~0u >> (32 - (count)) << (first)) != 0)

typedef struct {
  union {
    loom_term terms[LOOM_PADDED(LOOM_TILE)];
    ushort heads[LOOM_TILE];  // Their places in the tile.
  } staged;
  // For each team, a mask of the heads in each of its rows of 32. Then whether the tile's last element ends a run.
  uint masks[LOOM_GROUP + 1];
  uint room[LOOM_TRANSPOSE_ROOM];
} loom_shared;

LOOM_INLINE uint loom_heads_of(local const loom_shared* shared, uint item) {
  const uint bit = item % LOOM_TEAM * LOOM_HELD;
  return shared->masks[item - item % LOOM_TEAM + bit / 32] >> bit % 32 & ~0u >> (32 - LOOM_HELD);
}

// Past the end of the input there are no heads, and the last term is repeated, which is safe to join.
LOOM_INLINE void loom_load_tile(const loom_context* c, local loom_shared* shared) {
  const long count = c->space.count[0], start = get_group_id(0) * (long)LOOM_TILE;
  const uint id = get_local_id(0), first = loom_team() * LOOM_TEAM * LOOM_HELD + loom_lane();
  local loom_term* staged = shared->staged.terms + LOOM_PADDED(first);
  const long mine = start + first;
  uint marks = 0;
  if (start + LOOM_TILE <= count) {
    LOOM_EACH(row, LOOM_HELD) staged[LOOM_PADDED(row * LOOM_TEAM)] = loom_term_of(c, mine + row * LOOM_TEAM);
    LOOM_EACH(row, LOOM_HELD) {
      if (row == 0 ? loom_is_head(c, mine) : loom_differs(c, mine + row * LOOM_TEAM)) marks |= 1u << row;
    }
  } else {
#pragma unroll 8
    for (int row = 0; row < LOOM_HELD; ++row) {
      const long i = min(mine + row * LOOM_TEAM, count - 1);
      staged[LOOM_PADDED(row * LOOM_TEAM)] = loom_term_of(c, i);
      marks |= (uint)(loom_is_head(c, i) & (mine + row * LOOM_TEAM < count)) << row;
    }
  }
  if (id == 0) shared->masks[LOOM_GROUP] = start + LOOM_TILE >= count || loom_differs(c, start + LOOM_TILE);
  shared->masks[id] = loom_transpose_bits(marks, shared->room);
  barrier(CLK_LOCAL_MEM_FENCE);
}

// Scans each lane of the work-item's terms into `held`, and builds the tree of the lanes.
LOOM_INLINE loom_value loom_scan_lanes(const loom_context* c, local const loom_shared* shared, uint heads,
                                       loom_term* held, loom_term* tree) {
  LOOM_EACH(k, LOOM_HELD) {
    held[k] = shared->staged.terms[LOOM_PADDED((uint)get_local_id(0) * LOOM_HELD) + k];
    if (k % LOOM_LANE != 0) held[k] = loom_continue(c, held[k - 1], held[k], LOOM_ANY_OF(heads, k, 1));
  }
  LOOM_EACH(lane, LOOM_LANES) {
    tree[lane] = held[(lane + 1) * LOOM_LANE - 1];
    LOOM_EACH(level, 3) {
      const int d = 1 << level;
      if ((lane + 1) % (2 * d) != 0) continue;
      tree[lane] =
          loom_continue(c, tree[lane - d], tree[lane], LOOM_ANY_OF(heads, (lane + 1 - d) * LOOM_LANE, d * LOOM_LANE));
    }
  }
  return loom_value_of(popcount(heads), tree[LOOM_LANES - 1]);
}

#if !LOOM_SINGLE_PASS
LOOM_KERNEL void loom_totals(LOOM_PASS_PARAMETERS) {
  const loom_context context = LOOM_CONTEXT;
  local loom_shared shared;
  local loom_scratch scratch;
  loom_term held[LOOM_HELD], tree[LOOM_LANES];
  loom_load_tile(&context, &shared);
  loom_leave_total(&context, loom_scan_lanes(&context, &shared, loom_heads_of(&shared, get_local_id(0)), held, tree),
                   LOOM_STATE, &scratch);
}
#endif

LOOM_KERNEL void loom_scan(LOOM_PASS_PARAMETERS) {
  const loom_context context = LOOM_CONTEXT;
  const loom_context* c = &context;
  local loom_shared shared;
  local loom_scratch scratch;
  const long start = get_group_id(0) * (long)LOOM_TILE;
  const uint id = get_local_id(0), last = min(space.count[0] - start, (long)LOOM_TILE) - 1;
  loom_term held[LOOM_HELD], tree[LOOM_LANES], before[LOOM_LANES];
  loom_load_tile(c, &shared);
  const uint heads = loom_heads_of(&shared, id);
  loom_sweep_tile(c, loom_scan_lanes(c, &shared, heads, held, tree), &scratch);
  const loom_prefix earlier = loom_before_group(c, LOOM_STATE, &scratch);
  const loom_value prefix = loom_extend_within(c, earlier, scratch.tree, LOOM_GROUP, id).value;
  const long first_run = earlier.value.heads;
  const uint runs = scratch.tree[LOOM_GROUP - 1].heads, runs_before = prefix.heads - earlier.value.heads;
  if (id == 0 && get_group_id(0) + 1 == get_num_groups(0)) loom_write_count(c, first_run + runs);

  // The totals of the runs that end in the tile. The first of them may have begun before it.
  const uint carried = ~shared.masks[0] & 1, closed = shared.masks[LOOM_GROUP];
  uint ends = heads >> 1 | (id + 1 < LOOM_GROUP ? loom_heads_of(&shared, id + 1) & 1 : 0) << (LOOM_HELD - 1);
  if (id == last / LOOM_HELD) ends |= closed << last % LOOM_HELD;
  uint place = runs_before + (heads & 1) + carried - 1;
  before[0] = prefix.last.term;
  LOOM_EACH(k, LOOM_HELD) {
    const int lane = k / LOOM_LANE, d = lane & -lane;
    if (k % LOOM_LANE == 0 && lane != 0) {
      before[lane] =
          loom_continue(c, before[lane - d], tree[lane - 1], LOOM_ANY_OF(heads, k - d * LOOM_LANE, d * LOOM_LANE));
    }
    if (!LOOM_ANY_OF(ends, k, 1)) continue;
    shared.staged.terms[place++] =
        loom_continue(c, before[lane], held[k], LOOM_ANY_OF(heads, lane * LOOM_LANE, k % LOOM_LANE + 1));
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint k = id; k < runs + carried + closed - 1; k += LOOM_GROUP)
    loom_write_term(c, first_run - carried + k, loom_finish_term(c, shared.staged.terms[k]));
  barrier(CLK_LOCAL_MEM_FENCE);

  // The keys of those that begin in it.
  place = runs_before;
  for (uint left = heads; left != 0; left &= left - 1)
    shared.staged.heads[place++] = id * LOOM_HELD + popcount(~left & (left - 1));
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint k = id; k < runs; k += 4 * LOOM_GROUP) {
    loom_key keys[4];
    LOOM_EACH(j, 4) keys[j] = loom_key_of(c, start + shared.staged.heads[min(k + j * LOOM_GROUP, runs - 1)]);
    LOOM_EACH(j, 4) {
      if (k + j * LOOM_GROUP < runs) loom_write_key(c, first_run + k + j * LOOM_GROUP, keys[j]);
    }
  }
}
