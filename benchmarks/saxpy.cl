#include <gridloom/grid.cl>

kernel void saxpy(loom_space space, float a, global const float* x, global float* y) {
  LOOM_FOR(space, i) y[i] += a * x[i];
}
