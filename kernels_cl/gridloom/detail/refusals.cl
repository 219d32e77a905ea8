// program/loop_edits.cpp inserts these before each `return` and barrier that seems to be in a loop's body. Macros and
// #if can hide where a body ends, so the compiler makes the real check: `loom_once` is an int variable inside a body,
// and this char typedef outside.
#ifndef LOOM_REFUSALS_CL
#define LOOM_REFUSALS_CL

typedef char loom_once;

#define LOOM_OUTSIDE_(message)                       \
  sizeof(struct {                                    \
    _Static_assert(sizeof(loom_once) == 1, message); \
    char loom_member;                                \
  })

#define LOOM_REFUSE_RETURN while (LOOM_OUTSIDE_("return inside LOOM_FOR would skip other points too; use continue"))
#define LOOM_REFUSE_STAGED_RETURN while (LOOM_OUTSIDE_("return inside LOOM_DMA_FOR would hang the group; use continue"))
#define LOOM_REFUSE_BARRIER (void)LOOM_OUTSIDE_("some work-items skip a barrier inside LOOM_FOR; move it out")
#define LOOM_REFUSE_STAGED_BARRIER (void)LOOM_OUTSIDE_("DMA work-items skip this loop; use loom_compute_barrier")

#endif
