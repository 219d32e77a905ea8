// Smooths a signal with a triangular window. Each sample is read by nine work-items, so tiles are staged.
#include <gridloom/dma.cl>

#define RADIUS 4
#define TILE 2040
#define COMPUTE_ITEMS 256

// A ring of four buffers, with ids 0 to 3. Where the device has DMA warps, each buffer gets 128 work-items of its own,
// after those that compute.
LOOM_DMA_RING(ring, 0, 4, 128, COMPUTE_ITEMS, COMPUTE_ITEMS)
kernel void smooth(global const float* in, long count, global float* out) {
  local float buffer[LOOM_DMA_DEPTH(ring)][TILE + 2 * RADIUS] LOOM_DMA_ALIGNED;

  // `in` has RADIUS more samples at each end. The groups take tiles in turn, and the last tile may be short.
  LOOM_DMA_FOR(ring, first, slot, get_group_id(0) * TILE, count, get_num_groups(0) * TILE,
               loom_load_sequential(buffer[slot], in + first, min(count - first, (long)TILE) + 2 * RADIUS)) {
    // Only compute work-items come here, and the buffer is full.
    const int length = min(count - first, (long)TILE);
    for (int k = get_local_id(0); k < length; k += COMPUTE_ITEMS) {
      float total = 0;
      for (int d = -RADIUS; d <= RADIUS; ++d) total += (RADIUS + 1 - (d < 0 ? -d : d)) * buffer[slot][RADIUS + k + d];
      out[first + k] = total;
    }
  }
}
