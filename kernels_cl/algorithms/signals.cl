// How the work-groups of one launch tell each other things. Only for devices on which a group that has started makes
// progress while another waits for it. algorithm/signals.hpp is the host's side.
//
// A cell is a 64-bit word: the tag of the launch that wrote it, above 32 bits of news. One load thus gives both the
// news and whether it is this launch's, and cells need no clearing between launches.
#ifndef LOOM_SIGNALS_CL
#define LOOM_SIGNALS_CL

#include <algorithms/base.cl>

// Defines, with the scope of the device:
//   T loom_peek_NAME(at), loom_poke_NAME(at, value)       a load and a store that order nothing else
//   T loom_acquire_NAME(at), loom_release_NAME(at, value)  a load before later accesses, and a store after earlier ones
#if LOOM_PTX
#define LOOM_LOAD_(T, BITS, REGISTER, order)                                                               \
  T value;                                                                                                 \
  asm volatile("ld." order ".gpu.global.u" #BITS " %0, [%1];" : "=" REGISTER(value) : "l"(at) : "memory"); \
  return value;
#define LOOM_STORE_(BITS, REGISTER, order) \
  asm volatile("st." order ".gpu.global.u" #BITS " [%0], %1;" ::"l"(at), REGISTER(value) : "memory");
#define LOOM_RELAXED_ "relaxed"
#define LOOM_ACQUIRE_ "acquire"
#define LOOM_RELEASE_ "release"
#else
#define LOOM_LOAD_(T, BITS, REGISTER, order) return __atomic_load_n(at, order);
#define LOOM_STORE_(BITS, REGISTER, order) __atomic_store_n(at, value, order);
#define LOOM_RELAXED_ __ATOMIC_RELAXED
#define LOOM_ACQUIRE_ __ATOMIC_ACQUIRE
#define LOOM_RELEASE_ __ATOMIC_RELEASE
#endif
// clang-format off
#define LOOM_DEFINE_ACCESSES_(NAME, T, BITS, REGISTER)                                                         \
  LOOM_INLINE T loom_peek_##NAME(global T* at) { LOOM_LOAD_(T, BITS, REGISTER, LOOM_RELAXED_) }                \
  LOOM_INLINE T loom_acquire_##NAME(global T* at) { LOOM_LOAD_(T, BITS, REGISTER, LOOM_ACQUIRE_) }             \
  LOOM_INLINE void loom_poke_##NAME(global T* at, T value) { LOOM_STORE_(BITS, REGISTER, LOOM_RELAXED_) }      \
  LOOM_INLINE void loom_release_##NAME(global T* at, T value) { LOOM_STORE_(BITS, REGISTER, LOOM_RELEASE_) }
// clang-format on
LOOM_DEFINE_ACCESSES_(word, uint, 32, "r")
LOOM_DEFINE_ACCESSES_(cell, ulong, 64, "l")

// Adds 1 to a counter, after this work-item's earlier accesses and before its later ones. Gives the old count. After a
// barrier, that holds for its whole group.
LOOM_INLINE uint loom_arrive(global uint* counter) {
#if LOOM_PTX
  uint before;
  asm volatile("atom.acq_rel.gpu.global.add.u32 %0, [%1], 1;" : "=r"(before) : "l"(counter) : "memory");
  return before;
#else
  return __atomic_fetch_add(counter, 1, __ATOMIC_ACQ_REL);
#endif
}

// The same, but only after earlier accesses, and with no wait for the old count.
LOOM_INLINE void loom_report(global uint* counter) {
#if LOOM_PTX
  asm volatile("red.release.gpu.global.add.u32 [%0], 1;" ::"l"(counter) : "memory");
#else
  __atomic_fetch_add(counter, 1, __ATOMIC_RELEASE);
#endif
}

// Publishes news, together with all that the work-item has written.
LOOM_INLINE void loom_announce(global ulong* cell, uint tag, uint news) {
  loom_release_cell(cell, upsample(tag, news));
}

// Waits until loom_announce() has given news of at least `least`. An acquiring load may empty the compute unit's cache,
// so it polls with plain ones.
LOOM_INLINE void loom_await_news(global ulong* cell, uint tag, uint least) {
  for (ulong bits = 0; bits >> 32 != tag || (uint)bits < least;) bits = loom_peek_cell(cell);
  loom_acquire_cell(cell);
}

#endif
