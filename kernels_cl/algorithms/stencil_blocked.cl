// A stencil (see stencil.cl) on a CPU. A work-item takes a block whose planes stay in the cache while they are needed.
// The boundary is worked out once for each row, so that the loop along it vectorizes.

struct loom_window {
  global const loom_element* in;
  // Where each neighbouring plane starts, and each neighbouring row in a plane. Negative for the constant.
  const long* planes;
  const long* rows;
  const loom_element* padded;  // With LOOM_PADDED: a copy of the point's row, with its halo.
  long x, width;
  loom_element outside;
  bool near_constant;  // Some entries of `planes` or `rows` may be negative.
  bool near_end;       // A neighbour lies beyond an end of the row.
};

LOOM_INLINE loom_element loom_tap(const loom_window* w, int dz, int dy, int dx) {
  if (LOOM_PADDED && dz == 0 && dy == 0) return w->padded[w->x + dx];
  const long plane = w->planes[LOOM_REACH_Z + dz], row = w->rows[LOOM_REACH_Y + dy];
  const long x = w->near_end && dx != 0 ? loom_bound(w->x + dx, w->width, LOOM_BOUNDARY) : w->x + dx;
  if (LOOM_BOUNDARY == LOOM_CONSTANT && w->near_end && x < 0) return w->outside;
  const bool beyond = w->near_constant && (plane | row) < 0;
  const loom_element element = (w->in + (beyond ? 0 : plane + row))[x];
  return beyond ? w->outside : element;
}

LOOM_INLINE void loom_stencil_middle(const loom_context* c, loom_window window, global loom_result* to, long z, long y,
                                     long begin, long end) {
  LOOM_INDEPENDENT_BY(LOOM_ABREAST) for (long x = begin; x < end; ++x) {
    window.x = x;
    to[x] = loom_point(c, &window, c->space.begin[2] + z, y, x);
  }
}

// Copies [begin, end) of a row, and the reach on either side.
LOOM_INLINE void loom_pad(loom_element* padded, global const loom_element* row, long begin, long end, long width,
                          loom_element outside) {
  LOOM_INDEPENDENT for (long x = begin; x < end; ++x) padded[x] = row[x];
  for (long k = -LOOM_REACH_X; k < LOOM_REACH_X; ++k) {
    const long x = k + (k < 0 ? begin : end), from = loom_bound(x, width, LOOM_BOUNDARY);
    padded[x] = from < 0 ? outside : row[from];
  }
}

kernel __attribute__((reqd_work_group_size(1, 1, 1))) void loom_stencil(LOOM_STENCIL_PARAMETERS) {
  const loom_context context = LOOM_CONTEXT;
  const loom_context* c = &context;
  const long width = space.count[0], height = space.count[1], depth = space.count[2];
  const long3 start = loom_block_start(space, block_x, block_y, block_z);
  const long stop = min(start.x + block_x, width);
  const long margin = LOOM_PADDED ? 0 : LOOM_REACH_X;
  const long begin = clamp(margin, start.x, stop), end = clamp(width - margin, begin, stop);
  loom_element buffer[LOOM_PADDED ? LOOM_PADDED + 2 * LOOM_REACH_X : 1];
  loom_element* const padded = buffer + LOOM_REACH_X - start.x;
  long planes[2 * LOOM_REACH_Z + 1], rows[2 * LOOM_REACH_Y + 1];
  for (long z = start.z; z < min(start.z + block_z, depth); ++z) {
    for (int k = 0; k <= 2 * LOOM_REACH_Z; ++k) planes[k] = loom_plane(z + k - LOOM_REACH_Z, depth) * height * width;
    for (long y = start.y; y < min(start.y + block_y, height); ++y) {
      for (int k = 0; k <= 2 * LOOM_REACH_Y; ++k)
        rows[k] = loom_bound(y + k - LOOM_REACH_Y, height, LOOM_BOUNDARY) * width;
      // Of all the next row's neighbours, only the last has not been read yet.
      const long ahead = planes[2 * LOOM_REACH_Z] + rows[2 * LOOM_REACH_Y] + width;
      for (long x = start.x; LOOM_REACH_Y != 0 && x < stop; x += (63 + sizeof(loom_element)) / sizeof(loom_element))
        LOOM_PREFETCH(LOOM_ARRAY(const loom_element, in) + ahead + x);
      global loom_result* to = LOOM_ARRAY(loom_result, out) + (z * height + y) * width;
      loom_window window = {
          LOOM_ARRAY(const loom_element, in), planes, rows, padded, 0, width, loom_outside(c), false, false};
      if (LOOM_PADDED)
        loom_pad(padded, window.in + ((z + LOOM_LEAD) * height + y) * width, begin, end, width, window.outside);
      if (LOOM_BOUNDARY == LOOM_CONSTANT &&
          (planes[0] | planes[2 * LOOM_REACH_Z] | rows[0] | rows[2 * LOOM_REACH_Y]) < 0) {
        window.near_constant = true;
        loom_stencil_middle(c, window, to, z, y, begin, end);
      } else {
        loom_stencil_middle(c, window, to, z, y, begin, end);
      }
      window.near_constant = LOOM_BOUNDARY == LOOM_CONSTANT;
      window.near_end = true;
      for (long k = start.x; !LOOM_PADDED && k < stop - (end - begin); ++k) {
        window.x = k < begin ? k : k + end - begin;
        to[window.x] = loom_point(c, &window, space.begin[2] + z, y, window.x);
      }
    }
  }
}
