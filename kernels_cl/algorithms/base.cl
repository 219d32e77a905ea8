// What every algorithm's source starts with.
#ifndef LOOM_BASE_CL
#define LOOM_BASE_CL

#include <gridloom/detail/sub_group.cl>

// A fused multiply-add rounds once, so a device that chose to fuse would give other bits.
#if !LOOM_FAST_MATH
#pragma OPENCL FP_CONTRACT OFF
#endif

#define LOOM_PASTE_(a, b) a##b
#define LOOM_PASTE(a, b) LOOM_PASTE_(a, b)

// For the kernels that are built for a group size.
#if defined(LOOM_SUB_GROUP_SIZE) && LOOM_GROUP > 1
#define LOOM_KERNEL \
  kernel __attribute__((reqd_work_group_size(LOOM_GROUP, 1, 1), intel_reqd_sub_group_size(LOOM_SUB_GROUP_SIZE)))
#else
#define LOOM_KERNEL kernel __attribute__((reqd_work_group_size(LOOM_GROUP, 1, 1)))
#endif

// The host passes an array as its whole buffer and an offset in bytes.
#define LOOM_INPUT(name) global const char *name##_buffer, long name##_offset
#define LOOM_OUTPUT(name) global char *name##_buffer, long name##_offset
#define LOOM_ARRAY(T, name) ((global T*)(name##_buffer + name##_offset))

// Devices produce NaNs with different bits, so results are canonicalized to this one.
#define LOOM_NAN as_float(0x7fc00000)
#define LOOM_CANONICAL(value) ((value) != (value) ? (__typeof__(value))LOOM_NAN : (value))

// With AVX-512, a select of a constant becomes a masked load. If the mask is never set, nothing makes the system map
// the constants' page, and each such load then takes the processor hundreds of cycles. So a kernel starts by reading
// there.
#if defined(__clang__) && defined(__x86_64__)
static constant int loom_among_constants = 1;
#define LOOM_AFTER_CONSTANTS(value) ((void)*(volatile constant int*)&loom_among_constants, value)
#else
#define LOOM_AFTER_CONSTANTS(value) value
#endif

// A sum that starts at 0 is never -0, but Mesa leaves out the addition of 0.
#if LOOM_MESA
#define LOOM_FROM_ZERO(sum) ((sum) == 0 ? 0 : (sum))
#else
#define LOOM_FROM_ZERO(sum) (sum)
#endif

#define LOOM_IS_ALIGNED(pointer, bytes) (((size_t)(pointer) & ((bytes)-1)) == 0)

// LOOM_STREAM is a non-temporal store on x86-64, and a plain one elsewhere. LOOM_FETCH_LINE, a prefetch that cannot
// fault, is defined only on x86-64.
#if defined(__clang__) && defined(__x86_64__)
#define LOOM_STREAM(value, pointer) __builtin_nontemporal_store(value, pointer)
#define LOOM_FETCH_LINE(pointer) __builtin_prefetch((const void*)(size_t)(pointer))
#else
#define LOOM_STREAM(value, pointer) (*(pointer) = (value))
#endif

// Has a CPU start to fetch a line of global memory. PoCL's own prefetch() does nothing.
#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define LOOM_PREFETCH(pointer) __builtin_prefetch((const char*)(size_t)(pointer))
#else
#define LOOM_PREFETCH(pointer)
#endif

#define LOOM_PRAGMA_(text) _Pragma(#text)
#define LOOM_LOOP(hints) LOOM_PRAGMA_(clang loop hints)

// PoCL 5 vectorizes no loop unless it is asked, and may still decline unless it is given a width. LOOM_VECTORIZE suits
// a loop across the lanes of a reduction. LOOM_VECTORIZE_TOTAL leaves the width to the compiler, which suits a total of
// integers of any size.
#define LOOM_VECTORIZE LOOM_LOOP(vectorize_width(8) interleave_count(2))
#ifdef __SPIR__
#define LOOM_VECTORIZE_TOTAL  // Oclgrind cannot run the instructions that join a vector's lanes.
#else
#define LOOM_VECTORIZE_TOTAL LOOM_LOOP(vectorize(enable))
#endif

// These go before a loop whose passes are independent. A lambda's source takes that promise back if its code may index
// a private array, of which all the lanes would then share one copy.
#define LOOM_PROMISE assume_safety
#define LOOM_INDEPENDENT LOOM_LOOP(vectorize(LOOM_PROMISE))
#define LOOM_INDEPENDENT_BY(lanes) LOOM_LOOP(vectorize(LOOM_PROMISE) vectorize_width(lanes) interleave_count(1))

#define LOOM_EACH(index, count) _Pragma("unroll") for (int index = 0; index < (count); ++index)

// The number of a CPU's work-item, where the last counts as the first. See with_spare_item() in plan/geometry.hpp.
LOOM_INLINE long loom_last_first(void) { return (get_global_id(0) != 0 ? get_global_id(0) : get_global_size(0)) - 1; }

#endif
