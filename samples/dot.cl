// A dot product as a textbook writes it: multiply, then add up in a tree, one level of groups a pass.
// The host defines T, the elements' type, and SUM, the type that they are added in.
#include <gridloom/grid.cl>

kernel void multiply(loom_space space, global const T* x, global const T* y, global SUM* products) {
  LOOM_FOR(space, i) products[i] = (SUM)x[i] * (SUM)y[i];
}

// Each work-group, whose size is a power of two, turns that many values into one.
kernel void add_up(long count, global const SUM* values, global SUM* sums, local SUM* tree) {
  const uint id = get_local_id(0);
  tree[id] = (long)get_global_id(0) < count ? values[get_global_id(0)] : 0;
  for (uint width = get_local_size(0) / 2; width > 0; width /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < width) tree[id] += tree[id + width];
  }
  if (id == 0) sums[get_group_id(0)] = tree[0];
}
