// The DMA object: its declaration, and its work-items' roles.
#include <gridloom/detail/async_copy.cl>
#include <gridloom/detail/sub_group.cl>

// NVIDIA has 16 barriers for a work-group. barrier() takes the first, each object two, and compute work-items the last.
#define LOOM_DMA_OBJECTS 7
#define LOOM_FREE_(dma) (1 + 2 * (dma).id)
#define LOOM_FULL_(dma) (2 + 2 * (dma).id)
#define LOOM_NAMED_BARRIER_(op, id, items) asm volatile("bar." op " %0, %1;" ::"r"(id), "r"(items) : "memory")

// Which asynchronous copies a work-item has under way. The object does not point to it: NVIDIA's compiler keeps a
// struct that holds a private pointer in memory, and then folds none of its constants.
typedef struct {
  uint commits;   // cp.async: how many batches it has committed.
  ulong tickets;  // cp.async: a byte for each object, the value of `commits` after its latest batch.
  uint pending;   // async_work_group_copy: a bit for each object that has an event.
#if LOOM_DMA_GROUP_COPY
  event_t* events;
#endif
  LOOM_LAST_MEMBER
} loom_dma_state;

// A fallback that a kernel's own `loom_state` shadows. A function that forgets the parameter then gets a readable type
// error, where clang 15 would otherwise crash.
struct this_function_needs_a_loom_state_parameter {
  char unused;
};
static constant struct this_function_needs_a_loom_state_parameter loom_state __attribute__((unused)) = {0};

// The fields are not part of the interface.
typedef struct {
  uint id, depth, items, compute, first;
  uint deferred;  // Set inside LOOM_DMA_FOR, which waits for the copies itself.
} loom_dma;

LOOM_INLINE bool loom_has_warps(loom_dma dma) { return LOOM_DMA_WARPS && dma.items != 0; }

// Whether this is one of the kernel's compute work-items. Without DMA warps, all are.
LOOM_INLINE bool loom_computes(loom_dma dma) { return !LOOM_DMA_WARPS || (uint)get_local_id(0) < dma.compute; }

// Whether this work-item makes the object's transfers. Without DMA warps, every compute work-item does.
LOOM_INLINE bool loom_owns_this_thread(loom_dma dma) {
  return loom_has_warps(dma) ? (uint)get_local_id(0) - dma.first < dma.depth * dma.items : loom_computes(dma);
}

// For a pattern of the kernel's own: how many work-items share a transfer, and this one's place among them.
LOOM_INLINE uint loom_dma_size(loom_dma dma) { return loom_has_warps(dma) ? dma.items : dma.compute; }
LOOM_INLINE uint loom_dma_index(loom_dma dma) {
  return ((uint)get_local_id(0) - (loom_has_warps(dma) ? dma.first : 0)) % loom_dma_size(dma);
}

// A barrier among the compute work-items alone.
LOOM_INLINE void loom_compute_barrier(loom_dma dma) {
#if LOOM_DMA_WARPS
  if (loom_computes(dma)) LOOM_NAMED_BARRIER_("sync", 15, dma.compute);
#else
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
#endif
}

// For DMA work-items: blocks until the compute work-items have called loom_start_async_dma.
LOOM_INLINE void loom_wait_for_dma_start(loom_dma dma) {
#if LOOM_DMA_WARPS
  if (dma.items != 0 && loom_owns_this_thread(dma))
    LOOM_NAMED_BARRIER_("sync", LOOM_FREE_(dma), dma.compute + dma.items);
#endif
}

LOOM_INLINE void loom_commit_copies(loom_dma dma, loom_dma_state* state) {
#if LOOM_DMA_CP_ASYNC
  LOOM_CLOSE_BATCH_();
  if (dma.deferred) return;
  const ulong ticket = ++state->commits & 255;
  state->tickets = (state->tickets & ~(255ul << 8 * dma.id)) | ticket << 8 * dma.id;
#endif
}

#if LOOM_DMA_CP_ASYNC
// Waits for all but the last `later` batches. The instruction takes only a literal.
LOOM_INLINE void loom_await_batches(uint later) {
  switch (later) {
    case 0: LOOM_AWAIT_BATCHES_(0); break;
    case 1: LOOM_AWAIT_BATCHES_(1); break;
    case 2: LOOM_AWAIT_BATCHES_(2); break;
    case 3: LOOM_AWAIT_BATCHES_(3); break;
    case 4: LOOM_AWAIT_BATCHES_(4); break;
    case 5: LOOM_AWAIT_BATCHES_(5); break;
    default: LOOM_AWAIT_BATCHES_(6);
  }
}
#endif

