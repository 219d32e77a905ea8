/// \file
/// `+=` and its like for wrapped structs and fixed arrays. They take a base class, so a user's own operator outranks
/// them.
#pragma once

#include <algorithm>

#include <gridloom/operators.hpp>

namespace gridloom {
namespace detail {

/// Adds each of `others` to a cell, or subtracts it. With `records`, it does not work out even what the host knows.
void combine_leaves(Op op, const Layout& layout, Cell* cells, const Cell* others, bool records);
[[noreturn]] void refuse_own_operator(Op op, const Layout& layout);

template <class T>
Cells<T> member_by_member(Op op, Cells<T> cells, const Cells<T>& others, bool records = follows_path()) {
  combine_leaves(op, layout_of<T>, cells.data(), others.data(), records);
  return cells;
}

/// Whether a plain struct's own operator, which a device cannot call, does the same to examples of several sizes.
template <class T, std::invocable<T&, const T&> Own>
bool works_member_by_member(Op op, const Own& own) {
  const auto agrees = [&](int scale) {
    const auto example = [&](int first, int step) {
      Cells<T> cells;
      for (Cell& cell : cells) cell = host_cell((first += step) % 53 * scale);
      return from_cells<T>(cells.data());
    };
    T a = example(40, 7);
    const T b = example(19, 11);
    const Cells<T> expected = member_by_member<T>(op, cells_of(a), cells_of(b), false);
    own(a, b);
    const Cells<T> got = cells_of(a);
    return std::equal(got.begin(), got.end(), expected.begin(), [](Cell x, Cell y) { return x.bits == y.bits; });
  };
  constexpr std::array scales{1, -1, 2, 5, 600, 1200, 20'000'003};
  return std::all_of(scales.begin(), scales.end(), agrees);
}

}  // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses)
#define GRIDLOOM_COMPOUND_(op, compound, code)                                                                  \
  namespace detail {                                                                                            \
  template <class A, class B>                                                                                   \
  auto combined_by_##code(const A& a, const B& b) {                                                             \
    using T = Plain<A>;                                                                                         \
    if constexpr (requires {                                                                                    \
                    { a op b } -> ConvertsTo<T>;                                                                \
                  }) {                                                                                          \
      return a op b;                                                                                            \
    } else if constexpr ((Op::code != Op::add && Op::code != Op::subtract) || !std::same_as<T, Plain<B>>) {     \
      static_assert(never<T>,                                                                                   \
                    "this needs a generic operator " #op ", which takes const auto& and returns make<T>(...)"); \
      return a;                                                                                                 \
    } else {                                                                                                    \
      const auto own = [](auto& x, const auto& y) {                                                             \
        if constexpr (requires { x compound y; })                                                               \
          x compound y;                                                                                         \
        else                                                                                                    \
          x = x op y;                                                                                           \
      };                                                                                                        \
      if constexpr (                                                                                            \
          requires(T x) { x compound x; } || requires(T x) { x = x op x; }) {                                   \
        static const bool is_alike = works_member_by_member<T>(Op::code, own);                                  \
        if (!is_alike) refuse_own_operator(Op::code, layout_of<T>);                                             \
      }                                                                                                         \
      return Value<T>(FromCells{member_by_member<T>(Op::code, cells_of(a), cells_of(b)).data()});               \
    }                                                                                                           \
  }                                                                                                             \
  }                                                                                                             \
  template <template <class> class W, class T, class B>                                                         \
  requires(!detail::ScalarType<T>) W<T>                                                                         \
  &operator compound(detail::Proxy<W, T>& a, const B& b) {                                                      \
    return static_cast<W<T>&>(a) = detail::combined_by_##code(static_cast<W<T>&>(a), b);                        \
  }                                                                                                             \
  template <template <class> class W, class T, class B>                                                         \
  requires(!detail::ScalarType<T>) const W<T>& operator compound(detail::Proxy<W, T>&& a, const B& b) {         \
    const auto result = detail::combined_by_##code(static_cast<W<T>&>(a), b);                                   \
    return static_cast<W<T>&&>(a) = result;                                                                     \
  }
// NOLINTEND(bugprone-macro-parentheses)

/// `a = a + b`, with the user's generic operator. Without one, `+=` and `-=` go member by member; they throw
/// ArgumentError if the plain struct has an operator that does something else.
// clang-format off
GRIDLOOM_COMPOUND_(+, +=, add)
GRIDLOOM_COMPOUND_(-, -=, subtract)
GRIDLOOM_COMPOUND_(*, *=, multiply)
GRIDLOOM_COMPOUND_(/, /=, divide)
// clang-format on

#undef GRIDLOOM_COMPOUND_

}  // namespace gridloom
