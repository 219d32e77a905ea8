// Part of reduce_segments.cl on a GPU, where segments are short on average. A work-item takes a segment of up to
// LOOM_ALONE elements, from a window of LOOM_WINDOW that its group has copied to local memory with dense loads. Longer
// segments have a kernel of their own, since they need more registers.
#if LOOM_ALONE != 64
#error "loom_reduce_copied joins four sixteens"
#endif
#define LOOM_WINDOW ((sizeof(loom_element) > 4 ? 12 : 16) * LOOM_GROUP)

LOOM_INLINE loom_part loom_copied_eight(const loom_context* c, local const loom_element* from, int count,
                                        loom_element pivot, int first) {
  loom_part lanes[8];
  LOOM_EACH(k, 8) {
    lanes[k] = loom_no_part(c);
    if (first + k < count) lanes[k] = loom_add(c, lanes[k], from[first + k], pivot, first + k);
  }
  return LOOM_JOIN_EIGHT(c, loom_join_parts, lanes);
}

LOOM_INLINE loom_value loom_reduce_copied(const loom_context* c, loom_tile tile, local const loom_element* from) {
  const loom_element pivot = loom_pivot_of(c, tile);
  loom_part sixteens[LOOM_ALONE / 16];
  LOOM_EACH(k, LOOM_ALONE / 16) {
    sixteens[k] = loom_no_part(c);
    if (16 * k >= tile.count) continue;
    sixteens[k] = loom_join_parts(c, loom_copied_eight(c, from, tile.count, pivot, 16 * k),
                                  loom_copied_eight(c, from, tile.count, pivot, 16 * k + 8));
  }
  return loom_close_tile(c, LOOM_JOIN_FOUR(sixteens), pivot, tile);
}

// `has_rest` gets a byte for each group, which says whether it has a longer segment.
#define LOOM_SHORT_PARAMETERS LOOM_PARAMETERS, LOOM_SEGMENT_PARAMETERS, LOOM_OUTPUT(out), LOOM_OUTPUT(has_rest)
LOOM_KERNEL void loom_reduce_short(LOOM_SHORT_PARAMETERS) {
  const loom_context context = LOOM_CONTEXT;
  const loom_context* c = &context;
  const loom_segments segments = LOOM_GIVEN_SEGMENTS;
  local loom_element window[LOOM_WINDOW];
  local int first_pending, has_long;
  const int id = get_local_id(0);
  const long first = get_group_id(0) * (long)LOOM_GROUP;
  const long end = loom_offset(segments, min(first + LOOM_GROUP, segments.sizes.count));
  long start = loom_offset(segments, first);
  const loom_tile own = loom_segment_tile(segments, min(first + id, segments.sizes.count - 1), LOOM_ALONE);
  bool is_pending = first + id < segments.sizes.count && own.count <= LOOM_ALONE;
  bool goes_on;
  if (id == 0) has_long = 0;
  do {
    const int length = min(end - start, (long)LOOM_WINDOW);
    loom_element loaded[LOOM_WINDOW / LOOM_GROUP];
    LOOM_EACH(k, LOOM_WINDOW / LOOM_GROUP) {
      if (k * LOOM_GROUP + id < length) loaded[k] = loom_load(c, start + id + k * LOOM_GROUP);
    }
    LOOM_EACH(k, LOOM_WINDOW / LOOM_GROUP) {
      if (k * LOOM_GROUP + id < length) window[k * LOOM_GROUP + id] = loaded[k];
    }
    if (id == 0) first_pending = LOOM_GROUP;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (is_pending && own.at + own.count <= start + length) {
      loom_store(c, loom_reduce_copied(c, own, window + (own.at - start)), LOOM_ARRAY(char, out), first + id, true);
      is_pending = false;
    }
    if (is_pending) atomic_min(&first_pending, id);
    if (own.count > LOOM_ALONE) atomic_or(&has_long, 1);
    barrier(CLK_LOCAL_MEM_FENCE);
    goes_on = first_pending < LOOM_GROUP;
    if (goes_on) start = loom_offset(segments, first + first_pending);
    barrier(CLK_LOCAL_MEM_FENCE);
  } while (goes_on);
  if (id == 0) LOOM_ARRAY(uchar, has_rest)[get_group_id(0)] = has_long;
}
