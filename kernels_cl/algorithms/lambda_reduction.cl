// A reduction's source and operator (see reduce_tile.cl), from what is generated of a lambda: loom_identity, loom_map,
// loom_join and loom_finish, over a space of LOOM_RANK loops. The source's index counts its points in row-major order.

typedef loom_value loom_element;
typedef loom_value loom_part;
typedef loom_value loom_result;

#define loom_no_part loom_identity
#define loom_join_parts loom_join
LOOM_INLINE loom_part loom_add(const loom_context* c, loom_part part, loom_element element, loom_element pivot,
                               int position) {
  return loom_join(c, part, element);
}
LOOM_INLINE loom_value loom_close(const loom_context* c, loom_part part, loom_element pivot, long first, int count) {
  return part;
}

// How far a point lies along each loop, innermost first.
typedef struct {
  long x, y, z;
} loom_point;

LOOM_INLINE loom_point loom_point_at(const loom_context* c, long at) {
  loom_point point = {at, 0, 0};
  if (LOOM_RANK > 1) {
    point.y = (ulong)point.x / (ulong)c->space.count[0];
    point.x -= point.y * c->space.count[0];
  }
  if (LOOM_RANK > 2) {
    point.z = (ulong)point.y / (ulong)c->space.count[1];
    point.y -= point.z * c->space.count[1];
  }
  return point;
}

// `steps` further along a row, or from its end to the start of the next.
LOOM_INLINE loom_point loom_advance(const loom_context* c, loom_point point, long steps) {
  point.x += steps;
  if (LOOM_RANK > 1 && point.x == c->space.count[0]) point.x = 0, ++point.y;
  if (LOOM_RANK > 2 && point.y == c->space.count[1]) point.y = 0, ++point.z;
  return point;
}

LOOM_INLINE loom_element loom_map_point(const loom_context* c, long along, long y, long z) {
  const long x = c->space.begin[0] + (LOOM_UNIT_STEP ? along : along * c->space.step[0]);
  y = LOOM_INDEX_(c->space, 1, y);
  z = LOOM_INDEX_(c->space, 2, z);
  return loom_map(c, LOOM_RANK == 1 ? x : LOOM_RANK == 2 ? y : z, LOOM_RANK == 2 ? x : y, x);
}

LOOM_INLINE loom_element loom_load(const loom_context* c, long at) {
  const loom_point point = loom_point_at(c, at);
  return loom_map_point(c, point.x, point.y, point.z);
}

#ifdef LOOM_IS_PACKED
LOOM_INLINE bool loom_aligned(const loom_context* c, long at) {
  return (LOOM_UNIT_STEP || c->space.step[0] == 1) && LOOM_IS_PACKED(c, c->space.begin[0] + at);
}
LOOM_INLINE void loom_load4(const loom_context* c, long at, int apart, loom_element* four) {
  LOOM_EACH(k, 4 / LOOM_ADJACENT) loom_map_adjacent(c, c->space.begin[0] + at + k * apart, four + k * LOOM_ADJACENT);
}
#else
// Single elements coalesce best. But each run takes a join across the team, and with more loops a division too.
#define LOOM_ADJACENT (LOOM_RANK == 1 && sizeof(loom_value) <= 32 ? 1 : 4)
LOOM_INLINE bool loom_aligned(const loom_context* c, long at) { return true; }
LOOM_INLINE void loom_load4(const loom_context* c, long at, int apart, loom_element* four) {
  loom_point point = loom_point_at(c, at);
  LOOM_EACH(k, 4) {
    four[k] = loom_map_point(c, point.x, point.y, point.z);
    point = loom_advance(c, point, LOOM_ADJACENT == 1 ? apart : 1);
  }
}
#endif

// A loop along a row needs no division, and vectorizes.
#if LOOM_RANK > 1
#define LOOM_STAGED
LOOM_INLINE void loom_stage(const loom_context* c, long at, int count, loom_element* staged) {
  loom_point point = loom_point_at(c, at);
  for (long done = 0; done < count;) {
    const long run = min(count - done, c->space.count[0] - point.x);
    LOOM_VECTORIZE for (long k = 0; k < run; ++k) staged[done + k] = loom_map_point(c, point.x + k, point.y, point.z);
    point = loom_advance(c, point, run);
    done += run;
  }
}
#endif
