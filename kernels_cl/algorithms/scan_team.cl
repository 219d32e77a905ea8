// A GPU's part of scan_tree.cl: a group takes a tile, and each work-item has one value of it.

// Levels of look-back. Each joins 32 totals of the level below, so seven cover a 32-bit tile index.
#define LOOM_LEVELS 7

typedef struct {
  loom_value tree[LOOM_GROUP];
#if LOOM_SINGLE_PASS
  loom_value earlier[LOOM_LEVELS][LOOM_TEAM];
#endif
} loom_scratch;

LOOM_DEFINE_SHUFFLE_(loom_shuffle_value, loom_value)

// The levels of an up-sweep that lie within sub-groups, for a team in which `count` work-items have a subtree.
LOOM_INLINE loom_value loom_sweep_sub_groups(const loom_context* c, loom_value value, uint count) {
  const uint lane = loom_lane();
  LOOM_EACH(level, 5) {
    if (1u << level >= loom_shuffle_width()) continue;
    const loom_value left = loom_shuffle_value(value, lane - (1 << level));
    if (((lane + 1) & ((2 << level) - 1)) == 0 && lane < count) value = loom_join(c, left, value);
  }
  return value;
}

// A warp shares the work of these helpers, which one team calls alone. Elsewhere its first work-item does it all.
#if LOOM_WARPS
#define LOOM_EACH_LANE(lane, count) for (uint lane = loom_lane(); lane < (count); lane = LOOM_TEAM)
#define LOOM_LANES_MEET() loom_team_barrier()

LOOM_INLINE void loom_team_sweep(const loom_context* c, local loom_value* tree, uint stride, uint count) {
  const uint lane = loom_lane();
  const loom_value value = loom_sweep_sub_groups(c, tree[(lane < count ? lane + 1 : 1) * stride - 1], count);
  if (lane < count && lane % 2 != 0) tree[(lane + 1) * stride - 1] = value;
  loom_team_barrier();
}
#else
#define LOOM_EACH_LANE(lane, count) for (uint lane = 0; lane < (count) && loom_lane() == 0; ++lane)
#define LOOM_LANES_MEET()

LOOM_INLINE void loom_team_sweep(const loom_context* c, local loom_value* tree, uint stride, uint count) {
  if (loom_lane() == 0) LOOM_SWEEP(tree, stride, count)
}
#endif

// A group issues no loads during its look-back, which lasts until the slowest earlier group has loaded its tile. To
// shorten that, each group prefetches a later tile of the input, which is the lambda's first array, into L2.
LOOM_INLINE void loom_fetch_ahead(const loom_context* c, long tile) {
#if LOOM_SINGLE_PASS && LOOM_PTX
  const long bytes = tile * sizeof(*c->a0), start = get_group_id(0) * bytes + (8 << 20);
  if (start + bytes > c->space.count[0] * (long)sizeof(*c->a0)) return;
  for (uint at = get_local_id(0) * 128; at < bytes; at += LOOM_GROUP * 128)
    asm volatile("prefetch.global.L2 [%0];" ::"l"((global const char*)c->a0 + start + at));
#endif
}

