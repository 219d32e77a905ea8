// A stretch: a graph's small steps, one after another and perhaps many times over, inside one kernel.
//
// The steps are a table of phases (stretch_step.cl), and one of the words of their arguments. The host defines
//   LOOM_KINDS(X)    X(kind, function) for each kind of step
//   LOOM_BUFFERS(X)  X(type, name) for each buffer that the steps use
//   LOOM_GROUP       the size of a work-group
//   LOOM_WORKERS     whether several groups share the phases

#define LOOM_CASE_(kind, function)                                      \
  case kind:                                                            \
    function(phase, words + phase->words, buffers, part, memory, gate); \
    break;
#define LOOM_BUFFER_PARAMETER_(type, name) , global type* name
#define LOOM_BUFFER_(type, name) (global char*)name,

LOOM_STEP_FUNCTION void loom_run_part(LOOM_PART_PARAMETERS) {
  switch (phase->kind) { LOOM_KINDS(LOOM_CASE_) }
}

// The last three words of local memory are not the steps'.
#define LOOM_LOCAL_WORDS ((LOOM_LOCAL_BYTES / 64 + 2) * 16)

// Brings the tables of some phases into a GPU's cache all at once. Each phase would otherwise miss there twice in turn.
LOOM_INLINE void loom_warm_tables(global const loom_phase* phases, int count, global const long* words,
                                  local void* memory) {
#if LOOM_PTX
  // The store only keeps the loads from being dropped.
  if (get_local_id(0) < min(count, 256))
    ((volatile local uint*)memory)[LOOM_LOCAL_WORDS - 3] = words[phases[get_local_id(0)].words];
#endif
}

// It stops before a repeat if `halt` is not null and holds anything but 0.
#define LOOM_STRETCH_PARAMETERS                                                                                 \
  global const loom_phase *phases, long count, global const long *words, long repeats, global const long *halt, \
      global int *board, long workers

#if LOOM_WORKERS && LOOM_CONTIGUOUS
#include <algorithms/stretch_claims.cl>
#elif LOOM_WORKERS
#include <algorithms/stretch_tickets.cl>
#else
LOOM_INLINE void loom_run_stretch(LOOM_STRETCH_PARAMETERS, global char* const* buffers, local void* memory) {
  loom_warm_tables(phases, count, words, memory);
  for (long repeat = 0; repeat < repeats && !loom_is_halted(halt); ++repeat) {
    for (long k = 0; k <= count; ++k) {
      loom_phase_barrier();
      if (k < count) loom_run_part(phases + k, words, buffers, 0, memory, 0);
    }
  }
}
#endif

LOOM_KERNEL void loom_stretch(LOOM_STRETCH_PARAMETERS LOOM_BUFFERS(LOOM_BUFFER_PARAMETER_)) {
  global char* const buffers[] = {LOOM_BUFFERS(LOOM_BUFFER_)};
  local uint16 memory[LOOM_LOCAL_WORDS / 16];
  loom_run_stretch(phases, count, words, repeats, halt, board, workers, buffers, memory);
}
