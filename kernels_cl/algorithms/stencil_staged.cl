// A stencil (see stencil.cl) on a GPU, with 2.5-D blocking. A work-group sweeps an xy tile through consecutive planes,
// and stages each plane in local memory once, with its halo. A work-item computes four points adjacent in x. It keeps
// their neighbours along z in registers, and reads the others four at a time from local memory, where LOOM_KEPT earlier
// planes stay.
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

// Every plane is staged in the same pattern, so a work-item computes its addresses once, rather than calling
// loom_load_halo() for each plane. With LOOM_WIDE_IN it copies vectors of four inside the volume, and single elements
// for the halo beyond the ends of a row.
#if LOOM_WIDE_IN
typedef loom_four loom_piece;
#else
typedef loom_element loom_piece;
#endif
#define LOOM_PIECE (LOOM_WIDE_IN ? 4 : 1)
#define LOOM_PIECES ((LOOM_PLANE / LOOM_PIECE + LOOM_COMPUTE - 1) / LOOM_COMPUTE)
#define LOOM_BESIDE ((LOOM_WIDE_IN * 2 * LOOM_REACH_X * LOOM_STAGED_ROWS + LOOM_COMPUTE - 1) / LOOM_COMPUTE)

#define LOOM_FROM_CONSTANT -1
#define LOOM_FROM_NOWHERE -2

// What a work-item copies: `pieces` and `beside` are offsets in an input plane, and `beside_to` in a staged one.
typedef struct {
  int pieces[LOOM_PIECES];
  int beside[LOOM_BESIDE + 1], beside_to[LOOM_BESIDE + 1];
} loom_share;

// Hides a value's origin from NVIDIA's compiler, which would otherwise recompute it in every iteration.
LOOM_INLINE int loom_kept(int value) {
#if LOOM_PTX
  asm volatile("" : "+r"(value));
#endif
  return value;
}

LOOM_INLINE int loom_source(loom_space space, long3 start, int row, int column) {
  const long y = loom_bound(start.y - LOOM_REACH_Y + row, space.count[1], LOOM_BOUNDARY);
  const long x = loom_bound(start.x - LOOM_MARGIN + column, space.count[0], LOOM_BOUNDARY);
  return (y | x) < 0 ? LOOM_FROM_CONSTANT : y * space.count[0] + x;
}

LOOM_INLINE void loom_plan_share(loom_space space, long3 start, loom_share* share) {
  const int id = get_local_id(0), end = min(space.count[0] - start.x + LOOM_MARGIN, (long)LOOM_PITCH);
  LOOM_EACH(k, LOOM_PIECES) {
    const int at = (id + k * LOOM_COMPUTE) * LOOM_PIECE, row = at / LOOM_PITCH, column = at % LOOM_PITCH;
    const bool moves = at < LOOM_PLANE && (!LOOM_WIDE_IN || (start.x + column >= LOOM_MARGIN && column < end));
    share->pieces[k] = loom_kept(moves ? loom_source(space, start, row, column) : LOOM_FROM_NOWHERE);
  }
#if LOOM_BESIDE
  LOOM_EACH(k, LOOM_BESIDE) {
    const int at = id + k * LOOM_COMPUTE, row = at / (2 * LOOM_REACH_X), side = at % (2 * LOOM_REACH_X) - LOOM_REACH_X;
    const int column = side + (side < 0 ? LOOM_MARGIN - (int)min(start.x, (long)LOOM_PITCH) : end);
    const bool moves = row < LOOM_STAGED_ROWS && column >= 0 && column < LOOM_PITCH;
    share->beside[k] = loom_kept(moves ? loom_source(space, start, row, column) : LOOM_FROM_NOWHERE);
    share->beside_to[k] = loom_kept(row * LOOM_PITCH + column);
  }
#endif
}

#define LOOM_STAGE(T, to, source)                                                                \
  if (LOOM_BOUNDARY == LOOM_CONSTANT && source != LOOM_FROM_NOWHERE && (beyond || source < 0)) { \
    *(to) = (T)outside;                                                                          \
  } else if (source >= 0) {                                                                      \
    loom_dma_copy(to, (global const T*)(from + source));                                         \
  }

LOOM_INLINE void loom_stage_plane(loom_space space, const loom_share* share, global const loom_element* in, long z,
                                  local loom_element* to, loom_element outside) {
  const long plane = loom_plane(z, space.count[2]);
  const bool beyond = plane < 0;
  global const loom_element* from = in + plane * (int)(space.count[0] * space.count[1]);
  LOOM_EACH(k, LOOM_PIECES) {
    LOOM_STAGE(loom_piece, (local loom_piece*)to + (uint)get_local_id(0) + k * LOOM_COMPUTE, share->pieces[k])
  }

  LOOM_EACH(k, LOOM_BESIDE) {
    LOOM_STAGE(loom_element, to + share->beside_to[k], share->beside[k])
  }
}

// Computes and stores the first `count` (1 to 4) of a work-item's points.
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

// No DMA warps: each would be allocated as many registers as a computing warp.
LOOM_DMA_RING(ring, 0, LOOM_DEPTH, 0, LOOM_COMPUTE, 0)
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
  loom_window window = {planes + (row + LOOM_REACH_Y) * LOOM_PITCH + LOOM_MARGIN + first, buffers, buffers - 1};
  loom_share share;
  loom_plan_share(space, start, &share);
  uint filled = buffers - 1;

  // Unrolled by the column's length, the loop renames its registers rather than moving them.
#if LOOM_PTX && LOOM_UNROLL > 1
#pragma unroll LOOM_UNROLL
#endif
  LOOM_DMA_FOR_CUSTOM(ring, turn, slot, 0, min(block_z, space.count[2] - start.z) + 2 * LOOM_REACH_Z, 1, {
    filled = filled + 1 == buffers ? 0 : filled + 1;
    loom_stage_plane(space, &share, LOOM_ARRAY(const loom_element, in), start.z - LOOM_REACH_Z + turn,
                     planes + filled * LOOM_PLANE, loom_outside(c));
  }) {
    window.newest = window.newest + 1 == buffers ? 0 : window.newest + 1;
    LOOM_EACH(k, 2 * LOOM_REACH_Z) window.column[k] = window.column[k + 1];
    window.column[2 * LOOM_REACH_Z] = loom_staged_four(&window, LOOM_REACH_Z, 0);
    if (turn < 2 * LOOM_REACH_Z) continue;
    const long z = space.begin[2] + start.z + turn - 2 * LOOM_REACH_Z;
    if (count == 4) {
      loom_four_points(c, &window, to, z, y, x, 4);
    } else if (!LOOM_WIDE_IN && !LOOM_WIDE_OUT && count > 0) {
      loom_four_points(c, &window, to, z, y, x, count);
    }
    to += height * width;
  }
}
