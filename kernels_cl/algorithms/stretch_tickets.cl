// How a GPU's work-groups share a stretch (see stretch.cl). The parts of all phases are numbered in order, and a group
// draws the next number as a ticket. It waits until all parts of the phases before are finished. Those were drawn by
// groups that have started, so nothing depends on how many run at once. Consecutive phases that each have only one part
// share a ticket.

// The board has these counters, each in a cache line of its own. All are 0 between launches.
#define LOOM_DRAWN ((global uint*)board)
#define LOOM_FINISHED ((global uint*)board + 32)
#define LOOM_DEPARTED ((global uint*)board + 64)

LOOM_INLINE void loom_run_stretch(LOOM_STRETCH_PARAMETERS, global char* const* buffers, local void* memory) {
  local uint* shared = (local uint*)memory + LOOM_LOCAL_WORDS - 2;  // The ticket, and whether the stretch is halted.
  const bool is_first = get_local_id(0) == 0;
  if (is_first) shared[0] = atomic_inc(LOOM_DRAWN), shared[1] = 0;
  uint due = 0;  // Tickets before phase k of this repeat.
  int k = 0, repeat = 0;
  for (bool stays = true; stays;) {
    loom_phase_barrier();
    const uint ticket = shared[0];
    while (repeat < repeats && ticket >= due + phases[k].parts) {
      due += phases[k].parts;
      k += phases[k].on_ticket;
      if (k == count) k = 0, ++repeat;
    }
    const bool has_work = repeat < repeats;
    const int end = k + phases[k].on_ticket;
    loom_gate gate = {LOOM_FINISHED, halt, shared + 1, due};
    stays = has_work;
    for (int next = k; stays && next < end; ++next) {
      if (next == k + 1) loom_warm_tables(phases + next, end - next, words, memory);
      loom_run_part(phases + next, words, buffers, ticket - due, memory, &gate);
      loom_phase_barrier();
      gate.finished = 0;
      stays = shared[1] == 0;
    }
    // A ticket of a halted stretch counts as finished too, as those who hold later ones are waiting.
    if (is_first && has_work) {
      loom_report(LOOM_FINISHED);
      if (stays) shared[0] = atomic_inc(LOOM_DRAWN);
    }
  }
  if (is_first && loom_arrive(LOOM_DEPARTED) + 1 == workers) *LOOM_DRAWN = *LOOM_FINISHED = *LOOM_DEPARTED = 0;
}
