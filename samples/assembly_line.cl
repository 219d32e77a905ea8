// A long chain of dependent steps, to keep a device busy. It leaves its slot's part with `mark` added.
kernel void labour(long steps, int mark, global int* part) {
  uint state = 1;
  for (long k = 0; k < steps; ++k) state = (state ^ state >> 7) * 0x2545f491u;
  *part += state != 0 ? mark : 0;  // Each step can be undone, so it never gets to 0.
}
