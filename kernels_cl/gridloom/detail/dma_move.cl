// Carries out a transfer. Every pattern is treated as rows of bytes. The part of each row that is contiguous in global
// memory (its span) is copied in chunks of the widest aligned type. The remainder at each end is copied in grains:
// units of the element's alignment.
#include <gridloom/detail/dma_object.cl>
#include <gridloom/detail/dma_patterns.cl>

// How many bytes a work-item holds in registers. A kernel may define this before it includes dma.cl.
#ifndef LOOM_DMA_PREFETCH
#define LOOM_DMA_PREFETCH 64
#endif

// Oclgrind takes a byte offset from a pointer to a struct for an index into its first member, unless it goes through
// an integer. NVIDIA's compiler makes better code of a pointer.
#if LOOM_PTX
#define LOOM_OFFSET_(pointer, bytes) ((pointer) + (bytes))
#else
#define LOOM_OFFSET_(pointer, bytes) ((__typeof__(pointer))((size_t)(pointer) + (size_t)(bytes)))
#endif
#define LOOM_TILE_AT_(t, row, at) LOOM_OFFSET_(t.tile, (row)*t.pitch + (at))
#define LOOM_ARRAY_AT_(t, row, at) LOOM_OFFSET_(t.array, (row)*t.array_pitch + (at))

// The bytes [begin, end) of each row that move in chunks.
typedef struct {
  uint begin, end;
} loom_span;

LOOM_INLINE loom_span loom_span_of(loom_transfer t, uint width) {
  loom_span span = {0, t.row_bytes};
  if (t.pattern == LOOM_HALO_) {
    const long columns = t.row_bytes / t.element;
    span.begin = (uint)clamp(-t.left, 0l, columns) * t.element;
    span.end = (uint)clamp(t.image.width - t.left, 0l, columns) * t.element;
  }
  span.begin = (span.begin + width - 1) & -width;
  span.end &= -width;
  if (span.end <= span.begin) span.begin = span.end = 0;
  return span;
}

// Maps a row of the tile to a row in global memory, or to -1 if a constant boundary fills it.
LOOM_INLINE long loom_array_row(loom_transfer t, uint row) {
  if (t.pattern == LOOM_HALO_) return loom_bound(t.top + row, t.image.height, t.image.boundary);
  if (t.pattern != LOOM_INDEXED_) return row;
  return t.index_bytes == 4 ? ((global const uint*)t.indices)[row] : ((global const long*)t.indices)[row];
}

LOOM_INLINE bool loom_has_constant(loom_transfer t) {
  return t.pattern == LOOM_HALO_ && t.image.boundary == LOOM_CONSTANT;
}

LOOM_INLINE bool loom_in_corner(loom_transfer t, uint row, uint at, uint bytes) {
  const uint side = t.corner * t.element;
  return t.corner != 0 && (row < t.corner || row >= t.rows - t.corner) &&
         (at + bytes <= side || at >= t.row_bytes - side);
}

typedef struct {
  bool moves;
  local char* tile;
  global char* array;
} loom_chunk;

LOOM_INLINE uint loom_chunks_in_row(loom_transfer t, uint width) { return t.row_bytes / width; }

LOOM_INLINE loom_chunk loom_chunk_at(loom_transfer t, loom_span span, uint number, uint width) {
  const uint across = loom_chunks_in_row(t, width);
  const uint row = t.pattern == LOOM_SEQUENTIAL_ ? 0 : number / (across == 0 ? 1 : across);
  const uint at = (number - row * across) * width;
  loom_chunk chunk = {number < t.rows * across, LOOM_TILE_AT_(t, row, at), 0};
  if (t.pattern == LOOM_HALO_)
    chunk.moves = chunk.moves && at - span.begin < span.end - span.begin && !loom_in_corner(t, row, at, width);
  if (t.pattern == LOOM_INDEXED_ && !chunk.moves) return chunk;
  const long array_row = loom_array_row(t, row);
  chunk.moves = chunk.moves && !(loom_has_constant(t) && array_row < 0);
  chunk.array = LOOM_ARRAY_AT_(t, array_row, at);
  return chunk;
}

// Whether a load of this width is left to cp.async.
LOOM_INLINE bool loom_is_async(loom_transfer t, uint width) { return LOOM_DMA_CP_ASYNC && !t.store && width >= 4; }

