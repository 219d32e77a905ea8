/// \file
/// C++'s operators on Value, Var and Element, with C++'s promotions and result types.
#pragma once

#include <bit>
#include <concepts>
#include <type_traits>
#include <utility>

#include <gridloom/value.hpp>

namespace gridloom {
namespace detail {

/// A plain operand is converted at once.
template <class In, Operand S>
using Taken = std::conditional_t<Wrapped<S>, S, In>;

template <class In, Operand S>
GRIDLOOM_INLINE_ Held<Plain<Taken<In, S>>> take(const S& operand) {
  if constexpr (Wrapped<S>) {
    return held_of(operand);
  } else {
    return {static_cast<In>(operand)};
  }
}

/// Converts the operands to In. `host` is `op` for plain numbers.
template <class Out, class In, class Host, Operand... Operands>
GRIDLOOM_INLINE_ Result<Out, Operands...> compute(Op op, Host host, const Operands&... operands) {
  if constexpr (!(Wrapped<Operands> || ...)) {
    return static_cast<Out>(host(static_cast<In>(operands)...));
  } else {
    if (are_plain(take<In>(operands)...))
      return Held<Out>{static_cast<Out>(host(static_cast<In>(take<In>(operands).plain)...))};
    return Held<Out>::from(operate(typing_of<Out, In, Taken<In, Operands>...>(op), take<In>(operands).untyped()...));
  }
}

/// The type in which a value takes part in arithmetic. A scoped enum's serves only for comparing.
template <class T>
auto promote() {
  if constexpr (requires { +T{}; }) {
    return +T{};
  } else {
    return +std::underlying_type_t<T>{};
  }
}
template <class... Operands>
using Promoted = decltype((promote<Plain<Operands>>() + ...));

template <class... T>
concept WrappedOperands = (Operand<T> && ...) && (Wrapped<T> || ...);

template <class T>
concept Assignable = Wrapped<T> && Operand<T> && !std::is_const_v<std::remove_reference_t<T>>;

}  // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses)
#define GRIDLOOM_BINARY_(op, code, ...)                                                  \
  template <class A, class B>                                                            \
  requires detail::WrappedOperands<A, B> && requires(Plain<A> x, Plain<B> y) { x op y; } \
  [[nodiscard]] GRIDLOOM_INLINE_ auto operator op(const A& a, const B& b) {              \
    using In = detail::Promoted<__VA_ARGS__>;                                            \
    return detail::compute<decltype(In {} op In{1}), In>(                                \
        detail::Op::code, [](In x, In y) { return x op y; }, a, b);                      \
  }
#define GRIDLOOM_ARITHMETIC_(op, code, compound, ...)                                          \
  GRIDLOOM_BINARY_(op, code, __VA_ARGS__)                                                      \
  template <detail::Assignable A, Operand B>                                                   \
  GRIDLOOM_INLINE_ decltype(auto) operator compound(A&& a, const B& b) {                       \
    if constexpr (std::is_enum_v<Plain<A>> && std::same_as<Result<int, A, B>, Element<int>>) { \
      auto value = host_value(a); /* Only the host can run an enum's own operator. */          \
      value compound host_value(b);                                                            \
      return std::forward<A>(a) = value;                                                       \
    } else {                                                                                   \
      const auto result = a op b;                                                              \
      return std::forward<A>(a) = result;                                                      \
    }                                                                                          \
  }
#define GRIDLOOM_UNARY_(op, code, ...)                                  \
  template <class A>                                                    \
  requires detail::WrappedOperands<A> && requires(Plain<A> x) { op x; } \
  [[nodiscard]] GRIDLOOM_INLINE_ auto operator op(const A& a) {         \
    using In = __VA_ARGS__;                                             \
    return detail::compute<In, In>(                                     \
        detail::Op::code, [](In x) { return op x; }, a);                \
  }
#define GRIDLOOM_STEP_BY_ONE_(op, compound)                      \
  template <detail::Assignable A>                                \
  GRIDLOOM_INLINE_ decltype(auto) operator op(A&& a) {           \
    return std::forward<A>(a) compound detail::one<A>();         \
  }                                                              \
  template <detail::Assignable A>                                \
  GRIDLOOM_INLINE_ Result<Plain<A>, A> operator op(A&& a, int) { \
    const Result<Plain<A>, A> before(a);                         \
    op std::forward<A>(a);                                       \
    return before;                                               \
  }
// Both sides are recorded, and passes/defer.cpp guards the right one's loads. Without a Value or Var among them, C++'s
// own operator applies, and short-circuits.
#define GRIDLOOM_LOGICAL_(op, code)                                                              \
  template <detail::ScalarType T, Operand B>                                                     \
  [[nodiscard]] GRIDLOOM_INLINE_ Value<bool> operator op(Value<T>&& a, const B& b) {             \
    if (const detail::Leaf* left = detail::held_of(a).leaf) detail::refuse_effects_after(*left); \
    return std::as_const(a) op b;                                                                \
  }                                                                                              \
  template <Operand A, Operand B>                                                                \
  requires std::same_as<Result<bool, A, B>, Value<bool>>                                         \
  [[nodiscard]] GRIDLOOM_INLINE_ Value<bool> operator op(const A& a, const B& b) {               \
    return detail::compute<bool, bool>(                                                          \
        detail::Op::code, [](bool x, bool y) { return x op y; }, a, b);                          \
  }
// NOLINTEND(bugprone-macro-parentheses)

namespace detail {
template <class A>
GRIDLOOM_INLINE_ Result<int, A> one() {
  return are_plain() ? Held<int>{1} : hold<int>(constant_cell(1));
}
}  // namespace detail

// clang-format off
GRIDLOOM_ARITHMETIC_(+, add, +=, A, B)
GRIDLOOM_ARITHMETIC_(-, subtract, -=, A, B)
GRIDLOOM_ARITHMETIC_(*, multiply, *=, A, B)
GRIDLOOM_ARITHMETIC_(/, divide, /=, A, B)
GRIDLOOM_ARITHMETIC_(%, modulo, %=, A, B)
GRIDLOOM_ARITHMETIC_(&, bit_and, &=, A, B)
GRIDLOOM_ARITHMETIC_(|, bit_or, |=, A, B)
GRIDLOOM_ARITHMETIC_(^, bit_xor, ^=, A, B)
GRIDLOOM_ARITHMETIC_(<<, shift_left, <<=, A)
GRIDLOOM_ARITHMETIC_(>>, shift_right, >>=, A)
GRIDLOOM_BINARY_(==, equal, A, B)
GRIDLOOM_BINARY_(!=, not_equal, A, B)
GRIDLOOM_BINARY_(<, less, A, B)
GRIDLOOM_BINARY_(<=, less_equal, A, B)
GRIDLOOM_BINARY_(>, greater, A, B)
GRIDLOOM_BINARY_(>=, greater_equal, A, B)
GRIDLOOM_UNARY_(+, cast, detail::Promoted<A>)
GRIDLOOM_UNARY_(-, negate, detail::Promoted<A>)
GRIDLOOM_UNARY_(~, bit_not, detail::Promoted<A>)
GRIDLOOM_UNARY_(!, logical_not, bool)
GRIDLOOM_STEP_BY_ONE_(++, +=)  // NOLINT(cert-dcl21-cpp)
GRIDLOOM_STEP_BY_ONE_(--, -=)  // NOLINT(cert-dcl21-cpp)
GRIDLOOM_LOGICAL_(&&, bit_and)
GRIDLOOM_LOGICAL_(||, bit_or)
// clang-format on

#undef GRIDLOOM_BINARY_
#undef GRIDLOOM_ARITHMETIC_
#undef GRIDLOOM_UNARY_
#undef GRIDLOOM_STEP_BY_ONE_
#undef GRIDLOOM_LOGICAL_

/// static_cast, for numbers and enums that are wrapped or not.
template <detail::ScalarType T, Operand A>
[[nodiscard]] GRIDLOOM_INLINE_ Result<T, A> cast(const A& a) {
  if constexpr (Wrapped<A>) {
    return detail::hold_as<T>(a);
  } else {
    return static_cast<T>(a);
  }
}

/// `condition ? a : b`, for numbers, structs and fixed arrays. It adds no path to a lambda's recording.
template <Operand C, class A, class B>
requires Recordable<std::common_type_t<Plain<A>, Plain<B>>>
[[nodiscard]] GRIDLOOM_INLINE_ auto select(const C& condition, const A& a, const B& b) {
  using T = std::common_type_t<Plain<A>, Plain<B>>;
  if constexpr (detail::WrappedOperands<C, A, B>) {
    const auto first = detail::held_of(a);
    const auto second = detail::held_of(b);
    const auto chooser = detail::held_of(condition);
    return Result<T, C, A, B>(
        detail::are_plain(chooser, first, second)
            ? detail::Held<T>{static_cast<bool>(chooser.plain) ? static_cast<T>(first.plain)
                                                               : static_cast<T>(second.plain)}
            : detail::Held<T>::from(detail::operate(detail::typing_of<T, T, C, A, B>(detail::Op::select),
                                                    chooser.untyped(), first.untyped(), second.untyped())));
  } else if constexpr (Wrapped<C> || Wrapped<A> || Wrapped<B>) {
    const detail::Cell chooser = detail::cell_as<bool>(condition);
    auto cells = detail::cells_as<T>(a);
    const auto others = detail::cells_as<T>(b);
    for (std::size_t k = 0; k < cells.size(); ++k) cells[k] = detail::choose(chooser, cells[k], others[k]);
    return detail::from_cells<Result<T, C, A, B>>(cells.data());
  } else {
    return static_cast<bool>(condition) ? static_cast<T>(a) : static_cast<T>(b);
  }
}

}  // namespace gridloom