LOOM_INLINE void loom_await_copies(loom_dma dma, loom_dma_state* state) {
#if LOOM_DMA_CP_ASYNC
  // If the count has wrapped around, or omits a loop's batches, it is too low. That is safe: it only waits for more
  // batches.
  loom_await_batches((state->commits - (uint)(state->tickets >> 8 * dma.id)) & 255);
#elif LOOM_DMA_GROUP_COPY
  // PoCL miscompiles wait_group_events inside a branch. A zero-length copy guarantees an event, so the wait is
  // unconditional.
  event_t event = 0;
  if ((state->pending >> dma.id & 1) != 0) event = state->events[dma.id];
  event = async_work_group_copy((local uchar*)0, (global const uchar*)0, 0, event);
  wait_group_events(1, &event);
  state->pending &= ~(1u << dma.id);
#endif
}

// program/staging.cpp finds the declarations before a kernel, and repeats each with a prefix: LOOM_CHECK_ in place,
// LOOM_END_OF_ in the kernel's work-group size, and LOOM_OPEN_ at the start of its body. A declaration that it missed
// keeps its plain name, and expands to this error.
#define LOOM_DMA(name, id, items, compute, first) LOOM_DMA_RING(name, id, 1, items, compute, first)
#define LOOM_DMA_RING(name, id, depth, items, compute, first) \
  _Pragma("GCC error \"declare a DMA object directly before the word kernel, outside any macro\"")

#define LOOM_CHECK_LOOM_DMA(name, id, items, compute, first) \
  LOOM_CHECK_LOOM_DMA_RING(name, id, 1, items, compute, first)
#define LOOM_CHECK_LOOM_DMA_RING(name, id, depth, items, compute, first)                                           \
  _Static_assert((id) >= 0 && (depth) >= 1 && (id) + (depth) <= LOOM_DMA_OBJECTS,                                  \
                 #name ": a kernel has at most 7 DMA objects, with ids 0 to 6; a ring takes one for each slot");   \
  _Static_assert((compute) > 0 && (items) >= 0 && (compute) % 32 == 0 && (items) % 32 == 0 && (first) % 32 == 0,   \
                 #name ": counts of work-items, and the first DMA work-item, must be multiples of 32, a warp");    \
  _Static_assert((items) == 0 || (first) >= (compute), #name ": DMA work-items must come after the compute ones"); \
  _Static_assert(LOOM_WITH_WARPS_(depth, items, compute, first) <= 1024, #name                                     \
                 ": a group has at most 1024 "                                                                     \
                 "work-items");

#define LOOM_WITH_WARPS_(depth, items, compute, first) ((items) == 0 ? (compute) : (first) + (depth) * (items))
#define LOOM_END_OF_LOOM_DMA(name, id, items, compute, first) \
  LOOM_END_OF_LOOM_DMA_RING(name, id, 1, items, compute, first)
#define LOOM_END_OF_LOOM_DMA_RING(name, id, depth, items, compute, first) \
  (LOOM_DMA_WARPS ? LOOM_WITH_WARPS_(depth, items, compute, first) : (compute))

#if LOOM_DMA_GROUP_COPY
#define LOOM_DMA_STATE_                  \
  event_t loom_events[LOOM_DMA_OBJECTS]; \
  __attribute__((unused)) loom_dma_state loom_state[1] = {{0, 0, 0, loom_events}};
#else
#define LOOM_DMA_STATE_ __attribute__((unused)) loom_dma_state loom_state[1] = {{0, 0, 0}};
#endif

// The depth drops to 1 if compute work-items copy synchronously, since a second buffer would gain nothing.
#define LOOM_OPEN_LOOM_DMA(name, id, items, compute, first) LOOM_OPEN_LOOM_DMA_RING(name, id, 1, items, compute, first)
#define LOOM_OPEN_LOOM_DMA_RING(name, id, depth, items, compute, first)                        \
  enum {                                                                                       \
    name##_loom_id = (id),                                                                     \
    name##_loom_ids = (depth),                                                                 \
    name##_loom_items = (items),                                                               \
    name##_loom_compute = (compute),                                                           \
    name##_loom_depth = LOOM_DMA_COOPERATIVE || (LOOM_DMA_WARPS && (items) == 0) ? 1 : (depth) \
  };                                                                                           \
  __attribute__((unused)) const loom_dma name = {id, name##_loom_depth, items, compute, first, false};

#define LOOM_CHECK_PAIR_(a, b)                                                                           \
  _Static_assert(a##_loom_id + a##_loom_ids <= b##_loom_id || b##_loom_id + b##_loom_ids <= a##_loom_id, \
                 #a " and " #b " share an id; a ring takes one for each slot");                          \
  _Static_assert(a##_loom_compute + 0 == b##_loom_compute + 0, #a " and " #b " differ in their compute work-items");
