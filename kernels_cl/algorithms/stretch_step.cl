// What the steps of a stretch share (see stretch.cl).

// A step, or for a reduction that several workers share, one of its two halves.
typedef struct {
  loom_space space;  // Its `run` is the points of each part.
  long kind;
  long words;      // Where its arguments start among the words.
  long parts;      // How many workers can share it.
  long count;      // A reduction's elements.
  long gathers;    // Whether it only joins the values that the phase before left.
  long on_ticket;  // How many phases, from this one on, a group takes together. See stretch_tickets.cl.
} loom_phase;

LOOM_INLINE void loom_phase_barrier(void) {
#if LOOM_GROUP > 1
  barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
#else
  mem_fence(CLK_GLOBAL_MEM_FENCE);
#endif
}

LOOM_INLINE bool loom_is_halted(global const long* halt) {
  return halt != 0 && *(volatile global const long*)halt != 0;
}

// What a GPU's group waits for before it starts a part (see stretch_tickets.cl). The step itself passes the gate, once
// it has loaded its arguments, since those loads would afterwards add to the time between two phases.
typedef struct {
  global uint* finished;  // Null if there is nothing to wait for.
  global const long* halt;
  local uint* is_halted;
  uint due;
} loom_gate;

#if LOOM_WORKERS && !LOOM_CONTIGUOUS
#include <algorithms/signals.cl>

// False if the stretch is halted.
LOOM_INLINE bool loom_pass_gate(const loom_gate* gate) {
  if (gate->finished == 0) return true;
  if (get_local_id(0) == 0) {
    while (loom_acquire_word(gate->finished) < gate->due) continue;
    *gate->is_halted = loom_is_halted(gate->halt);
  }
  loom_phase_barrier();
  return *gate->is_halted == 0;
}
#else
LOOM_INLINE bool loom_pass_gate(const loom_gate* gate) { return true; }
#endif

// Each kind of step defines `loom_take_part` with these parameters. LOOM_ARGUMENTS reads its own from them.
#define LOOM_PART_PARAMETERS                                                                        \
  global const loom_phase *phase, global const long *words, global char *const *buffers, long part, \
      local void *memory, const loom_gate *gate

#if LOOM_CONTIGUOUS
// A step's `restrict` parameters then let its loops vectorize as they do in a kernel of its own.
#define LOOM_STEP_FUNCTION static __attribute__((noinline))
#else
// A GPU may read through a `const restrict` pointer from a cache that does not see an earlier step's stores.
#define restrict
#define LOOM_STEP_FUNCTION LOOM_INLINE
#endif