// The up-sweep of a tile. Afterwards the first team may read the tile's total; the others need a barrier first.
LOOM_INLINE void loom_sweep_tile(const loom_context* c, loom_value mine, local loom_scratch* scratch) {
  const uint id = get_local_id(0);
  scratch->tree[id] = loom_sweep_sub_groups(c, mine, LOOM_TEAM);
  barrier(CLK_LOCAL_MEM_FENCE);
#if LOOM_WARPS
  if (loom_team() == 0) loom_team_sweep(c, scratch->tree, LOOM_TEAM, LOOM_TEAMS);
#else
  for (uint d = loom_shuffle_width(); d < LOOM_GROUP; d *= 2) {
    const uint last = 2 * d * (id + 1) - 1;
    if (last < LOOM_GROUP) scratch->tree[last] = loom_join(c, scratch->tree[last - d], scratch->tree[last]);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
#endif
}

// Joins onto `prefix` all entries before `index` in a tree, whose `size` must be a constant.
LOOM_INLINE loom_prefix loom_extend_within(const loom_context* c, loom_prefix prefix, local const loom_value* tree,
                                           uint size, uint index) {
#pragma unroll
  for (int bit = 9; bit >= 0; --bit) {
    if (1u << bit < size && (index >> bit & 1) != 0)
      prefix = loom_extend(c, prefix, tree[LOOM_ENTRY_BEFORE(index, bit)]);
  }
  return prefix;
}

#if LOOM_SINGLE_PASS

// Single-pass scan with a hierarchical look-back. A group publishes its tile's total, and waits for earlier groups'
// totals. The last of every 32 also publishes their combined total one level up. So a group reads at most 31 totals on
// each level, and no chain of waits is longer than the number of levels.
LOOM_INLINE ulong loom_slot_of(uint level, uint index) {
  ulong slot = index;
  for (uint below = 0; below < level; ++below) slot += (uint)get_num_groups(0) >> 5 * below;
  return slot;
}

// The total of 32 subtrees, from the tree of the first 31 and the last one.
LOOM_INLINE loom_value loom_complete(const loom_context* c, local const loom_value* tree, loom_value last) {
  for (uint d = 1; d < LOOM_TEAM; d *= 2) last = loom_join(c, tree[LOOM_TEAM - 1 - d], last);
  return last;
}

// The look-back: returns the prefix of all earlier tiles. Call it after loom_sweep_tile. It contains a barrier.
LOOM_INLINE loom_prefix loom_before_group(const loom_context* c, loom_state state, local loom_scratch* scratch) {
  const uint tile = get_group_id(0);
  const bool first = get_local_id(0) == 0;
  loom_value total;
  if (first && get_num_groups(0) > 1) loom_publish(state, tile, total = scratch->tree[LOOM_GROUP - 1]);
  for (uint level = loom_team(); level < LOOM_LEVELS && tile >> 5 * level != 0; level += LOOM_TEAMS) {
    const uint index = tile >> 5 * level, count = index % LOOM_TEAM;
    LOOM_EACH_LANE(lane, count)
    scratch->earlier[level][lane] = loom_await(state, loom_slot_of(level, index - count + lane));
    LOOM_LANES_MEET();
    if (count > 1) loom_team_sweep(c, scratch->earlier[level], 1, count);
    if (first && level == 0 && count == LOOM_TEAM - 1)
      loom_publish(state, loom_slot_of(1, tile / LOOM_TEAM), total = loom_complete(c, scratch->earlier[0], total));
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint level = 2; first && level < LOOM_LEVELS && ((tile + 1) & ((1u << 5 * level) - 1)) == 0; ++level)
    loom_publish(state, loom_slot_of(level, tile >> 5 * level),
                 total = loom_complete(c, scratch->earlier[level - 1], total));
  loom_prefix prefix = loom_first_prefix(c);
  for (int level = (31 - (int)clz(tile | 1)) / 5; level >= 0; --level)
    prefix = loom_extend_within(c, prefix, scratch->earlier[level], LOOM_TEAM, tile >> 5 * level & 31);
  return prefix;
}

#else

LOOM_INLINE loom_prefix loom_before_group(const loom_context* c, loom_state state, local loom_scratch* scratch) {
  barrier(CLK_LOCAL_MEM_FENCE);
  return loom_before_tile(c, state.totals, get_group_id(0));
}

// Ends the first of several passes: stores the tile's total in `state`.
LOOM_INLINE void loom_leave_total(const loom_context* c, loom_value mine, loom_state state,
                                  local loom_scratch* scratch) {
  loom_sweep_tile(c, mine, scratch);
  if (get_local_id(0) == 0) ((global loom_value*)state.totals)[get_group_id(0)] = scratch->tree[LOOM_GROUP - 1];
}

#endif

// The prefix of everything in the input before this work-item's value.
LOOM_INLINE loom_prefix loom_before_item(const loom_context* c, loom_value mine, loom_state state,
                                         local loom_scratch* scratch) {
  loom_sweep_tile(c, mine, scratch);
  return loom_extend_within(c, loom_before_group(c, state, scratch), scratch->tree, LOOM_GROUP, get_local_id(0));
}
