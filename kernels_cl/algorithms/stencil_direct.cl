// A stencil (see stencil.cl) that reads every neighbour from global memory. It suits any element type and footprint.

struct loom_window {
  global const loom_element* in;
  long width, height, planes;
  long z, y, x;
  loom_element outside;
  bool inside;  // No neighbour lies beyond the volume.
  LOOM_LAST_MEMBER
};

LOOM_INLINE loom_element loom_tap(const loom_window* w, int dz, int dy, int dx) {
  if (w->inside)
    return w->in[((w->z + LOOM_LEAD) * w->height + w->y) * w->width + w->x + (dz * w->height + dy) * w->width + dx];
  const long z = loom_plane(w->z + dz, w->planes), y = loom_bound(w->y + dy, w->height, LOOM_BOUNDARY),
             x = loom_bound(w->x + dx, w->width, LOOM_BOUNDARY);
  if (LOOM_BOUNDARY == LOOM_CONSTANT && (z | y | x) < 0) return w->outside;
  return w->in[(z * w->height + y) * w->width + x];
}

kernel void loom_stencil(LOOM_STENCIL_PARAMETERS) {
  const loom_context context = LOOM_CONTEXT;
  const loom_context* c = &context;
  const long width = space.count[0], height = space.count[1], planes = space.count[2];
  LOOM_FOR_3D(space, plane, y, x) {
    const long z = plane - space.begin[2];
    loom_window window = {LOOM_ARRAY(const loom_element, in), width, height, planes, z, y, x, loom_outside(c), true};
    global loom_result* to = LOOM_ARRAY(loom_result, out) + (z * height + y) * width + x;
    if (x >= LOOM_REACH_X && x + LOOM_REACH_X < width && y >= LOOM_REACH_Y && y + LOOM_REACH_Y < height &&
        z >= LOOM_REACH_Z && z + LOOM_REACH_Z < planes) {
      *to = loom_point(c, &window, plane, y, x);
    } else {
      window.inside = false;
      *to = loom_point(c, &window, plane, y, x);
    }
  }
}
