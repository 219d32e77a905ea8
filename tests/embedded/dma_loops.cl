// Ways of buffering. Each kernel reverses every tile of `a`, and adds `b`; the last tile is ragged.
#include <gridloom/dma.cl>

#define TILE 200
#define ITEMS 64
#define PARAMETERS global const int *a, global const int *b, global const uint *identity, global int *out, long n
#define TILES ((n + TILE - 1) / TILE)
#define COUNT(tile) (uint) min((long)TILE, n - (tile)*TILE)
#define EACH(k, tile) for (uint k = get_local_id(0); k < COUNT(tile); k += ITEMS)

LOOM_DMA_RING(ring, 0, DEPTH, 32, ITEMS, ITEMS)
kernel void ring_twice(PARAMETERS) {
  local int buffer[LOOM_DMA_DEPTH(ring)][TILE] LOOM_DMA_ALIGNED;
  LOOM_DMA_FOR(ring, tile, slot, get_group_id(0), TILES, get_num_groups(0),
               loom_load_sequential(buffer[slot], a + tile * TILE, COUNT(tile))) {
    EACH(k, tile) out[tile * TILE + k] = buffer[slot][COUNT(tile) - 1 - k];
    if (n > 0) continue;
    EACH(k, tile) out[tile * TILE + k] = 0;
  }
  LOOM_DMA_FOR(ring, tile, slot, get_group_id(0), TILES, get_num_groups(0),
               loom_gather(buffer[slot], b, identity + tile * TILE, COUNT(tile), 1)) {
    EACH(k, tile) out[tile * TILE + k] += buffer[slot][k];
  }
}

LOOM_DMA_RING(ring, 0, DEPTH, 32, ITEMS, ITEMS)
kernel void ring_custom(PARAMETERS) {
  local int left[LOOM_DMA_DEPTH(ring)][TILE] LOOM_DMA_ALIGNED, right[LOOM_DMA_DEPTH(ring)][TILE], sums[TILE];
  LOOM_DMA_FOR_CUSTOM(ring, tile, slot, get_group_id(0), TILES, get_num_groups(0), {
    loom_execute_dma_no_sync(ring, loom_load_sequential(left[slot], a + tile * TILE, COUNT(tile)));
    for (uint k = loom_dma_index(ring); k < COUNT(tile); k += loom_dma_size(ring))
      loom_dma_copy(&right[slot][COUNT(tile) - 1 - k], b + tile * TILE + k);
  }) {
    EACH(k, tile) sums[k] = left[slot][k] + right[slot][k];
    loom_compute_barrier(ring);
    EACH(k, tile) out[tile * TILE + k] = sums[COUNT(tile) - 1 - k];
  }
}

#if DEPTH == 2
// Two objects load at once, and a third, on the first one's work-items, stores.
LOOM_DMA(first, 0, 32, ITEMS, ITEMS)
LOOM_DMA(second, 1, 64, ITEMS, ITEMS + 32)
LOOM_DMA(drain, 2, 32, ITEMS, ITEMS)
kernel void by_hand(PARAMETERS) {
  local int left[TILE] LOOM_DMA_ALIGNED, right[TILE], sums[TILE] LOOM_DMA_ALIGNED;
  for (long tile = get_group_id(0); tile < TILES; tile += get_num_groups(0)) {
    loom_start_async_dma(first);
    loom_start_async_dma(second);
    loom_execute_dma(first, loom_load_sequential(left, a + tile * TILE, COUNT(tile)));
    if (loom_owns_this_thread(second)) {
      loom_wait_for_dma_start(second);
      for (uint k = loom_dma_index(second); k < COUNT(tile); k += loom_dma_size(second)) right[k] = b[tile * TILE + k];
      loom_finish_async_dma(second);
    }
    loom_wait_for_dma_finish(first);
    loom_wait_for_dma_finish(second);
    if (loom_computes(first)) EACH(k, tile) sums[k] = left[COUNT(tile) - 1 - k] + right[k];
    loom_start_async_dma(drain);
    loom_execute_dma(drain, loom_store_sequential(out + tile * TILE, sums, COUNT(tile)));
    loom_wait_for_dma_finish(drain);
  }
}

// The next tile is on its way while this one is used.
LOOM_DMA(even, 0, 32, ITEMS, ITEMS)
LOOM_DMA(odd, 1, 32, ITEMS, ITEMS + 32)
kernel void double_buffered(PARAMETERS) {
  local int buffer[2][TILE] LOOM_DMA_ALIGNED;
#define FILL(dma, slot, tile) \
  loom_start_async_dma(dma);  \
  loom_execute_dma(dma, loom_load_sequential(buffer[slot], a + (tile)*TILE, (tile) < TILES ? COUNT(tile) : 0))
#define USE(dma, slot, tile)                \
  loom_wait_for_dma_finish(dma);            \
  if (loom_computes(dma) && (tile) < TILES) \
  EACH(k, tile) out[(tile)*TILE + k] = buffer[slot][COUNT(tile) - 1 - k] + b[(tile)*TILE + k]
  const long step = get_num_groups(0);
  FILL(even, 0, (long)get_group_id(0));
  for (long tile = get_group_id(0); tile < TILES; tile += 2 * step) {
    FILL(odd, 1, tile + step);
    USE(even, 0, tile);
    FILL(even, 0, tile + 2 * step);
    USE(odd, 1, tile + step);
  }
  loom_wait_for_dma_finish(even);
}

LOOM_DMA(dma, 0, 0, ITEMS, 0)
kernel void no_sync(PARAMETERS) {
  local int buffer[TILE] LOOM_DMA_ALIGNED;
  for (long tile = get_group_id(0); tile < TILES; tile += get_num_groups(0)) {
    loom_execute_dma_no_sync(dma, loom_load_sequential(buffer, a + tile * TILE, COUNT(tile)));
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH(k, tile) out[tile * TILE + k] = buffer[COUNT(tile) - 1 - k] + b[tile * TILE + k];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}
#endif
