// Passing values between neighbouring work-items through registers, where the device can.
//
// loom_shuffle_width() is a power of two: each aligned run of that many work-items can read each other's words with
// loom_shuffle_word(), if all of them call it. It is 1 on a device without shuffles.
#ifndef LOOM_SHUFFLE_CL
#define LOOM_SHUFFLE_CL

#define LOOM_INLINE static inline __attribute__((always_inline))

// Explicit padding, for a private struct that would otherwise end in implicit padding. Mesa does not allocate tail
// padding, but still copies it.
#if LOOM_MESA
#define LOOM_LAST_MEMBER long loom_last;
#else
#define LOOM_LAST_MEMBER
#endif

#if LOOM_PTX

LOOM_INLINE uint loom_shuffle_width(void) { return 32; }
LOOM_INLINE uint loom_shuffle_word(uint word, uint lane) {
  asm volatile("shfl.sync.idx.b32 %0, %0, %1, 31, 0xffffffff;" : "+r"(word) : "r"(lane));
  return word;
}

#elif LOOM_SUB_GROUPS && (defined(cl_intel_subgroups) || defined(cl_khr_subgroup_shuffle))

// Drivers agree on how work-items form sub-groups only for a flat group.
LOOM_INLINE uint loom_shuffle_width(void) {
  const uint width = get_max_sub_group_size();
  return get_local_size(1) * get_local_size(2) == 1 && (width & (width - 1)) == 0 ? width : 1;
}
LOOM_INLINE uint loom_shuffle_word(uint word, uint lane) {
#ifdef cl_intel_subgroups
  return intel_sub_group_shuffle(word, lane);
#else
  return sub_group_shuffle(word, lane);
#endif
}

#else

LOOM_INLINE uint loom_shuffle_width(void) { return 1; }
LOOM_INLINE uint loom_shuffle_word(uint word, uint lane) { return word; }

#endif

// Defines NAME(value, lane), the same for any type T.
#define LOOM_DEFINE_SHUFFLE_(NAME, T)                                                \
  LOOM_INLINE T NAME(T value, uint lane) {                                           \
    union {                                                                          \
      uint words[(sizeof(T) + 3) / 4];                                               \
      T whole;                                                                       \
    } bits = {{0}};                                                                  \
    bits.whole = value;                                                              \
    _Pragma("unroll") for (uint k = 0; k < (sizeof(T) + 3) / 4; ++k) bits.words[k] = \
        loom_shuffle_word(bits.words[k], lane);                                      \
    return bits.whole;                                                               \
  }

#endif
