// What the math files need of OpenCL C. The host has its own versions, in runtime/src/ir/math.cpp.
//
// The files of this folder are written once for every type and width, in what OpenCL C and C++ have in common.
// runtime/src/program/math_source.hpp lists the words that they use, and says how a program gets its definitions.

#define INLINE static inline __attribute__((always_inline))

// An entry point. The compiler decides whether a kernel with many calls is worth a copy for each.
#define ENTRY static inline

// For long code that seldom runs.
#define APART static __attribute__((noinline))

#define TABLE static constant

// A polynomial's coefficient.
#define TERM(table, k) table[k + hidden_zero()]

// NVIDIA's GPUs spend two instructions on each use of a double that the compiler knows, and one at most on loading it.
INLINE int hidden_zero(void) {
  int zero = 0;
#if LOOM_PTX && DOUBLE
  asm("mov.u32 %0, 0;" : "=r"(zero));
#endif
  return zero;
}

// BY_TYPE becomes one of these.
#define FOR_FLOAT(a, b) a
#define FOR_DOUBLE(a, b) b

// a b + c, rounded once.
INLINE real fused(real a, real b, real c) {
#if LOOM_EMULATES_FMA && !DOUBLE
  // The driver's own emulation takes seconds to compile. This is Boldo and Melquiond's: the product and the sum are
  // split exactly, and their errors are added with rounding to odd, which keeps the last sum from rounding twice.
  const real a_top = as_real(as_uword(a) & ~0xfffu), b_top = as_real(as_uword(b) & ~0xfffu);
  const real product = a * b;
  const real error = a_top * b_top - product + a_top * (b - b_top) + (a - a_top) * b_top + (a - a_top) * (b - b_top);
  const pair sum = exact_sum(product, c);
  const pair tail = exact_sum(sum.lo, error);
  const uword toward_zero = as_uword(tail.hi) - ((as_uword(tail.hi) ^ as_uword(tail.lo)) >> 31);
  return fabs(tail.hi) > 0 ? sum.hi + (tail.lo != 0 ? as_real(toward_zero | 1) : tail.hi) : sum.hi;
#else
  return fma(a, b, c);
#endif
}

// Guards the code for unusual operands. That code must leave the other lanes as they are.
#define rarely(condition) __builtin_expect(any_lane(condition), 0)

INLINE bool any_lane(mask condition) {
#if LANES == 1
  return condition;
#elif __clang_major__ >= 14 && (defined(__x86_64__) || defined(__aarch64__)) && LANES != 3
  // A driver's any() may test the lanes one by one.
  return __builtin_reduce_or(condition) < 0;
#else
  return any(condition);
#endif
}

// An angle's numbers as a vector, which a call returns in registers. A struct would go through memory.
#define ANGLE_NUMBERS BY_TYPE(float4, double4)

APART ANGLE_NUMBERS reduce_huge_apart(real x) {
  const angle reduced = reduce_huge(x);
  return (ANGLE_NUMBERS)(reduced.rest.hi, reduced.rest.lo, reduced.quarters, 0);
}

// reduce_huge() for each lane that is `wanted`. The others keep what `known` has.
INLINE angle reduce_huge_lanes(real x, mask wanted, angle known) {
#if LANES == 1
  const ANGLE_NUMBERS numbers = one_reduce_huge_apart(x);
  const angle reduced = {{numbers.x, numbers.y}, numbers.z};
#else
  union {
    real all;
    scalar at[LANES];
  } in = {wanted ? x : 0}, hi = {known.rest.hi}, lo = {known.rest.lo}, quarters = {known.quarters};
#pragma nounroll
  for (int k = 0; k < LANES; ++k) {
    if (in.at[k] == 0) continue;
    const ANGLE_NUMBERS lane = one_reduce_huge_apart(in.at[k]);
    hi.at[k] = lane.x;
    lo.at[k] = lane.y;
    quarters.at[k] = lane.z;
  }
  const angle reduced = {{hi.all, lo.all}, quarters.all};
#endif
  return reduced;
}
