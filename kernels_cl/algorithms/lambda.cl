// What the code that is generated from a lambda uses.
#include <algorithms/base.cl>
#include <gridloom/grid.cl>

// Generated code has one operation in each statement, and by default a compiler fuses only within one.
#if LOOM_FAST_MATH && LOOM_CONTIGUOUS && defined(__clang__)
#pragma clang fp contract(fast)
#endif

// Before a loop over an array's [begin, end): has a CPU prefetch as many elements as the loop reads, from 512 further
// on. That does not pay for fewer than 8, and after 128 the hardware foresees the rest.
#define LOOM_FETCH_BEYOND(array, begin, end)                                                 \
  if ((long)(end) - (long)(begin) >= 8) {                                                    \
    const long loom_bytes = min((long)(end) - (long)(begin), 128l) * (long)sizeof(*(array)); \
    _Pragma("nounroll") for (long loom_byte = 0; loom_byte < loom_bytes; loom_byte += 64)    \
        LOOM_PREFETCH((global const char*)((array) + (begin) + 512) + loom_byte);            \
  }

// The vector of a type that starts at an element. PoCL's vload and vstore move its numbers a few at a time.
#define LOOM_VECTOR_AT(SPACE, T, element) ((SPACE loom_unaligned_##T*)&(element))->all
#define LOOM_UNALIGNED_(T)                 \
  typedef struct __attribute__((packed)) { \
    T all;                                 \
  } loom_unaligned_##T;
#define LOOM_UNALIGNED_KINDS_(T) \
  LOOM_UNALIGNED_(T##8) LOOM_UNALIGNED_(T##16) LOOM_UNALIGNED_(u##T##8) LOOM_UNALIGNED_(u##T##16)
LOOM_UNALIGNED_KINDS_(char)
LOOM_UNALIGNED_KINDS_(short)
LOOM_UNALIGNED_KINDS_(int)
LOOM_UNALIGNED_KINDS_(long)
LOOM_UNALIGNED_(float8)
LOOM_UNALIGNED_(float16)
#if LOOM_FP64
LOOM_UNALIGNED_(double8)
LOOM_UNALIGNED_(double16)
#endif

// The aligned vector that starts at a number in an array. NVIDIA's compiler splits the access up again if it sees that
// the number is a struct's member, so the address is a sum of bytes.
#define LOOM_PACKED(SPACE, T, number) *(SPACE T*)((SPACE char*)&(number) + 0 * c->space.run)

// In checked mode: whether an index is bad. The first one is left in `faults` for the host.
LOOM_INLINE bool loom_is_fault(long index, long begin, long end, int what, global long* faults) {
  if (index >= begin && index < end) return false;
  if (atomic_xchg((volatile global int*)faults, 1) == 0) {
    faults[1] = index;
    faults[2] = end;
    faults[3] = what;
  }
  return true;
}

// A CPU has an instruction for a product's high half, where its driver's mul_hi may add up four small products.
#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define LOOM_HIGH_HALF_(N)                                                              \
  __attribute__((overloadable)) LOOM_INLINE uint##N loom_mul_hi(uint##N a, uint##N b) { \
    return convert_uint##N(convert_ulong##N(a) * convert_ulong##N(b) >> 32);            \
  }
LOOM_HIGH_HALF_()
LOOM_HIGH_HALF_(8)
LOOM_HIGH_HALF_(16)
__attribute__((overloadable)) LOOM_INLINE ulong loom_mul_hi(ulong a, ulong b) { return (__uint128_t)a * b >> 64; }
__attribute__((overloadable)) LOOM_INLINE ulong8 loom_mul_hi(ulong8 a, ulong8 b) { return mul_hi(a, b); }
__attribute__((overloadable)) LOOM_INLINE ulong16 loom_mul_hi(ulong16 a, ulong16 b) { return mul_hi(a, b); }
#else
#define loom_mul_hi mul_hi
#endif

// A wide store of four numbers, which must be aligned for all four.
#define LOOM_STORE_FOUR(T, four, pointer) *(global T##4 *)(pointer) = (T##4)(four[0], four[1], four[2], four[3])
