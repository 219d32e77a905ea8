// A transposition (see transpose.cl) on a CPU. Each tile goes through a private buffer, so that memory is both read and
// written by rows: the cache lines of a column would compete for one cache set.

#if LOOM_WORDS == 1 && LOOM_WORD_BYTES <= 8
typedef LOOM_PASTE(LOOM_WORD, 8) loom_eight;

// Three rounds of interleaving the first four rows with the last four transpose eight by eight.
LOOM_INLINE void loom_interleave(const loom_eight* from, loom_eight* to) {
  LOOM_EACH(k, 4) {
    const loom_eight a = from[k], b = from[k + 4];
    to[2 * k] = (loom_eight)(a.s0, b.s0, a.s1, b.s1, a.s2, b.s2, a.s3, b.s3);
    to[2 * k + 1] = (loom_eight)(a.s4, b.s4, a.s5, b.s5, a.s6, b.s6, a.s7, b.s7);
  }
}

LOOM_INLINE void loom_transpose_whole(loom_square square, loom_eight* buffer, long elements) {
  enum { eights = LOOM_SIDE / 8 };
  for (int top = 0; top < eights; ++top) {
    for (int left = 0; left < eights; ++left) {
      loom_eight a[8], b[8];
      LOOM_EACH(k, 8) a[k] = vload8(left, square.from + (8 * top + k) * square.in_pitch);
      loom_interleave(a, b);
      loom_interleave(b, a);
      loom_interleave(a, b);
      LOOM_EACH(k, 8) buffer[(8 * left + k) * eights + top] = b[k];
    }
  }
  // If the output is too large for the cache, write whole cache lines with non-temporal stores, which avoids reading
  // them first.
  const bool streams = elements * LOOM_WORD_BYTES >= 1 << 25 && LOOM_IS_ALIGNED(square.to, 64) &&
                       square.out_pitch * LOOM_WORD_BYTES % 64 == 0;
  for (int column = 0; column < LOOM_SIDE; ++column) {
    global loom_element* to = square.to + column * square.out_pitch;
    if (streams) {
      LOOM_EACH(k, eights) LOOM_STREAM(buffer[column * eights + k], (global loom_eight*)to + k);
    } else {
      LOOM_EACH(k, eights) vstore8(buffer[column * eights + k], k, to);
    }
  }
}
#endif

kernel __attribute__((reqd_work_group_size(1, 1, 1))) void loom_transpose(LOOM_TRANSPOSE_PARAMETERS) {
  const loom_square square = LOOM_SQUARE_OF_GROUP;
#if LOOM_WORDS == 1 && LOOM_WORD_BYTES <= 8
  if (square.rows == LOOM_SIDE && square.columns == LOOM_SIDE) {
    loom_eight eights[LOOM_SIDE * LOOM_SIDE / 8];
    loom_transpose_whole(square, eights, get_num_groups(0) * LOOM_SIDE * LOOM_SIDE);
    return;
  }
#endif
  loom_element buffer[LOOM_SIDE][LOOM_SIDE];
  for (int r = 0; r < square.rows; ++r) {
    for (int c = 0; c < square.columns; ++c) buffer[c][r] = square.from[r * square.in_pitch + c];
  }
  for (int c = 0; c < square.columns; ++c) {
    for (int r = 0; r < square.rows; ++r) square.to[c * square.out_pitch + r] = buffer[c][r];
  }
}
