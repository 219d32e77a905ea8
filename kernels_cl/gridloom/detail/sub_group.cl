// What neighbouring work-items can do together through registers. It has a form for NVIDIA's PTX, for AMD's built-ins,
// and for the sub-group extensions of Khronos and Intel. Without any, the width is 1, and callers use local memory.
//
// Here a sub-group is an aligned run of loom_shuffle_width() work-items: a power of two, and at most 32.
//   loom_shuffle_word(word, lane)  the word of that member of the sub-group, counted modulo the width
//   loom_ballot(condition)         a bit for each member in which it holds; only if LOOM_BALLOTS
//   loom_sub_group_barrier()       orders the sub-group's accesses to local memory; only if the width is above 1
//
// The whole work-group must make these calls, unless LOOM_WARPS. Sub-groups are then warps of 32, which can each go
// their own way. So can any aligned run of `lanes` in a warp, with loom_shuffle_among() and loom_barrier_among().
#ifndef LOOM_SUB_GROUP_CL
#define LOOM_SUB_GROUP_CL

#define LOOM_INLINE static inline __attribute__((always_inline))

// Explicit padding, for a private struct that would otherwise end in implicit padding. Mesa does not allocate tail
// padding, but still copies it.
#if LOOM_MESA
#define LOOM_LAST_MEMBER long loom_last;
#else
#define LOOM_LAST_MEMBER
#endif

#if LOOM_PTX

#define LOOM_WARPS 1
LOOM_INLINE uint loom_mask_among(uint lanes) {
  return lanes == 32 ? ~0u : ((1u << lanes % 32) - 1) << ((uint)get_local_id(0) & 31 & -lanes);
}
LOOM_INLINE uint loom_shuffle_among(uint word, uint lane, uint lanes) {
  asm volatile("shfl.sync.idx.b32 %0, %0, %1, %2, %3;"
               : "+r"(word)
               : "r"(lane), "r"((32 - lanes) << 8 | 31), "r"(loom_mask_among(lanes)));
  return word;
}
LOOM_INLINE void loom_barrier_among(uint lanes) {
  asm volatile("bar.warp.sync %0;" ::"r"(loom_mask_among(lanes)) : "memory");
}
LOOM_INLINE uint loom_ballot(uint condition) {
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; vote.sync.ballot.b32 %0, p, 0xffffffff; }" : "+r"(condition));
  return condition;
}

#elif LOOM_AMDGCN && defined(__AMDGCN__)

// A wavefront of 64 holds two warps. Its work-items run in lockstep, so a barrier only has to stop the compiler.
#define LOOM_WARPS 1
LOOM_INLINE uint loom_place_in_wavefront(void) {
  return __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0));
}
LOOM_INLINE uint loom_shuffle_among(uint word, uint lane, uint lanes) {
  return __builtin_amdgcn_ds_bpermute(4 * ((loom_place_in_wavefront() & -lanes) | (lane & (lanes - 1))), word);
}
LOOM_INLINE void loom_barrier_among(uint lanes) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}
LOOM_INLINE uint loom_ballot(uint condition) {
  const int not_equal = 33;  // LLVM's number for that comparison.
  return __builtin_amdgcn_uicmp(condition, 0, not_equal) >> (loom_place_in_wavefront() & 32);
}

#else
#define LOOM_WARPS 0
#endif

#if LOOM_WARPS

#define LOOM_BALLOTS 1
LOOM_INLINE uint loom_shuffle_width(void) { return 32; }
LOOM_INLINE uint loom_shuffle_word(uint word, uint lane) { return loom_shuffle_among(word, lane, 32); }
LOOM_INLINE void loom_sub_group_barrier(void) { loom_barrier_among(32); }

#elif LOOM_SHUFFLES && (defined(cl_intel_subgroups) || defined(cl_khr_subgroup_shuffle))

// A compiler chooses the width for each kernel, unless an algorithm's LOOM_KERNEL asks for one.
#if defined(LOOM_SUB_GROUP_SIZE) && LOOM_GROUP > 1
LOOM_INLINE uint loom_driver_width(void) { return LOOM_SUB_GROUP_SIZE; }
#else
// Drivers agree on how work-items form sub-groups only for a flat group.
LOOM_INLINE uint loom_driver_width(void) {
  return get_local_size(1) * get_local_size(2) == 1 ? get_max_sub_group_size() : 1;
}
#endif
LOOM_INLINE uint loom_shuffle_width(void) {
  const uint width = loom_driver_width();
  return (width & (width - 1)) != 0 ? 1 : width < 32 ? width : 32;
}
LOOM_INLINE uint loom_shuffle_word(uint word, uint lane) {
  const uint width = loom_shuffle_width(), source = (get_sub_group_local_id() & -width) | (lane & (width - 1));
#ifdef cl_intel_subgroups
  return intel_sub_group_shuffle(word, source);
#else
  return sub_group_shuffle(word, source);
#endif
}
LOOM_INLINE void loom_sub_group_barrier(void) { sub_group_barrier(CLK_LOCAL_MEM_FENCE); }

#define LOOM_BALLOTS 1
LOOM_INLINE uint loom_ballot(uint condition) {
  const uint own = get_sub_group_local_id();
#ifdef cl_khr_subgroup_ballot
  if (loom_driver_width() <= 128) {
    const uint4 bits = sub_group_ballot(condition != 0);
    return own < 32 ? bits.x : own < 64 ? bits.y : own < 96 ? bits.z : bits.w;
  }
#endif
  uint bits = (uint)(condition != 0) << own % 32;
  for (uint d = 1; d < loom_shuffle_width(); d *= 2) bits |= loom_shuffle_word(bits, own ^ d);
  return bits;
}

#else

#define LOOM_BALLOTS 0
LOOM_INLINE uint loom_shuffle_width(void) { return 1; }
LOOM_INLINE uint loom_shuffle_word(uint word, uint lane) { return word; }

#endif

#if LOOM_BALLOTS
// A bit for each member of the sub-group that has the same byte, as CUDA's match_any, which is slower. Bits beyond the
// width may be set.
LOOM_INLINE uint loom_match_byte(uint byte) {
  uint peers = ~0u;
#pragma unroll
  for (int bit = 0; bit < 8; ++bit) {
    uint same;
#if LOOM_PTX
    // NVIDIA's compiler would test the bit twice.
    asm volatile(
        "{ .reg .pred p; and.b32 %0, %1, %2; setp.ne.u32 p, %0, 0; vote.sync.ballot.b32 %0, p, 0xffffffff;"
        " @!p not.b32 %0, %0; }"
        : "=r"(same)
        : "r"(byte), "r"(1 << bit));
#else
    same = loom_ballot(byte & 1 << bit) ^ ((byte >> bit & 1) - 1);
#endif
    peers &= same;
  }
  return peers;
}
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
