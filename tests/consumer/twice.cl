#include <gridloom/grid.cl>

kernel void twice(loom_space space, global float* x) {
  LOOM_FOR(space, i) x[i] *= 2;
}
