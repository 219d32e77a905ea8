// NVIDIA's asynchronous copies from global to local memory, which Ampere and later have. A work-item closes the copies
// that it has started into a batch, and can wait for all but its latest batches.
#ifndef LOOM_ASYNC_COPY_CL
#define LOOM_ASYNC_COPY_CL

// Both addresses are multiples of `width`, which is 4, 8 or 16.
static inline __attribute__((always_inline)) void loom_copy_async(local void* to, global const void* from, uint width) {
#if LOOM_PTX >= 80
#define LOOM_CP_ASYNC_(cache, bytes) \
  asm volatile("cp.async." cache ".shared.global [%0], [%1], " bytes ";" ::"r"(at), "l"(from) : "memory")
  const uint at = (uint)(size_t)to;
  if (width == 16) LOOM_CP_ASYNC_("cg", "16");
  if (width == 8) LOOM_CP_ASYNC_("ca", "8");
  if (width == 4) LOOM_CP_ASYNC_("ca", "4");
#else
  for (uint k = 0; k < width; ++k) ((local char*)to)[k] = ((global const char*)from)[k];
#endif
}

// `later` is a constant.
#if LOOM_PTX >= 80
#define LOOM_CLOSE_BATCH_() asm volatile("cp.async.commit_group;" ::: "memory")
#define LOOM_AWAIT_BATCHES_(later) asm volatile("cp.async.wait_group %0;" ::"n"(later) : "memory")
#else
#define LOOM_CLOSE_BATCH_()
#define LOOM_AWAIT_BATCHES_(later)
#endif

#endif
