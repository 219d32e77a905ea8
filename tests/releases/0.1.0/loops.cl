// <gridloom/grid.cl> and <gridloom/random.cl>.
#include <gridloom/grid.cl>
#include <gridloom/random.cl>
#include <scale.cl>

kernel void line(loom_space space, REAL a, global const REAL* x, global REAL* y) {
  LOOM_FOR(space, i) {
    if (i == 1) continue;
    if (i == 2) break;
    y[i] += a * scaled(x[i]) + loom_size(space);
  }
}

kernel void plane(loom_space space, global long* out) {
  LOOM_FOR_2D(space, r, c) out[3 * r + c] = 10 * r + c;
}

kernel void volume(loom_space space, constant ulong* seed, global ulong* out) {
  LOOM_FOR_3D(space, z, y, x) out[4 * z + 2 * y + x] = loom_random_bits(*seed, z, 2 * y + x);
}
