#include <gridloom/grid.cl>

#include "parts/factor.cl"

kernel void scale(loom_space space, global int* x) {
  LOOM_FOR(space, i) x[i] *= FACTOR;
}
