// Staging tiles through local memory, from one source on every device. docs/staging.md is the manual.
//
//   LOOM_DMA_RING(ring, 0, 4, 128, 256, 256)
//   kernel void total(global const float* x, long tiles, global float* out) {
//     local float buffer[LOOM_DMA_DEPTH(ring)][2048] LOOM_DMA_ALIGNED;
//     float sum = 0;
//     LOOM_DMA_FOR(ring, tile, slot, get_group_id(0), tiles, get_num_groups(0),
//                  loom_load_sequential(buffer[slot], x + tile * 2048, 2048)) {
//       for (uint k = get_local_id(0); k < 2048; k += 256) sum += buffer[slot][k];
//     }
//     if (loom_computes(ring)) out[get_group_id(0) * 256 + get_local_id(0)] = sum;
//   }
//
// Objects are declared directly before the word `kernel`, with constant expressions:
//
//   LOOM_DMA(name, id, dma_items, compute_items, first_dma_item)
//   LOOM_DMA_RING(name, first_id, depth, dma_items, compute_items, first_dma_item)
//
// A ring is `depth` objects with consecutive ids and consecutive runs of `dma_items`. Ids are 0 to 6, and counts are
// multiples of 32. Work-items below `compute_items` compute. With no DMA work-items, they make the transfers too.
//
// A kernel is portable if every work-item makes the same calls with the same arguments, and each object's go round
// start, execute, wait. A call does nothing in a work-item of the other role. A function that makes such calls takes
// the parameter `loom_dma_state* loom_state`, and the kernel passes its own `loom_state`.
#ifndef LOOM_DMA_CL
#define LOOM_DMA_CL

#include <gridloom/detail/dma_move.cl>

// How many buffers a ring needs under the chosen Staging, as a constant expression. It may be less than was declared.
#define LOOM_DMA_DEPTH(ring) ring##_loom_depth

// For a local array, so that wide accesses can reach it.
#define LOOM_DMA_ALIGNED __attribute__((aligned(16)))

// The object for one of a ring's LOOM_DMA_DEPTH buffers.
LOOM_INLINE loom_dma loom_dma_slot(loom_dma ring, uint slot) {
  ring.id += slot;
  ring.first += slot * ring.items;
  ring.depth = 1;
  return ring;
}

// For compute work-items: the buffer is free to fill, or for a store, ready to drain.
LOOM_INLINE void loom_start_async_dma(loom_dma dma) {
#if LOOM_DMA_WARPS
  if (dma.items != 0) {
    if (loom_computes(dma)) LOOM_NAMED_BARRIER_("arrive", LOOM_FREE_(dma), dma.compute + dma.items);
    return;
  }
#endif
  loom_compute_barrier(dma);
}

// For compute work-items: blocks until the transfer is complete.
#define loom_wait_for_dma_finish(dma) loom_wait_for_dma_finish_(dma, loom_state)
LOOM_INLINE void loom_wait_for_dma_finish_(loom_dma dma, loom_dma_state* state) {
#if LOOM_DMA_WARPS
  if (dma.items != 0) {
    if (loom_computes(dma)) LOOM_NAMED_BARRIER_("sync", LOOM_FULL_(dma), dma.compute + dma.items);
    return;
  }
#endif
  loom_await_copies(dma, state);
  loom_compute_barrier(dma);
}

// For DMA work-items: the transfer is complete. It does not block.
#define loom_finish_async_dma(dma) loom_finish_async_dma_(dma, loom_state)
LOOM_INLINE void loom_finish_async_dma_(loom_dma dma, loom_dma_state* state) {
#if LOOM_DMA_WARPS
  if (dma.items != 0 && loom_owns_this_thread(dma))
    LOOM_NAMED_BARRIER_("arrive", LOOM_FULL_(dma), dma.compute + dma.items);
#endif
  loom_commit_copies(dma, state);
}

// For DMA work-items: loom_wait_for_dma_start, the transfer, and loom_finish_async_dma. The first LOOM_DMA_PREFETCH
// bytes of each work-item's share of a load are read before the wait.
#define loom_execute_dma(dma, transfer) loom_execute_dma_(dma, transfer, loom_state)
LOOM_INLINE void loom_execute_dma_(loom_dma dma, loom_transfer transfer, loom_dma_state* state) {
  if (loom_owns_this_thread(dma)) loom_move(dma, transfer, true, state);
  loom_finish_async_dma_(dma, state);
}

// For DMA work-items: the transfer alone. On return this work-item's share has arrived, and a barrier shows it to all.
#define loom_execute_dma_no_sync(dma, transfer) loom_execute_dma_no_sync_(dma, transfer, loom_state)
LOOM_INLINE void loom_execute_dma_no_sync_(loom_dma dma, loom_transfer transfer, loom_dma_state* state) {
  if (loom_owns_this_thread(dma)) loom_move(dma, transfer, false, state);
  if (dma.deferred) return;
  loom_commit_copies(dma, state);
  loom_await_copies(dma, state);
}

// For a custom pattern, between loom_wait_for_dma_start and loom_finish_async_dma: `*to = *from`, from global to local
// memory. It is asynchronous where the Staging allows, and complete when the transfer is.
#define loom_dma_copy(to, from)                                                                      \
  do {                                                                                               \
    enum { loom_alignment = __alignof__(__typeof__(*(to))) };                                        \
    enum { loom_width = loom_alignment < 16 ? loom_alignment : 16 };                                 \
    if (LOOM_DMA_CP_ASYNC && loom_width >= 4) {                                                      \
      loom_copy_all_async((local char*)(to), (global const char*)(from), sizeof(*(to)), loom_width); \
    } else {                                                                                         \
      *(to) = *(from);                                                                               \
    }                                                                                                \
  } while (0)

// Runs its body in the compute work-items for `tile` = begin, begin + step... below `end`, each time after `transfer`
// has filled buffer `slot`, while later tiles are on their way. `transfer` may use `tile` and `slot`. The step is
// positive. `continue` and `break` both end the current tile; `return` and barrier() are refused.
#define LOOM_DMA_FOR(ring, tile, slot, begin, end, step, transfer) \
  LOOM_DMA_LOOP_(ring, tile, slot, begin, end, step, loom_execute_dma(ring, transfer))

// The same, where DMA work-items run the statement `fill`: several calls of loom_execute_dma_no_sync(ring, ...), or a
// pattern of the kernel's own. As a macro's argument, it can hold a comma only inside parentheses.
#define LOOM_DMA_FOR_CUSTOM(ring, tile, slot, begin, end, step, fill) \
  LOOM_DMA_LOOP_(ring, tile, slot, begin, end, step, {                \
    loom_wait_for_dma_start(ring);                                    \
    fill;                                                             \
    loom_finish_async_dma(ring);                                      \
  })

#include <gridloom/detail/dma_loop.cl>

#endif
