/// \file
/// `<cmath>` and its neighbours for Value, Var and Element, with C++'s result types. Each name also takes plain
/// numbers, so that a generic function serves the host too. Call them without `std::`.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstdlib>

#include <gridloom/operators.hpp>

namespace gridloom {

namespace detail {
/// As in <cmath>: float if all are, else double.
template <class... Operands>
using Floating = std::conditional_t<(std::same_as<ComputeType<Plain<Operands>>, float> && ...), float, double>;

template <class T>
concept FloatOperand = std::floating_point<ComputeType<Plain<T>>>;
}  // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses, misc-unused-using-decls)
#define GRIDLOOM_MATH_(name, arity)                                                                            \
  using std::name;                                                                                             \
  template <class... A>                                                                                        \
  requires(sizeof...(A) == (arity) && detail::WrappedOperands<A...>) [[nodiscard]] GRIDLOOM_INLINE_ auto name( \
      const A&... a) {                                                                                         \
    using In = detail::Floating<A...>;                                                                         \
    const auto host = [](auto... x) { return std::name(x...); };                                               \
    return detail::compute<decltype(host(In(Plain<A>{})...)), In>(detail::Op::name, host, a...);               \
  }
#define GRIDLOOM_MATH_1_(name) GRIDLOOM_MATH_(name, 1)
#define GRIDLOOM_MATH_2_(name) GRIDLOOM_MATH_(name, 2)

// clang-format off
GRIDLOOM_MATH_1_(sqrt) GRIDLOOM_MATH_1_(cbrt) GRIDLOOM_MATH_1_(fabs)
GRIDLOOM_MATH_1_(exp) GRIDLOOM_MATH_1_(exp2) GRIDLOOM_MATH_1_(expm1)
GRIDLOOM_MATH_1_(log) GRIDLOOM_MATH_1_(log2) GRIDLOOM_MATH_1_(log10) GRIDLOOM_MATH_1_(log1p)
GRIDLOOM_MATH_1_(sin) GRIDLOOM_MATH_1_(cos) GRIDLOOM_MATH_1_(tan)
GRIDLOOM_MATH_1_(asin) GRIDLOOM_MATH_1_(acos) GRIDLOOM_MATH_1_(atan)
GRIDLOOM_MATH_1_(sinh) GRIDLOOM_MATH_1_(cosh) GRIDLOOM_MATH_1_(tanh)
GRIDLOOM_MATH_1_(asinh) GRIDLOOM_MATH_1_(acosh) GRIDLOOM_MATH_1_(atanh)
GRIDLOOM_MATH_1_(erf) GRIDLOOM_MATH_1_(erfc) GRIDLOOM_MATH_1_(tgamma) GRIDLOOM_MATH_1_(lgamma)
GRIDLOOM_MATH_1_(floor) GRIDLOOM_MATH_1_(ceil) GRIDLOOM_MATH_1_(trunc) GRIDLOOM_MATH_1_(round) GRIDLOOM_MATH_1_(rint)
GRIDLOOM_MATH_1_(isnan) GRIDLOOM_MATH_1_(isinf) GRIDLOOM_MATH_1_(isfinite) GRIDLOOM_MATH_1_(signbit)
GRIDLOOM_MATH_2_(pow) GRIDLOOM_MATH_2_(atan2) GRIDLOOM_MATH_2_(hypot) GRIDLOOM_MATH_2_(copysign)
GRIDLOOM_MATH_2_(fmod) GRIDLOOM_MATH_2_(remainder) GRIDLOOM_MATH_2_(fmin) GRIDLOOM_MATH_2_(fmax)
GRIDLOOM_MATH_1_(logb) GRIDLOOM_MATH_2_(fdim) GRIDLOOM_MATH_2_(nextafter)
GRIDLOOM_MATH_(fma, 3)

#undef GRIDLOOM_MATH_
#undef GRIDLOOM_MATH_1_
#undef GRIDLOOM_MATH_2_

using std::abs;
using std::bit_cast;
using std::clamp;
using std::countl_zero;
using std::max;
using std::min;
using std::popcount;
// clang-format on
// NOLINTEND(bugprone-macro-parentheses, misc-unused-using-decls)

/// 1 / sqrt(a), to within a few units in the last place.
template <detail::FloatOperand A>
[[nodiscard]] GRIDLOOM_INLINE_ auto rsqrt(const A& a) {
  using T = ComputeType<Plain<A>>;
  if constexpr (Wrapped<A>) {
    return detail::compute<T, T>(
        detail::Op::rsqrt, [](T x) { return 1 / std::sqrt(x); }, a);
  } else {
    return 1 / std::sqrt(a);
  }
}

template <class A>
requires detail::WrappedOperands<A>
[[nodiscard]] GRIDLOOM_INLINE_ auto abs(const A& a) {
  if constexpr (detail::FloatOperand<A>) {
    return fabs(a);
  } else {
    using T = detail::Promoted<A>;
    return detail::compute<T, T>(
        detail::Op::abs, [](T x) { return x > 0 ? x : -x; }, a);
  }
}

// As std::min, std::max and std::clamp, but the operands' types may differ. The last form of each outranks std's.

namespace detail {

/// They differ only in how they are wrapped, so std's function would take the plain numbers that they stand for.
template <class A, class... B>
concept DifferInWrapping = (std::same_as<Plain<A>, Plain<B>> && ...) && !(std::same_as<A, B> && ...);
template <class A, class... B>
concept DifferInType = !(std::same_as<Plain<A>, Plain<B>> && ...);

template <Operand A, Operand B>
GRIDLOOM_INLINE_ auto smaller(const A& a, const B& b) {
  using T = std::common_type_t<Plain<A>, Plain<B>>;
  return select(cast<T>(b) < cast<T>(a), b, a);
}
template <Operand A, Operand B>
GRIDLOOM_INLINE_ auto larger(const A& a, const B& b) {
  using T = std::common_type_t<Plain<A>, Plain<B>>;
  return select(cast<T>(a) < cast<T>(b), b, a);
}

}  // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses)
#define GRIDLOOM_MIXED_(Differ)                                                                      \
  template <Operand A, Operand B>                                                                    \
  requires Differ<A, B>                                                                              \
  [[nodiscard]] GRIDLOOM_INLINE_ auto(min)(const A& a, const B& b) { return detail::smaller(a, b); } \
  template <Operand A, Operand B>                                                                    \
  requires Differ<A, B>                                                                              \
  [[nodiscard]] GRIDLOOM_INLINE_ auto(max)(const A& a, const B& b) { return detail::larger(a, b); }  \
  template <Operand A, Operand L, Operand H>                                                         \
  requires Differ<A, L, H>                                                                           \
  [[nodiscard]] GRIDLOOM_INLINE_ auto clamp(const A& a, const L& low, const H& high) {               \
    return detail::smaller(detail::larger(a, low), high);                                            \
  }
// NOLINTEND(bugprone-macro-parentheses)

/// These are also std's, so that `std::max(x[i], 0.0f)` compiles as it does on a pointer.
inline namespace also_in_std {
GRIDLOOM_MIXED_(detail::DifferInWrapping)
}
GRIDLOOM_MIXED_(detail::DifferInType)

#undef GRIDLOOM_MIXED_

template <template <class> class W, class T>
requires detail::WrappedOperands<W<T>>
[[nodiscard]] GRIDLOOM_INLINE_ auto(min)(const W<T>& a, const W<T>& b) { return select(b < a, b, a); }
template <template <class> class W, class T>
requires detail::WrappedOperands<W<T>>
[[nodiscard]] GRIDLOOM_INLINE_ auto(max)(const W<T>& a, const W<T>& b) { return select(a < b, b, a); }
template <template <class> class W, class T>
requires detail::WrappedOperands<W<T>>
[[nodiscard]] GRIDLOOM_INLINE_ auto clamp(const W<T>& a, const W<T>& low, const W<T>& high) {
  return (min)((max)(a, low), high);
}

template <Wrapped A>
requires std::unsigned_integral<Plain<A>>
[[nodiscard]] GRIDLOOM_INLINE_ auto popcount(const A& a) {
  return detail::compute<int, Plain<A>>(
      detail::Op::popcount, [](Plain<A> x) { return std::popcount(x); }, a);
}

template <Wrapped A>
requires std::unsigned_integral<Plain<A>>
[[nodiscard]] GRIDLOOM_INLINE_ auto countl_zero(const A& a) {
  return detail::compute<int, Plain<A>>(
      detail::Op::clz, [](Plain<A> x) { return std::countl_zero(x); }, a);
}

/// Between numbers of 2, 4 or 8 bytes.
template <RealNumber T, template <class> class W, RealNumber From>
requires(Wrapped<W<From>> && sizeof(T) == sizeof(From) && sizeof(T) >= 2) [[nodiscard]] GRIDLOOM_INLINE_
    auto bit_cast(const W<From>& a) {
  return detail::compute<T, From>(
      detail::Op::bit_cast, [](From x) { return std::bit_cast<T>(x); }, a);
}

}  // namespace gridloom

// NOLINTBEGIN(cert-dcl58-cpp, misc-unused-using-decls)
namespace std {
using gridloom::also_in_std::clamp;
using gridloom::also_in_std::max;
using gridloom::also_in_std::min;
}  // namespace std
// NOLINTEND(cert-dcl58-cpp, misc-unused-using-decls)
