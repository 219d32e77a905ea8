// A transposition (see transpose.cl) of a thin matrix, or of large elements. The space is the longer axis.
kernel void loom_transpose(LOOM_TRANSPOSE_PARAMETERS) {
  global const loom_element* in = LOOM_ARRAY(const loom_element, in);
  global loom_element* out = LOOM_ARRAY(loom_element, out);
  LOOM_FOR(space, i) {
    if (rows >= columns) {
      for (long c = 0; c < columns; ++c) out[c * rows + i] = in[i * columns + c];
    } else {
      for (long r = 0; r < rows; ++r) out[i * rows + r] = in[r * columns + i];
    }
  }
}
