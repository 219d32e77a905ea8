/// \file
/// gridloom's math functions on the host, from the files that devices compile. The build turns contraction and fast
/// math off here.
#include <bit>
#include <cfenv>
#include <cmath>
#include <limits>

#include <gridloom/detail/operation.hpp>

#include "ir/evaluate.hpp"

#define INLINE inline
#define ENTRY inline
#define TABLE constexpr
#define TERM(table, k) (table)[k]
#define reduce_huge_lanes(x, wanted, known) reduce_huge(x)

// Code for any x86 processor calls a function for each fma, so there is a second copy for those with the instruction.
#if defined(__GNUC__) && defined(__x86_64__) && !defined(__FMA__)
#define GRIDLOOM_FMA_TARGET gnu::target("fma"), gnu::flatten
#define GRIDLOOM_HAS_FMA __builtin_cpu_supports("fma")
#else
#define GRIDLOOM_FMA_TARGET
#define GRIDLOOM_HAS_FMA false
#endif

namespace gridloom::detail {
namespace {

template <class T>
using MathFunction = T (*)(T, T);

template <auto Function, class T>
T call(T x, [[maybe_unused]] T y) {
  if constexpr (requires { Function(x); }) {
    return Function(x);
  } else {
    return Function(x, y);
  }
}

template <auto Function, class T>
[[GRIDLOOM_FMA_TARGET]] T call_with_fma(T x, T y) {
  return call<Function>(x, y);
}

template <auto Function, class T>
MathFunction<T> best_copy() {
  return GRIDLOOM_HAS_FMA ? call_with_fma<Function, T> : call<Function, T>;
}

namespace of_float {
using real = float;
using uword = std::uint32_t;
#define DOUBLE 0
#define BY_TYPE(for_float, for_double) (for_float)
#include "ir/math_functions.inc"
#undef DOUBLE
#undef BY_TYPE
}  // namespace of_float

namespace of_double {
using real = double;
using uword = std::uint64_t;
#define DOUBLE 1
#define BY_TYPE(for_float, for_double) (for_double)
#include "ir/math_functions.inc"
}  // namespace of_double

/// A program that is linked with -ffast-math has its processor take subnormals for 0. They are let in for this call.
template <class T>
T with_subnormals(MathFunction<T> function, T x, T y) {
  const volatile T least = std::numeric_limits<T>::denorm_min();
  if (least > 0) return function(x, y);
  std::fenv_t callers{};
  std::fegetenv(&callers);
  std::fesetenv(FE_DFL_ENV);
  const volatile MathFunction<T> opaque = function;  // Inlined arithmetic could move across the changes.
  const T result = opaque(x, y);
  std::fesetenv(&callers);
  return result;
}

}  // namespace

float own_math(Op op, float x, float y) { return with_subnormals(of_float::function_for(op), x, y); }
double own_math(Op op, double x, double y) { return with_subnormals(of_double::function_for(op), x, y); }

}  // namespace gridloom::detail
