// A stencil (see stencil.cl) on a GPU. A work-group moves a tile through a run of planes, each staged once with its
// halo. A work-item has four points in a row. It keeps their column through the planes in registers, and reads other
// neighbours four at a time from the LOOM_KEPT planes that stay in local memory.
#include <gridloom/dma.cl>

#define LOOM_MARGIN ((LOOM_REACH_X + 3) / 4 * 4)
#define LOOM_PITCH (LOOM_TILE_X + 2 * LOOM_MARGIN)
#define LOOM_STAGED_ROWS (LOOM_TILE_Y + 2 * LOOM_REACH_Y)
#define LOOM_PLANE (LOOM_PITCH * LOOM_STAGED_ROWS)
#define LOOM_COMPUTE (LOOM_TILE_X / 4 * LOOM_TILE_Y)

typedef LOOM_PASTE(LOOM_ELEMENT, 4) loom_four;

struct loom_window {
  local const loom_element* first;  // The work-item's first point, in the first buffer.
  uint buffers, newest;             // The newest is the plane LOOM_REACH_Z ahead.
  loom_four column[2 * LOOM_REACH_Z + 1];
  int lane;
};

LOOM_INLINE loom_four loom_staged_four(const loom_window* w, int dz, int offset) {
  const uint back = LOOM_REACH_Z - dz, buffer = w->newest >= back ? w->newest - back : w->newest + w->buffers - back;
  return *(local const loom_four*)(w->first + buffer * LOOM_PLANE + offset);
}

LOOM_INLINE loom_element loom_tap(const loom_window* w, int dz, int dy, int dx) {
  const int at = w->lane + dx, offset = dy * LOOM_PITCH + (at & ~3);
  const loom_four four = offset == 0 ? w->column[LOOM_REACH_Z + dz] : loom_staged_four(w, dz, offset);
  return (at & 3) == 0 ? four.s0 : (at & 3) == 1 ? four.s1 : (at & 3) == 2 ? four.s2 : four.s3;
}

LOOM_INLINE loom_transfer loom_plane_transfer(loom_space space, global const loom_element* in, long3 start, long z,
                                              local loom_element* to, global const void* outside) {
  const long width = space.count[0], height = space.count[1], plane = loom_bound(z, space.count[2], LOOM_BOUNDARY);
  const bool beyond = LOOM_BOUNDARY == LOOM_CONSTANT && plane < 0;
  const loom_image image = {in + (beyond ? 0 : plane * height * width), height, width, width, LOOM_BOUNDARY, outside};
  return loom_with_width(loom_load_halo(to, LOOM_PITCH, image, beyond ? height : start.y - LOOM_REACH_Y,
                                        start.x - LOOM_MARGIN, LOOM_STAGED_ROWS, LOOM_PITCH, 0, true),
                         !LOOM_WIDE_IN                ? sizeof(loom_element)
                         : sizeof(loom_element) <= 4 ? sizeof(loom_four)
                                                     : 16);
}

// The first `count` of a work-item's points, if that is at least one.
LOOM_INLINE void loom_four_points(const loom_context* c, loom_window* window, global loom_result* to, long z, long y,
                                  long x, int count) {
  loom_result four[4];
  LOOM_EACH(lane, 4) {
    window->lane = lane;
    if (lane < count) four[lane] = loom_point(c, window, z, y, x + lane);
  }
#if LOOM_WIDE_OUT
#define LOOM_STORE_RESULTS(T) LOOM_STORE_FOUR(T, four, to)
  LOOM_STORE_RESULTS(LOOM_RESULT);
#else
  LOOM_EACH(lane, 4) {
    if (lane < count) to[lane] = four[lane];
  }
#endif
}

LOOM_DMA_RING(ring, 0, LOOM_DEPTH, 64, LOOM_COMPUTE, LOOM_COMPUTE)
kernel void loom_stencil(LOOM_STENCIL_PARAMETERS) {
  enum { buffers = LOOM_DMA_DEPTH(ring) + LOOM_KEPT };
  local loom_four staged[buffers * LOOM_PLANE / 4];
  local loom_element* const planes = (local loom_element*)staged;
  const loom_context context = LOOM_CONTEXT;
  const loom_context* c = &context;
  const long width = space.count[0], height = space.count[1];
  const long3 start = loom_block_start(space, LOOM_TILE_X, LOOM_TILE_Y, block_z);
  const uint row = (uint)get_local_id(0) / (LOOM_TILE_X / 4), first = (uint)get_local_id(0) % (LOOM_TILE_X / 4) * 4;
  const long y = start.y + row, x = start.x + first;
  const int count = y < height ? clamp(width - x, 0l, 4l) : 0;
  global loom_result* to = LOOM_ARRAY(loom_result, out) + (start.z * height + y) * width + x;
  loom_window window = {planes + (row + LOOM_REACH_Y) * LOOM_PITCH + LOOM_MARGIN + first, buffers};

  LOOM_DMA_FOR(ring, turn, slot, 0, min(block_z, space.count[2] - start.z) + 2 * LOOM_REACH_Z, 1,
               loom_plane_transfer(space, LOOM_ARRAY(const loom_element, in), start, start.z - LOOM_REACH_Z + turn,
                                   planes + (uint)turn % buffers * LOOM_PLANE, LOOM_ARRAY(const void, outside))) {
    window.newest = (uint)turn % buffers;
    LOOM_EACH(k, 2 * LOOM_REACH_Z) window.column[k] = window.column[k + 1];
    window.column[2 * LOOM_REACH_Z] = loom_staged_four(&window, LOOM_REACH_Z, 0);
    if (turn < 2 * LOOM_REACH_Z) continue;
    const long z = start.z + turn - 2 * LOOM_REACH_Z;
    if (count == 4) {
      loom_four_points(c, &window, to, z, y, x, 4);
    } else if (!LOOM_WIDE_IN && !LOOM_WIDE_OUT && count > 0) {
      loom_four_points(c, &window, to, z, y, x, count);
    }
    to += height * width;
  }
}