LOOM_INLINE void loom_copy_all_async(local char* to, global const char* from, uint bytes, uint width) {
  for (uint at = 0; at < bytes; at += width) loom_copy_async(to + at, from + at, width);
}

#if LOOM_DMA_GROUP_COPY
#define LOOM_GROUP_COPY_(T, to_space, to, from_space, from) \
  state->events[dma.id] = async_work_group_copy((to_space T*)(to), (from_space const T*)(from), count, event)
#define LOOM_DEFINE_GROUP_COPY_(T)                                                               \
  LOOM_INLINE bool loom_group_copy_##T(loom_dma dma, loom_transfer t, loom_dma_state* state) {   \
    if (t.pattern != LOOM_SEQUENTIAL_ && t.pattern != LOOM_STRIDED_) return false;               \
    const uint count = loom_chunks_in_row(t, sizeof(T));                                         \
    for (uint row = 0; row < t.rows && count != 0; ++row) {                                      \
      event_t event = 0;                                                                         \
      if ((state->pending >> dma.id & 1) != 0) event = state->events[dma.id];                    \
      if (t.store) {                                                                             \
        LOOM_GROUP_COPY_(T, global, LOOM_ARRAY_AT_(t, row, 0), local, LOOM_TILE_AT_(t, row, 0)); \
      } else {                                                                                   \
        LOOM_GROUP_COPY_(T, local, LOOM_TILE_AT_(t, row, 0), global, LOOM_ARRAY_AT_(t, row, 0)); \
      }                                                                                          \
      state->pending |= 1u << dma.id;                                                            \
    }                                                                                            \
    return true;                                                                                 \
  }
#else
#define LOOM_DEFINE_GROUP_COPY_(T) \
  LOOM_INLINE bool loom_group_copy_##T(loom_dma dma, loom_transfer t, loom_dma_state* state) { return false; }
#endif

// How many chunks a work-item loads before it stores any. It is 1 on a CPU, which gains nothing from loads in flight,
// and on Mesa, which miscompiles more and keeps only the last.
#define LOOM_HELD_(T) \
  (LOOM_CONTIGUOUS || LOOM_MESA ? 1 : sizeof(T) < 4 ? 4 : (LOOM_DMA_PREFETCH + sizeof(T) - 1) / sizeof(T))
#define LOOM_EACH_HELD_(T, k) _Pragma("unroll") for (uint k = 0; k < LOOM_HELD_(T); ++k)

// Mesa cannot load a do-while loop that has this hint.
#if LOOM_MESA
#define LOOM_ROLLED_
#else
#define LOOM_ROLLED_ _Pragma("unroll 1")
#endif

