// Loop nests of one, two and three levels. No kernel mentions a work-item, a group or an edge.
#include <gridloom/grid.cl>

kernel void squares(loom_space space, long first, global long* out) {
  LOOM_FOR(space, i) out[i - first] = i * i;
}

kernel void laplacian(loom_space space, long cols, global const int* in, global int* out) {
  LOOM_FOR_2D(space, r, c) {
    const long at = r * cols + c;
    out[at] = in[at - cols] + in[at + cols] + in[at - 1] + in[at + 1] - 4 * in[at];
  }
}

kernel void count_in_ball(loom_space space, long radius, global int* count) {
  int mine = 0;
  LOOM_FOR_3D(space, z, y, x) {
    if (x * x + y * y + z * z > radius * radius) continue;
    ++mine;
  }
  atomic_add(count, mine);
}
