// What a stencil's schedules share. An image counts as a volume whose planes are its rows.
//
// The generated lambda defines loom_point, which reads its neighbours through loom_tap, and loom_outside, a constant
// boundary's value. Each schedule defines loom_tap, loom_window and the kernel. LOOM_REACH_X, _Y and _Z are the largest
// offsets.
#include <gridloom/detail/boundary.cl>

typedef LOOM_ELEMENT loom_element;
typedef LOOM_RESULT loom_result;
typedef struct loom_window loom_window;
LOOM_INLINE loom_element loom_tap(const loom_window* window, int dz, int dy, int dx);

#define LOOM_STENCIL_PARAMETERS \
  LOOM_PARAMETERS, LOOM_INPUT(in), LOOM_OUTPUT(out), long block_x, long block_y, long block_z

// loom_plane maps plane `z`, which may be out of range, to a plane of the input, or to -1 for a constant boundary. With
// LOOM_GHOSTS the input has LOOM_REACH_Z extra planes at each end, so no boundary rule applies.
#define LOOM_LEAD (LOOM_GHOSTS ? LOOM_REACH_Z : 0)
LOOM_INLINE long loom_plane(long z, long planes) {
  return LOOM_GHOSTS ? z + LOOM_LEAD : loom_bound(z, planes, LOOM_BOUNDARY);
}

// The first point of this work-group's block.
LOOM_INLINE long3 loom_block_start(loom_space space, long block_x, long block_y, long block_z) {
  const uint across = (space.count[0] + block_x - 1) / block_x, down = (space.count[1] + block_y - 1) / block_y;
  const uint group = get_group_id(0);
  return (long3)(group % across * block_x, group / across % down * block_y, group / across / down * block_z);
}
