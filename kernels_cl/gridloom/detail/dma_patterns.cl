// The transfers that a DMA object can make. Each macro gives a loom_transfer, and moves nothing by itself.
//
// Counts and pitches are in elements of the local pointer's type, which may be any. The destination comes first.
#include <gridloom/detail/boundary.cl>

// `count` consecutive elements.
#define loom_load_sequential(to, from, count) LOOM_ROWS_OF_(LOOM_SEQUENTIAL_, false, to, 0, from, 0, 1, count)
#define loom_store_sequential(to, from, count) \
  (LOOM_WRITES_(to), LOOM_ROWS_OF_(LOOM_SEQUENTIAL_, true, from, 0, to, 0, 1, count))

// A tile of `rows` by `columns`. A pitch is the distance from one row to the next.
#define loom_load_strided(to, to_pitch, from, from_pitch, rows, columns) \
  LOOM_ROWS_OF_(LOOM_STRIDED_, false, to, to_pitch, from, from_pitch, rows, columns)
#define loom_store_strided(to, to_pitch, from, from_pitch, rows, columns) \
  (LOOM_WRITES_(to), LOOM_ROWS_OF_(LOOM_STRIDED_, true, from, from_pitch, to, to_pitch, rows, columns))

// `count` rows of `width` elements: row k in local memory is row indices[k] in global memory. `indices` is a global
// pointer to integers of 32 or 64 bits, none negative, and for a scatter no two equal.
#define loom_gather(to, from, indices, count, width) LOOM_INDEXED_ROWS_(false, to, from, indices, count, width)
#define loom_scatter(to, from, indices, count, width) \
  (LOOM_WRITES_(to), LOOM_INDEXED_ROWS_(true, from, to, indices, count, width))

// An image of at least one element, with LOOM_CLAMP, LOOM_WRAP, LOOM_MIRROR or LOOM_CONSTANT for what lies beyond it.
// For LOOM_CONSTANT, `outside` points to an element, or is 0 for zeros.
typedef struct {
  global const void* elements;
  long height, width, pitch;
  int boundary;
  global const void* outside;
} loom_image;

// The tile of `rows` by `columns` whose first element is (top, left), with `radius` more on every side. `to` gets the
// halo's first element. The tile may reach beyond the image. Without `corners`, the halo's corners are unspecified.
#define loom_load_halo(to, to_pitch, image, top, left, rows, columns, radius, corners)                                \
  loom_with_halo(LOOM_TILE_OF_(LOOM_HALO_, false, to, to_pitch, 0, 0, 0, 0), image, top, left, rows, columns, radius, \
                 corners)

// The fields are not part of the interface. Sizes are in bytes.
enum { LOOM_SEQUENTIAL_, LOOM_STRIDED_, LOOM_INDEXED_, LOOM_HALO_ };
typedef struct {
  int pattern;
  int store;
  local char* tile;
  global char* array;
  uint pitch, rows, row_bytes, element;
  long array_pitch;
  uint grain;  // The element's alignment, which every access has.
  uint width;  // The size of each access, or 0 to choose it at run time.
  global const void* indices;
  uint index_bytes;
  loom_image image;
  long top, left;
  uint corner;  // The side of the corners that may be left out, in elements.
  LOOM_LAST_MEMBER
} loom_transfer;

// The same transfer in accesses of `bytes`: 1, 2, 4, 8 or 16, which must divide both addresses and both pitches.
// Otherwise the kernel holds code for each width, and picks the widest that fits.
LOOM_INLINE loom_transfer loom_with_width(loom_transfer transfer, uint bytes) {
  transfer.width = bytes;
  return transfer;
}

// The rest of this file is implementation.

LOOM_INLINE loom_transfer loom_rows(int pattern, bool store, local const void* tile, uint pitch,
                                    global const void* array, long array_pitch, uint rows, uint columns, uint element,
                                    uint alignment) {
  const loom_transfer transfer = {.pattern = pattern,
                                  .store = store,
                                  .tile = (local char*)tile,
                                  .array = (global char*)array,
                                  .pitch = pitch * element,
                                  .rows = rows,
                                  .row_bytes = columns * element,
                                  .element = element,
                                  .array_pitch = array_pitch * element,
                                  .grain = alignment < 16 ? alignment : 16};
  return transfer;
}

LOOM_INLINE loom_transfer loom_with_indices(loom_transfer transfer, global const void* indices, uint index_bytes) {
  transfer.indices = indices;
  transfer.index_bytes = index_bytes;
  return transfer;
}

LOOM_INLINE loom_transfer loom_with_halo(loom_transfer transfer, loom_image image, long top, long left, uint rows,
                                         uint columns, uint radius, bool corners) {
  transfer.image = image;
  transfer.top = top - radius;
  transfer.left = left - radius;
  transfer.rows = rows + 2 * radius;
  transfer.row_bytes = (columns + 2 * radius) * transfer.element;
  transfer.array = (global char*)image.elements + transfer.left * (long)transfer.element;
  transfer.array_pitch = image.pitch * transfer.element;
  transfer.corner = corners ? 0 : radius;
  return transfer;
}

#define LOOM_REQUIRE_(condition, message) ({ _Static_assert(condition, message); })

#define LOOM_WRITES_(pointer) (void)sizeof(*(pointer) = *(pointer))
// The unqualified type that `pointer` points to. An array type decays to a pointer.
#define LOOM_ELEMENT_OF_(pointer) __typeof__(((void)0, *(pointer)))

#define LOOM_TILE_OF_(pattern, store, tile, pitch, array, array_pitch, rows, columns)         \
  (LOOM_REQUIRE_(sizeof(*(tile)) == sizeof(LOOM_ELEMENT_OF_(tile)),                           \
                 "pass a pointer to the first element, as &t[0][0]"),                         \
   loom_rows(pattern, store, tile, pitch, array, array_pitch, rows, columns, sizeof(*(tile)), \
             __alignof__(__typeof__(*(tile)))))

#define LOOM_ROWS_OF_(pattern, store, tile, pitch, array, array_pitch, rows, columns)           \
  (LOOM_REQUIRE_(__builtin_types_compatible_p(LOOM_ELEMENT_OF_(tile), LOOM_ELEMENT_OF_(array)), \
                 "a transfer's two pointers differ in element type"),                           \
   LOOM_TILE_OF_(pattern, store, tile, pitch, array, array_pitch, rows, columns))

#define LOOM_INDEXED_ROWS_(store, tile, array, indices, count, width)                                       \
  (LOOM_REQUIRE_(sizeof(*(indices)) == 4 || sizeof(*(indices)) == 8, "indices must have 32 or 64 bits"),    \
   loom_with_indices(LOOM_ROWS_OF_(LOOM_INDEXED_, store, tile, width, array, width, count, width), indices, \
                     sizeof(*(indices))))
