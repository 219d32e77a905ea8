// <gridloom/dma.cl>. x[k] is k, and kernels run as one group.
#include <gridloom/dma.cl>

#define ME get_local_id(0)

LOOM_DMA_RING(ring, 0, 2, 32, 32, 32)
kernel void rings(global const int* x, global const int* rows, global int* out) {
  local int buffer[LOOM_DMA_DEPTH(ring)][64] LOOM_DMA_ALIGNED;
  int total = 0;
  LOOM_DMA_FOR(ring, tile, slot, 0, 3, 1, loom_load_sequential(buffer[slot], x + 32 * tile, 32)) {
    total += buffer[slot][31 - ME];
  }
  LOOM_DMA_FOR_CUSTOM(ring, tile, slot, 1, 4, 2, {
    loom_execute_dma_no_sync(ring, loom_load_sequential(buffer[slot], x + tile, 32));
    for (uint k = loom_dma_index(ring); k < 32; k += loom_dma_size(ring)) loom_dma_copy(&buffer[slot][32 + k], x + k);
  }) {
    total += 1000 * (buffer[slot][ME] - buffer[slot][32 + ME]);
  }
  if (loom_computes(ring)) out[ME] = total;
}

void move(loom_dma dma, loom_transfer transfer, loom_dma_state* loom_state) {
  loom_start_async_dma(dma);
  loom_execute_dma(dma, transfer);
  loom_wait_for_dma_finish(dma);
}

LOOM_DMA(dma, 0, 32, 32, 32)
kernel void patterns(global const int* x, global const int* rows, global int* out) {
  local int tile[16] LOOM_DMA_ALIGNED;
  move(dma, loom_load_strided(tile, 2, x, 10, 2, 2), loom_state);
  move(dma, loom_store_strided(out, 1, tile + 1, 2, 2, 1), loom_state);
  move(dma, loom_gather(tile, x, rows, 2, 2), loom_state);
  move(dma, loom_with_width(loom_store_sequential(out + 2, tile, 4), 4), loom_state);
  move(dma, loom_scatter(out + 6, tile, rows, 2, 1), loom_state);
  const int boundaries[] = {LOOM_CLAMP, LOOM_WRAP, LOOM_MIRROR, LOOM_CONSTANT};
  for (int k = 0; k < 4; ++k) {
    const loom_image image = {x + 1, 3, 3, 10, boundaries[k], x + 99};
    move(dma, loom_load_halo(tile, 3, image, 0, 0, 1, 1, 1, true), loom_state);
    if (ME == 0) out[8 + k] = tile[0];
    loom_compute_barrier(dma);
  }
}

LOOM_DMA_RING(ring, 0, 1, 32, 32, 32)
kernel void by_hand(global const int* x, global const int* rows, global int* out) {
  local int tile[32];
  const loom_dma dma = loom_dma_slot(ring, 0);
  const loom_image image = {.elements = x, .height = 1, .width = 32, .pitch = 32, .boundary = LOOM_CLAMP, .outside = 0};
  loom_start_async_dma(dma);
  if (loom_owns_this_thread(dma)) {
    loom_wait_for_dma_start(dma);
    for (uint k = loom_dma_index(dma); k < image.width; k += loom_dma_size(dma)) tile[k] = 2 * x[k];
    loom_finish_async_dma(dma);
  }
  loom_wait_for_dma_finish(dma);
  if (loom_computes(dma)) out[ME] = tile[31 - ME];
}
