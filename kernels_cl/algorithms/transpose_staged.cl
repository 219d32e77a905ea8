// A transposition (see transpose.cl) on a GPU. A square is staged by rows and written out by columns, so that both
// coalesce. One element of padding spreads a column over the banks.
//
// Writing part of a 32-byte sector is slow. With LOOM_SKEW, each output row's segment is shifted back by up to that
// many elements, to start on a sector boundary. The tile therefore stages that many extra input rows above it.
#if LOOM_SKEW
#define LOOM_DMA_PREFETCH 72  // Enough to load the taller tile in one round.
#endif
#include <gridloom/dma.cl>

LOOM_INLINE void loom_write_columns(loom_square square, local const loom_element* tile) {
  const uint place = get_local_id(0) % LOOM_SIDE, first = get_local_id(0) / LOOM_SIDE;
  const int lowest = square.top == 0 ? 0 : -LOOM_SKEW;
  LOOM_EACH(k, LOOM_SIDE * LOOM_SIDE / LOOM_GROUP) {
    const uint column = first + k * (LOOM_GROUP / LOOM_SIDE);
    global loom_element* to = square.to + column * square.out_pitch;
    const int row = place - (LOOM_SKEW != 0 ? (uint)(size_t)to % 32 / (uint)sizeof(*to) : 0);
    if (row >= lowest && row < square.rows && column < square.columns)
      to[row] = tile[(row + LOOM_SKEW) * (LOOM_SIDE + 1) + column];
  }
}

// Many groups fit on a compute unit and hide each other's waits, so there are no DMA work-items.
LOOM_DMA(dma, 0, 0, LOOM_GROUP, 0)
kernel void loom_transpose(LOOM_TRANSPOSE_PARAMETERS) {
  local loom_element tile[(LOOM_SKEW + LOOM_SIDE) * (LOOM_SIDE + 1)];
  const loom_square square = LOOM_SQUARE_OF_GROUP;
#define LOOM_STAGE(above, height, width)                                                                             \
  loom_execute_dma_no_sync(                                                                                          \
      dma, loom_with_width(                                                                                          \
               loom_load_strided(tile + (LOOM_SKEW - (above)) * (LOOM_SIDE + 1), LOOM_SIDE + 1,                      \
                                 square.from - (above)*square.in_pitch, square.in_pitch, (above) + (height), width), \
               LOOM_WORD_BYTES))
  const int above = square.top == 0 ? 0 : LOOM_SKEW;
  // For a full tile, constant extents let the compiler remove the divisions.
  if (above == LOOM_SKEW && square.rows == LOOM_SIDE && square.columns == LOOM_SIDE) {
    LOOM_STAGE(LOOM_SKEW, LOOM_SIDE, LOOM_SIDE);
  } else {
    LOOM_STAGE(above, square.rows, square.columns);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  loom_write_columns(square, tile);
}