// Defines loom_move_one_T and loom_move_chunks_T. With `waits`, the latter calls loom_wait_for_dma_start between its
// first loads and its first stores.
#define LOOM_DEFINE_MOVE_(T)                                                                              \
  LOOM_DEFINE_GROUP_COPY_(T)                                                                              \
  LOOM_INLINE void loom_move_one_##T(loom_transfer t, local char* tile, global char* array, bool zero) {  \
    if (zero) {                                                                                           \
      *(local T*)tile = 0;                                                                                \
    } else if (loom_is_async(t, sizeof(T))) {                                                             \
      loom_copy_async(tile, array, sizeof(T));                                                            \
    } else if (t.store) {                                                                                 \
      *(global T*)array = *(local const T*)tile;                                                          \
    } else {                                                                                              \
      *(local T*)tile = *(global const T*)array;                                                          \
    }                                                                                                     \
  }                                                                                                       \
  LOOM_INLINE void loom_move_chunks_##T(loom_dma dma, loom_transfer t, loom_span span, bool waits,        \
                                        loom_dma_state* state) {                                          \
    if (loom_group_copy_##T(dma, t, state)) return;                                                       \
    const uint size = loom_dma_size(dma), index = loom_dma_index(dma);                                    \
    const bool prefetches = !t.store && !loom_is_async(t, sizeof(T));                                     \
    uint done = 0;                                                                                        \
    LOOM_ROLLED_ do {                                                                                     \
      T held[LOOM_HELD_(T)];                                                                              \
      loom_chunk chunks[LOOM_HELD_(T)];                                                                   \
      LOOM_EACH_HELD_(T, k) {                                                                             \
        chunks[k] = loom_chunk_at(t, span, done + k * size + index, sizeof(T));                           \
        if (prefetches && chunks[k].moves) held[k] = *(global const T*)chunks[k].array;                   \
      }                                                                                                   \
      if (waits && done == 0) loom_wait_for_dma_start(dma);                                               \
      LOOM_EACH_HELD_(T, k) {                                                                             \
        if (prefetches && chunks[k].moves) *(local T*)chunks[k].tile = held[k];                           \
        if (!prefetches && chunks[k].moves) loom_move_one_##T(t, chunks[k].tile, chunks[k].array, false); \
      }                                                                                                   \
      done += LOOM_HELD_(T) * size;                                                                       \
    }                                                                                                     \
    while (done < t.rows * loom_chunks_in_row(t, sizeof(T)))                                              \
      ;                                                                                                   \
  }
LOOM_DEFINE_MOVE_(uchar)
LOOM_DEFINE_MOVE_(ushort)
LOOM_DEFINE_MOVE_(uint)
LOOM_DEFINE_MOVE_(uint2)
LOOM_DEFINE_MOVE_(uint4)

// Copies the one grain at byte `at` of a row.
LOOM_INLINE void loom_move_grain(loom_transfer t, uint row, uint at) {
  const long array_row = loom_array_row(t, row);
  local char* tile = LOOM_TILE_AT_(t, row, at);
  global char* array = LOOM_ARRAY_AT_(t, array_row, at);
  bool zero = false;
  if (t.pattern == LOOM_HALO_) {
    const long column = loom_bound(t.left + at / t.element, t.image.width, t.image.boundary);
    const uint within = at % t.element;
    array = LOOM_ARRAY_AT_(t, array_row, (column - t.left) * t.element + within);
    if (loom_has_constant(t) && (array_row < 0 || column < 0)) {
      array = LOOM_OFFSET_((global char*)t.image.outside, within);
      zero = t.image.outside == 0;
    }
  }
  if (t.grain == 1) loom_move_one_uchar(t, tile, array, zero);
  if (t.grain == 2) loom_move_one_ushort(t, tile, array, zero);
  if (t.grain == 4) loom_move_one_uint(t, tile, array, zero);
  if (t.grain == 8) loom_move_one_uint2(t, tile, array, zero);
  if (t.grain == 16) loom_move_one_uint4(t, tile, array, zero);
}

// Copies what the chunks left out: both ends of every row, and then the spans of rows that a constant boundary fills.
LOOM_INLINE void loom_move_rest(loom_dma dma, loom_transfer t, loom_span span) {
  const uint size = loom_dma_size(dma), inside = span.end - span.begin, ends = (t.row_bytes - inside) / t.grain;
#pragma unroll 1
  for (uint k = loom_dma_index(dma); k < t.rows * ends; k += size) {
    const uint row = t.pattern == LOOM_SEQUENTIAL_ ? 0 : k / ends, at = (k - row * ends) * t.grain;
    loom_move_grain(t, row, at < span.begin ? at : at + inside);
  }
  if (!loom_has_constant(t)) return;
  const uint above = clamp(-t.top, 0l, (long)t.rows), across = inside / t.grain;
  const uint between = clamp(t.image.height - t.top, (long)above, (long)t.rows) - above;
#pragma unroll 1
  for (uint k = loom_dma_index(dma); k < (t.rows - between) * across; k += size) {
    const uint row = k / across;
    loom_move_grain(t, row < above ? row : row + between, span.begin + (k - row * across) * t.grain);
  }
}

LOOM_INLINE void loom_move(loom_dma dma, loom_transfer t, bool waits, loom_dma_state* state) {
  const uint bits = (uint)(size_t)t.tile | (uint)(size_t)t.array | t.pitch | (uint)t.array_pitch | 16;
  const uint width = t.width != 0 ? t.width : bits & -bits;
  if (t.width != 0 && t.width < t.grain) t.grain = t.width;
  loom_span span;
#define LOOM_MOVE_IF_(T)                          \
  if (t.grain == sizeof(T) || width >= sizeof(T)) \
  loom_move_chunks_##T(dma, t, span = loom_span_of(t, sizeof(T)), waits, state)
  // clang-format off
  LOOM_MOVE_IF_(uint4);
  else LOOM_MOVE_IF_(uint2);
  else LOOM_MOVE_IF_(uint);
  else LOOM_MOVE_IF_(ushort);
  else loom_move_chunks_uchar(dma, t, span = loom_span_of(t, 1), waits, state);
  // clang-format on
  loom_move_rest(dma, t, span);
}
