// How a CPU's threads share a stretch (see stretch.cl).
//
// Nothing says that work-groups run at the same time, so no part belongs to a worker until it has claimed it. Each
// starts with the part of its own number, whose data it has in its cache, and takes those of absent workers. It waits
// only for parts that others have claimed, and leaves if that takes long. Whoever finishes a phase has not waited for
// it, so one worker always goes on.
//
// The board has these counters, each in a cache line of its own. All are 0 between launches.
#define LOOM_LINE_INTS 32
#define LOOM_FINISHED board                                         // Parts, of all phases so far.
#define LOOM_DEPARTED (board + LOOM_LINE_INTS)                      // Workers that have left.
#define LOOM_CLAIMED(part) (board + (2 + (part)) * LOOM_LINE_INTS)  // The last turn at which that part was claimed.

#define LOOM_SPINS_BEFORE_HELPING 64
#define LOOM_SPINS_BEFORE_LEAVING (1 << 20)

LOOM_INLINE bool loom_claim(global int* board, long part, int turn) {
  int last = __atomic_load_n(LOOM_CLAIMED(part), __ATOMIC_RELAXED);
  return last < turn &&
         __atomic_compare_exchange_n(LOOM_CLAIMED(part), &last, turn, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

// Works on a phase until `due` parts are finished in all. `usual` has a bit for each part that this worker took last.
// False if it has waited too long.
LOOM_INLINE bool loom_share_phase(global const loom_phase* phase, global const long* words, global char* const* buffers,
                                  global int* board, int turn, int due, long own, ulong* usual) {
  const ulong all = ~0ul >> (64 - phase->parts);
  ulong wanted = (*usual | 1ul << own) & all;
  for (int spins = 0; __atomic_load_n(LOOM_FINISHED, __ATOMIC_ACQUIRE) < due; ++spins) {
    if (spins == LOOM_SPINS_BEFORE_LEAVING) return false;
    if (spins == LOOM_SPINS_BEFORE_HELPING) wanted = all;
    while (wanted != 0) {
      const long part = (wanted >> own & 1) != 0 ? own : __builtin_ctzl(wanted);
      wanted &= ~(1ul << part);
      *usual &= ~(1ul << part);
      if (!loom_claim(board, part, turn)) continue;
      loom_run_part(phase, words, buffers, part, 0, 0);
      *usual |= 1ul << part;
      if (__atomic_add_fetch(LOOM_FINISHED, 1, __ATOMIC_ACQ_REL) >= due) return true;
    }
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
  }
  return true;
}

LOOM_INLINE void loom_run_stretch(LOOM_STRETCH_PARAMETERS, global char* const* buffers, local void* memory) {
  const long own = loom_last_first();
  if (own >= workers) return;
  int turn = 0, due = 0;
  ulong usual = 0;
  bool stays = true;
  for (long repeat = 0; stays && repeat < repeats && !loom_is_halted(halt); ++repeat) {
    for (long k = 0; stays && k < count; ++k)
      stays = loom_share_phase(phases + k, words, buffers, board, ++turn, due += phases[k].parts, own, &usual);
  }
  if (__atomic_add_fetch(LOOM_DEPARTED, 1, __ATOMIC_ACQ_REL) < workers) return;
  for (long line = 0; line < 2 + workers; ++line) board[line * LOOM_LINE_INTS] = 0;
}
