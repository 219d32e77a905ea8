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

// Each kind of step defines `loom_take_part` with these parameters. LOOM_ARGUMENTS reads its own from them.
#define LOOM_PART_PARAMETERS \
  global const loom_phase *phase, global const long *words, global char *const *buffers, long part, local void *memory

#if LOOM_CONTIGUOUS
// A step's `restrict` parameters then let its loops vectorize as they do in a kernel of its own.
#define LOOM_STEP_FUNCTION static __attribute__((noinline))
#else
// A GPU may read through a `const restrict` pointer from a cache that does not see an earlier step's stores.
#define restrict
#define LOOM_STEP_FUNCTION LOOM_INLINE
#endif
