// What the math files need of OpenCL C. The host has its own versions, in runtime/src/ir/math.cpp.
//
// The files of this folder are written once for every type and width, in what OpenCL C and C++ have in common.
// runtime/src/program/math_source.hpp lists the words that they use, and says how a program gets its definitions.

#define INLINE static inline __attribute__((always_inline))

// An entry point. The compiler decides whether a kernel with many calls is worth a copy for each.
#define ENTRY static inline

// For long code that seldom runs.
#define APART static __attribute__((noinline))

#define TABLE constant

// BY_TYPE becomes one of these.
#define FOR_FLOAT(a, b) (a)
#define FOR_DOUBLE(a, b) (b)

#define fused(a, b, c) fma((real)(a), (real)(b), (real)(c))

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

// reduce_huge() for each lane that is `wanted`. The others keep what `known` has.
APART angle reduce_huge_lanes(real x, mask wanted, angle known) {
#if LANES == 1
  return one_reduce_huge(x);
#else
  union {
    real all;
    scalar at[LANES];
  } in = {wanted ? x : 0}, hi = {known.rest.hi}, lo = {known.rest.lo}, quarters = {known.quarters};
#pragma nounroll
  for (int k = 0; k < LANES; ++k) {
    if (in.at[k] == 0) continue;
    const one_angle lane = one_reduce_huge(in.at[k]);
    hi.at[k] = lane.rest.hi;
    lo.at[k] = lane.rest.lo;
    quarters.at[k] = lane.quarters;
  }
  const angle reduced = {{hi.all, lo.all}, quarters.all};
  return reduced;
#endif
}
