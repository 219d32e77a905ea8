// Tiles of 8 KiB staged to 256 compute work-items, which do FMAS multiply-adds for each element.
#include <gridloom/dma.cl>

#define TILE 2048
#define ITEMS 256

// Each work-item reads what others have loaded.
float consume(local const float* tile) {
  float total = 0;
#pragma unroll
  for (uint k = 0; k < TILE; k += ITEMS) {
    const float value = tile[k + ((uint)get_local_id(0) + 1) % ITEMS];
    float result = value;
#pragma unroll
    for (int step = 0; step < FMAS; ++step) result = fma(result, 0.5f, value);
    total += result;
  }
  return total;
}

LOOM_DMA_RING(ring, 0, 4, 128, ITEMS, ITEMS)
kernel void with_dma(global const float4* in, long tiles, global float* out) {
  local float4 buffer[LOOM_DMA_DEPTH(ring)][TILE / 4];
  float total = 0;
  LOOM_DMA_FOR(ring, tile, slot, get_group_id(0), tiles, get_num_groups(0),
               loom_load_sequential(buffer[slot], in + tile * (TILE / 4), TILE / 4)) {
    total += consume((local const float*)buffer[slot]);
  }
  if (loom_computes(ring)) out[get_group_id(0) * ITEMS + get_local_id(0)] = total;
}

// The peers use nothing of gridloom's.

kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void copy_then_barrier(global const float4* in, long tiles,
                                                                                 global float* out) {
  local float4 buffer[TILE / 4];
  float total = 0;
  for (long tile = get_group_id(0); tile < tiles; tile += get_num_groups(0)) {
#pragma unroll
    for (uint k = 0; k < TILE / 4; k += ITEMS)
      buffer[k + get_local_id(0)] = in[tile * (TILE / 4) + k + get_local_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    total += consume((local const float*)buffer);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[get_global_id(0)] = total;
}

kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void two_async_copies(global const float4* in, long tiles,
                                                                                global float* out) {
  local float4 buffer[2][TILE / 4];
  float total = 0;
  event_t event = async_work_group_copy(buffer[0], in + get_group_id(0) * (TILE / 4), TILE / 4, 0);
  for (long tile = get_group_id(0), slot = 0; tile < tiles; tile += get_num_groups(0), slot ^= 1) {
    wait_group_events(1, &event);
    barrier(CLK_LOCAL_MEM_FENCE);
    const long next = tile + get_num_groups(0);
    if (next < tiles) event = async_work_group_copy(buffer[slot ^ 1], in + next * (TILE / 4), TILE / 4, 0);
    total += consume((local const float*)buffer[slot]);
  }
  out[get_global_id(0)] = total;
}
