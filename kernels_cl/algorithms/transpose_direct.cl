// A transposition (see transpose.cl) of thin matrices, or of large elements. The space's last loop is the longer axis.
kernel void loom_transpose(loom_space space, LOOM_TRANSPOSE_PARAMETERS) {
#if LOOM_BATCHED
  LOOM_FOR_2D(space, number, i)
#else
  LOOM_FOR(space, i)
#endif
  {
    const loom_matrix m = LOOM_MATRIX(number);
    if (rows >= columns) {
      for (long c = 0; c < columns; ++c) m.to[c * m.out_pitch + i] = m.from[i * m.in_pitch + c];
    } else {
      for (long r = 0; r < rows; ++r) m.to[i * m.out_pitch + r] = m.from[r * m.in_pitch + i];
    }
  }
}
