// The peer of the radius-4 stencil: the usual fast kernel, with a clamped boundary. A group copies a plane's tile and
// its halo, meets at a barrier, and computes; each work-item keeps its columns along z in registers.
// SIDE is a multiple of the tile, which is TILE_X by TILE_Y; a work-item takes ROWS points of it, one above another.
#pragma OPENCL FP_CONTRACT OFF
#define R 4
#define EACH(k, count) _Pragma("unroll") for (int k = 0; k < (count); ++k)

kernel __attribute__((reqd_work_group_size(TILE_X, TILE_Y / ROWS, 1))) void star(global const float* restrict in,
                                                                                 global float* restrict out,
                                                                                 constant float* weights, int run) {
  local float tile[TILE_Y + 2 * R][TILE_X + 2 * R];
  const int tx = get_local_id(0), ty = get_local_id(1), top = get_group_id(1) * TILE_Y;
  const int x = get_global_id(0), y = top + ty * ROWS, first = get_group_id(2) * run;
  float column[ROWS][2 * R + 1];
  EACH(r, ROWS) EACH(k, 2 * R) column[r][k + 1] = in[(clamp(first + k - R, 0, SIDE - 1) * SIDE + y + r) * SIDE + x];
  for (int z = first; z < first + run; ++z) {
    global const float* plane = in + z * SIDE * SIDE;
    EACH(r, ROWS) {
      EACH(k, 2 * R) column[r][k] = column[r][k + 1];
      column[r][2 * R] = in[(min(z + R, SIDE - 1) * SIDE + y + r) * SIDE + x];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (ty < R) {
      tile[ty][R + tx] = plane[max(top + ty - R, 0) * SIDE + x];
      tile[R + TILE_Y + ty][R + tx] = plane[min(top + TILE_Y + ty, SIDE - 1) * SIDE + x];
    }
    EACH(r, ROWS) {
      const int side = tx < R ? tx - R : TILE_X + tx - R;
      if (tx < 2 * R) tile[R + ty * ROWS + r][R + side] = plane[(y + r) * SIDE + clamp(x - tx + side, 0, SIDE - 1)];
      tile[R + ty * ROWS + r][R + tx] = column[r][R];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH(r, ROWS) {
      const int row = R + ty * ROWS + r, at = R + tx;
      float total = weights[0] * column[r][R];
      EACH(k, R) {
        const int d = k + 1;
        total += weights[d] * (column[r][R - d] + column[r][R + d] + tile[row - d][at] + tile[row + d][at] +
                               tile[row][at - d] + tile[row][at + d]);
      }
      out[(z * SIDE + y + r) * SIDE + x] = total;
    }
  }
}
