/// \file
/// `<cmath>` and its neighbours for Value, Var and Element, with C++'s result types. Each name also takes plain
/// numbers, so that a generic function serves the host too. Call them without `std::`.
///
/// The functions that have no one right answer are gridloom's own: within 1 ulp, and with the same bits on every device
/// and on the host. For a plain number write `gridloom::exp(x)`, as a bare `exp(x)` may find the C library's.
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

template <class A>
concept PlainNumber = !Wrapped<A> && (Operand<A> || std::is_arithmetic_v<A>);
template <class... A>
concept PlainNumbers = (PlainNumber<A> && ...);
template <class... A>
concept AnyLongDouble = (std::same_as<A, long double> || ...);
}  // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses, misc-unused-using-decls)
#define GRIDLOOM_WRAPPED_(name, arity, ...)                                                                    \
  template <class... A>                                                                                        \
  requires(sizeof...(A) == (arity) && detail::WrappedOperands<A...>) [[nodiscard]] GRIDLOOM_INLINE_ auto name( \
      const A&... a) {                                                                                         \
    using In = detail::Floating<A...>;                                                                         \
    const auto host = [](auto... x) { return __VA_ARGS__; };                                                   \
    return detail::compute<decltype(host(In(Plain<A>{})...)), In>(detail::Op::name, host, a...);               \
  }

#define GRIDLOOM_EXACT_(name, arity) \
  using std::name;                   \
  GRIDLOOM_WRAPPED_(name, arity, std::name(x...))

// clang-format off
// The forms for plain operands are variadic templates, which lose to any function of <cmath> that matches as well. So
// `using namespace gridloom` makes no call ambiguous. The last form hands std its own cases, such as complex numbers.
#define GRIDLOOM_OWN_(name, arity)                                                                     \
  GRIDLOOM_WRAPPED_(name, arity, detail::own_math(detail::Op::name, x...))                             \
  template <class... A>                                                                                \
  requires(sizeof...(A) == (arity) && detail::PlainNumbers<A...>)                                      \
  constexpr auto name(A... a) {                                                                        \
    if constexpr (detail::AnyLongDouble<A...>) {                                                       \
      return std::name(a...);                                                                          \
    } else {                                                                                           \
      if (std::is_constant_evaluated()) return std::name(static_cast<detail::Floating<A...>>(a)...);   \
      return detail::own_math(detail::Op::name, static_cast<detail::Floating<A...>>(a)...);            \
    }                                                                                                  \
  }                                                                                                    \
  template <class... A>                                                                                \
  requires(sizeof...(A) != (arity) || !(detail::PlainNumbers<A...> || detail::WrappedOperands<A...>))  \
  constexpr auto name(const A&... a) -> decltype(std::name(a...)) { return std::name(a...); }

GRIDLOOM_OWN_(exp, 1) GRIDLOOM_OWN_(exp2, 1) GRIDLOOM_OWN_(expm1, 1)
GRIDLOOM_OWN_(log, 1) GRIDLOOM_OWN_(log2, 1) GRIDLOOM_OWN_(log10, 1) GRIDLOOM_OWN_(log1p, 1)
GRIDLOOM_OWN_(pow, 2) GRIDLOOM_OWN_(cbrt, 1) GRIDLOOM_OWN_(hypot, 2)
GRIDLOOM_OWN_(sin, 1) GRIDLOOM_OWN_(cos, 1) GRIDLOOM_OWN_(tan, 1)
GRIDLOOM_OWN_(asin, 1) GRIDLOOM_OWN_(acos, 1) GRIDLOOM_OWN_(atan, 1) GRIDLOOM_OWN_(atan2, 2)
GRIDLOOM_OWN_(sinh, 1) GRIDLOOM_OWN_(cosh, 1) GRIDLOOM_OWN_(tanh, 1)
GRIDLOOM_OWN_(asinh, 1) GRIDLOOM_OWN_(acosh, 1) GRIDLOOM_OWN_(atanh, 1)
GRIDLOOM_OWN_(erf, 1) GRIDLOOM_OWN_(erfc, 1) GRIDLOOM_OWN_(tgamma, 1) GRIDLOOM_OWN_(lgamma, 1)
GRIDLOOM_OWN_(remainder, 2)  // It is exact, but glibc's can lose the sign of a zero.

