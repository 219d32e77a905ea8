// Each work-group makes one transfer, of elements of WORDS times WORD, and shows all that it left behind.
#include <gridloom/dma.cl>

typedef struct {
  WORD words[WORDS];
} element;

typedef struct {
  int tile_at, array_at, pitch, array_pitch, rows, columns;
  int top, left, height, width, radius, corners, boundary;
} transfer_case;

#define PARAMETERS \
  global const transfer_case *cases, global const long *all_indices, global element *tiles, global element *arrays

#define RUN(transfer)                                                                                         \
  local element buffer[TILE] LOOM_DMA_ALIGNED;                                                                \
  const transfer_case c = cases[get_group_id(0)];                                                             \
  global const long* indices = all_indices + get_group_id(0) * TILE;                                          \
  global element* shown = tiles + get_group_id(0) * TILE;                                                     \
  global element* array = arrays + get_group_id(0) * ARRAY + c.array_at;                                      \
  local element* tile = buffer + c.tile_at;                                                                   \
  global const element* outside = arrays + get_group_id(0) * ARRAY;                                           \
  const loom_image image = {array, c.height, c.width, c.array_pitch, c.boundary, c.radius % 2 ? outside : 0}; \
  for (uint k = get_local_id(0); k < TILE && loom_computes(dma); k += 32) buffer[k] = shown[k];               \
  loom_start_async_dma(dma);                                                                                  \
  loom_execute_dma(dma, transfer);                                                                            \
  loom_wait_for_dma_finish(dma);                                                                              \
  for (uint k = get_local_id(0); k < TILE && loom_computes(dma); k += 32) shown[k] = buffer[k];

LOOM_DMA(dma, 0, 64, 32, 32)
kernel void load_sequential(PARAMETERS){RUN(loom_load_sequential(tile, array, c.columns))}

LOOM_DMA(dma, 1, 32, 32, 64) kernel
    void store_sequential(PARAMETERS){RUN(loom_store_sequential(array, tile, c.columns))}

LOOM_DMA(dma, 2, 32, 32, 32) kernel
    void load_strided(PARAMETERS){RUN(loom_load_strided(tile, c.pitch, array, c.array_pitch, c.rows, c.columns))}

LOOM_DMA(dma, 3, 0, 32, 0) kernel
    void store_strided(PARAMETERS){RUN(loom_store_strided(array, c.array_pitch, tile, c.pitch, c.rows, c.columns))}

LOOM_DMA(dma, 4, 32, 32, 32) kernel void gather(PARAMETERS){RUN(loom_gather(tile, array, indices, c.rows, c.columns))}

LOOM_DMA(dma, 5, 96, 32, 32) kernel void scatter(PARAMETERS){RUN(loom_scatter(array, tile, indices, c.rows, c.columns))}

LOOM_DMA(dma, 6, 32, 32, 32) kernel void halo(PARAMETERS) {
  RUN(loom_load_halo(tile, c.pitch, image, c.top, c.left, c.rows, c.columns, c.radius, c.corners))
}
