// A transposition (see transpose.cl) on a GPU. A square is staged by rows and written out by columns, so that both
// coalesce. One element of padding spreads a column over the banks.
#include <gridloom/dma.cl>

LOOM_INLINE void loom_write_columns(loom_square square, local const loom_element* tile, long rows) {
  const uint row = get_local_id(0) % LOOM_SIDE, first = get_local_id(0) / LOOM_SIDE;
  LOOM_EACH(k, LOOM_SIDE * LOOM_SIDE / LOOM_GROUP) {
    const uint column = first + k * (LOOM_GROUP / LOOM_SIDE);
    if (row < square.rows && column < square.columns)
      square.to[column * rows + row] = tile[row * (LOOM_SIDE + 1) + column];
  }
}

// Many groups fit on a compute unit and hide each other's waits, so there are no DMA work-items.
LOOM_DMA(dma, 0, 0, LOOM_GROUP, 0)
kernel void loom_transpose(LOOM_TRANSPOSE_PARAMETERS) {
  local loom_element tile[LOOM_SIDE * (LOOM_SIDE + 1)];
  const loom_square square =
      loom_square_of_group(LOOM_ARRAY(const loom_element, in), LOOM_ARRAY(loom_element, out), rows, columns);
#define LOOM_STAGE(height, width) \
  loom_execute_dma_no_sync(       \
      dma,                        \
      loom_with_width(loom_load_strided(tile, LOOM_SIDE + 1, square.from, columns, height, width), LOOM_WORD_BYTES))
  // Constant extents spare the work-items their divisions.
  if (square.rows == LOOM_SIDE && square.columns == LOOM_SIDE) {
    LOOM_STAGE(LOOM_SIDE, LOOM_SIDE);
  } else {
    LOOM_STAGE(square.rows, square.columns);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  loom_write_columns(square, tile, rows);
}
