// Views that are not dense. The host passes `enclosing(view), mapping_of(view)` for a pointer and a loom_mapping.
//
//   kernel void halve(loom_space space, global float* m, loom_mapping at) {
//     LOOM_FOR_2D(space, r, c) m[loom_place_2d(at, r, c)] /= 2;
//   }
#ifndef LOOM_MAPPING_CL
#define LOOM_MAPPING_CL

// Axes count from the outermost. Strides are in elements, and may be negative.
typedef struct {
  long origin;
  long extent[6];
  long stride[6];
} loom_mapping;

// An element's index in the enclosing array.
static inline long loom_place(loom_mapping at, long i) { return at.origin + i * at.stride[0]; }
static inline long loom_place_2d(loom_mapping at, long i, long j) { return loom_place(at, i) + j * at.stride[1]; }
static inline long loom_place_3d(loom_mapping at, long i, long j, long k) {
  return loom_place_2d(at, i, j) + k * at.stride[2];
}
static inline long loom_place_4d(loom_mapping at, long i, long j, long k, long l) {
  return loom_place_3d(at, i, j, k) + l * at.stride[3];
}
static inline long loom_place_5d(loom_mapping at, long i, long j, long k, long l, long m) {
  return loom_place_4d(at, i, j, k, l) + m * at.stride[4];
}
static inline long loom_place_6d(loom_mapping at, long i, long j, long k, long l, long m, long n) {
  return loom_place_5d(at, i, j, k, l, m) + n * at.stride[5];
}

#endif
