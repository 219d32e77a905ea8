// The loop behind LOOM_DMA_FOR. `turn` counts a group's iterations, and each uses the ring's slot turn % depth.
//
// With DMA warps, DMA and compute work-items run separate loops, so that their registers are not live together.
// Otherwise it is a software pipeline: the first depth - 1 slots are filled before the loop, and each iteration waits
// for its own slot, then refills the one that the previous iteration used.

typedef struct {
  long begin, step;
  int turn, turns;
} loom_turns;

LOOM_INLINE loom_turns loom_turns_of(long begin, long end, long step, int first) {
  const loom_turns turns = {begin, step, first, end > begin ? (end - begin + step - 1) / step : 0};
  return turns;
}

// The first iteration whose slot this DMA work-item fills, or INT_MAX if it does not serve this ring.
LOOM_INLINE int loom_own_turn(loom_dma ring) {
  return loom_owns_this_thread(ring) ? ((uint)get_local_id(0) - ring.first) / loom_dma_size(ring) : INT_MAX;
}

LOOM_INLINE loom_dma loom_filling(loom_dma ring, uint slot) {
  ring.deferred = true;
  return loom_dma_slot(ring, slot);
}

// Compute work-items call it before the loop, to mark all slots free. Returns how many slots they must prefill
// themselves.
LOOM_INLINE int loom_open_ring(loom_dma ring, loom_turns at) {
  for (int slot = 0; loom_has_warps(ring) && slot < (int)ring.depth; ++slot) {
    if (slot < at.turns) loom_start_async_dma(loom_dma_slot(ring, slot));
  }
  if (loom_has_warps(ring) || ring.depth == 1) return 0;
  loom_compute_barrier(ring);
  return ring.depth - 1;
}

// Advances to the next iteration. With DMA warps, it first frees the slot if a later iteration will need it.
LOOM_INLINE loom_turns loom_next_turn(loom_dma ring, loom_turns at) {
  if (loom_has_warps(ring) && at.turn + (int)ring.depth < at.turns)
    loom_start_async_dma(loom_dma_slot(ring, (uint)at.turn % ring.depth));
  ++at.turn;
  return at;
}

// Waits for the copies of iteration `turn`. `later` is how many batches have been committed since.
LOOM_INLINE void loom_await_turn(loom_dma ring, int turn, uint later, loom_dma_state* state) {
#if LOOM_DMA_CP_ASYNC
  loom_await_batches(later);
#else
  loom_await_copies(loom_dma_slot(ring, (uint)turn % ring.depth), state);
#endif
}

// Starts an iteration. Returns whether compute work-items fill the next slot themselves, as they do without DMA warps.
LOOM_INLINE bool loom_before_fill(loom_dma ring, loom_turns at, loom_dma_state* state) {
  if (loom_has_warps(ring)) return false;
  if (ring.depth > 1) loom_await_turn(ring, at.turn, ring.depth - 2, state);
  loom_compute_barrier(ring);
  return true;
}

LOOM_INLINE void loom_after_fill(loom_dma ring, loom_turns at, loom_dma_state* state) {
  if (loom_has_warps(ring)) {
    loom_wait_for_dma_finish_(loom_dma_slot(ring, (uint)at.turn % ring.depth), state);
  } else if (ring.depth == 1) {
    loom_await_turn(ring, at.turn, 0, state);
    loom_compute_barrier(ring);
  }
}

// program/loop_edits.cpp adds the prefix LOOM_IN_LOOP_ to calls in the loop's body, to get this check.
#define LOOM_IN_LOOP_loom_start_async_dma(dma) \
  (LOOM_REQUIRE_(dma##_loom_items == 0, "DMA work-items skip this loop; give " #dma " none"), loom_start_async_dma(dma))

// Past the last iteration it commits an empty batch, so that each wait can allow the same number of pending batches.
#define LOOM_DMA_FILL_(ring, tile, slot, at, number, fill)                 \
  if ((number) < at.turns) {                                               \
    const uint slot = (uint)(number) % ring.depth;                         \
    __attribute__((unused)) const long tile = at.begin + (number)*at.step; \
    const loom_dma loom_slot = loom_filling(ring, slot);                   \
    {                                                                      \
      const loom_dma ring = loom_slot;                                     \
      fill;                                                                \
    }                                                                      \
  } else {                                                                 \
    loom_commit_copies(loom_filling(ring, 0), loom_state);                 \
  }

#if LOOM_DMA_WARPS
#define LOOM_DMA_ROLE_(ring, tile, slot, from, to, by, fill)                                                  \
  if (!loom_computes(ring)) {                                                                                 \
    for (loom_turns loom_at = loom_turns_of(from, to, by, loom_own_turn(ring)); loom_at.turn < loom_at.turns; \
         loom_at.turn += ring.depth)                                                                          \
      LOOM_DMA_FILL_(ring, tile, slot, loom_at, loom_at.turn, fill)                                           \
  } else
#else
#define LOOM_DMA_ROLE_(ring, tile, slot, from, to, by, fill)
#endif

#define LOOM_DMA_START_(ring, tile, slot, from, to, by, fill)                                                    \
  ({                                                                                                             \
    const loom_turns loom_all = loom_turns_of(from, to, by, 0);                                                  \
    const int loom_early = loom_open_ring(ring, loom_all);                                                       \
    _Pragma("unroll 1") for (int loom_turn = 0; loom_turn < loom_early;                                          \
                             ++loom_turn){LOOM_DMA_FILL_(ring, tile, slot, loom_all, loom_turn, fill)} loom_all; \
  })

#define LOOM_DMA_TURN_(ring, tile, slot, fill)                                            \
  ({                                                                                      \
    if (loom_before_fill(ring, loom_at, loom_state)) {                                    \
      LOOM_DMA_FILL_(ring, tile, slot, loom_at, loom_at.turn + (int)ring.depth - 1, fill) \
    }                                                                                     \
    loom_after_fill(ring, loom_at, loom_state);                                           \
    1;                                                                                    \
  })

// The two inner loops run once. A `break` in the body leaves only the innermost, so it acts as `continue`.
#define LOOM_DMA_LOOP_(ring, tile, slot, from, to, by, fill)                                                     \
  LOOM_DMA_ROLE_(ring, tile, slot, from, to, by, fill)                                                           \
  for (loom_turns loom_at = LOOM_DMA_START_(ring, tile, slot, from, to, by, fill); loom_at.turn < loom_at.turns; \
       loom_at = loom_next_turn(ring, loom_at))                                                                  \
    for (int loom_once = LOOM_DMA_TURN_(ring, tile, slot, fill); loom_once; loom_once = 0)                       \
      for (__attribute__((unused)) const long tile = loom_at.begin + loom_at.turn * loom_at.step,                \
                                              slot = (uint)loom_at.turn % ring.depth;                            \
           loom_once; loom_once = 0)