GRIDLOOM_EXACT_(sqrt, 1) GRIDLOOM_EXACT_(fabs, 1) GRIDLOOM_EXACT_(logb, 1) GRIDLOOM_EXACT_(fma, 3)
GRIDLOOM_EXACT_(floor, 1) GRIDLOOM_EXACT_(ceil, 1) GRIDLOOM_EXACT_(trunc, 1) GRIDLOOM_EXACT_(round, 1)
GRIDLOOM_EXACT_(rint, 1) GRIDLOOM_EXACT_(fmod, 2) GRIDLOOM_EXACT_(fdim, 2) GRIDLOOM_EXACT_(nextafter, 2)
GRIDLOOM_EXACT_(isnan, 1) GRIDLOOM_EXACT_(isinf, 1) GRIDLOOM_EXACT_(isfinite, 1) GRIDLOOM_EXACT_(signbit, 1)
GRIDLOOM_EXACT_(copysign, 2) GRIDLOOM_EXACT_(fmin, 2) GRIDLOOM_EXACT_(fmax, 2)

#undef GRIDLOOM_WRAPPED_
#undef GRIDLOOM_EXACT_
#undef GRIDLOOM_OWN_

using std::abs;
using std::bit_cast;
using std::clamp;
using std::countl_zero;
using std::max;
using std::min;
using std::popcount;
// clang-format on
// NOLINTEND(bugprone-macro-parentheses, misc-unused-using-decls)

/// 1 / sqrt(a).
template <detail::FloatOperand A>
[[nodiscard]] GRIDLOOM_INLINE_ auto rsqrt(const A& a) {
  using T = ComputeType<Plain<A>>;
  if constexpr (detail::AnyLongDouble<T>) {
    return 1 / std::sqrt(a);
  } else {
    return detail::compute<T, T>(
        detail::Op::rsqrt, [](T x) { return detail::own_math(detail::Op::rsqrt, x); }, a);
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

namespace detail {

template <class A, class... B>
concept AllSame = (std::same_as<A, B> && ...);

template <bool Largest, Operand A, Operand B, Operand... Rest>
GRIDLOOM_INLINE_ auto extreme(const A& a, const B& b, const Rest&... rest) {
  if constexpr (sizeof...(Rest) != 0) {
    return extreme<Largest>(extreme<Largest>(a, b), rest...);
  } else if constexpr (Largest) {
    return larger(a, b);
  } else {
    return smaller(a, b);
  }
}

}  // namespace detail

// Of three operands or more, which if all are plain must have one type. The second form outranks std's, which would
// take the third for a comparison.

// NOLINTBEGIN(bugprone-macro-parentheses)
#define GRIDLOOM_OF_SEVERAL_(name, largest)                                                            \
  template <Operand A, Operand B, Operand C, Operand... Rest>                                          \
  requires detail::WrappedOperands<A, B, C, Rest...> || detail::AllSame<A, B, C, Rest...>              \
  [[nodiscard]] GRIDLOOM_INLINE_ auto(name)(const A& a, const B& b, const C& c, const Rest&... rest) { \
    return detail::extreme<largest>(a, b, c, rest...);                                                 \
  }                                                                                                    \
  template <class A, class C>                                                                          \
  requires Operand<A> && Operand<C>                                                                    \
  [[nodiscard]] GRIDLOOM_INLINE_ auto(name)(const A& a, const A& b, C c) { return detail::extreme<largest>(a, b, c); }
// NOLINTEND(bugprone-macro-parentheses)

GRIDLOOM_OF_SEVERAL_(min, false)
GRIDLOOM_OF_SEVERAL_(max, true)

#undef GRIDLOOM_OF_SEVERAL_

// As those of <bit>.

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

namespace detail {

template <Wrapped A>
requires std::unsigned_integral<Plain<A>>
auto trailing_zeros(const A& a) { return gridloom::popcount(cast<Plain<A>>(~a & (a - 1U))); }

template <IntegerOperand A, IntegerOperand S>
requires std::unsigned_integral<Plain<A>> && WrappedOperands<A, S>
auto rotated_left(const A& a, const S& places) {
  constexpr unsigned last = 8 * sizeof(Plain<A>) - 1;
  const auto left = cast<unsigned>(places) & last;
  return cast<Plain<A>>(a << left | a >> (-left & last));
}

template <IntegerOperand A, IntegerOperand S>
requires std::unsigned_integral<Plain<A>> && WrappedOperands<A, S>
auto rotated_right(const A& a, const S& places) { return rotated_left(a, -cast<unsigned>(places)); }

}  // namespace detail

// These take packs, so that a user's own generic function of the same name outranks them.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define GRIDLOOM_OF_BITS_(name, work)                                                  \
  template <class... A>                                                                \
  [[nodiscard]] auto name(const A&... operands)->decltype(detail::work(operands...)) { \
    return detail::work(operands...);                                                  \
  }
// NOLINTEND(bugprone-macro-parentheses)

GRIDLOOM_OF_BITS_(countr_zero, trailing_zeros)
GRIDLOOM_OF_BITS_(rotl, rotated_left)
GRIDLOOM_OF_BITS_(rotr, rotated_right)

#undef GRIDLOOM_OF_BITS_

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
