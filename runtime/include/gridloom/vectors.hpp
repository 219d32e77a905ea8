/// \file
/// Arithmetic on OpenCL's vector types, such as cl_float4, in a lambda. It goes lane by lane, in the lanes' type, and a
/// number stands for a vector that repeats it.
#pragma once

#include <concepts>
#include <cstddef>

#include <gridloom/detail/compound.hpp>

namespace gridloom {
namespace detail {

template <class A, class B>
using VectorOf = Plain<std::conditional_t<Operand<A>, B, A>>;

/// As in OpenCL C, a float does not go with a vector of integers.
template <class A, class V>
concept VectorOrNumber = std::same_as<Plain<A>, V> || IntegerOperand<A> ||(Operand<A>&& std::floating_point<LaneOf<V>>);

template <class A, class B>
concept VectorOperands =
    (Wrapped<A> ||
     Wrapped<B>)&&VectorUnion<VectorOf<A, B>>&& VectorOrNumber<A, VectorOf<A, B>>&& VectorOrNumber<B, VectorOf<A, B>>;

/// As in OpenCL C, an integer's division by 0 does not trap. The unused lane of a cl_int3 is often 0.
template <Operand Y>
auto divisor(const Y& y) {
  if constexpr (std::integral<Plain<Y>>) {
    return y | cast<Plain<Y>>(y == 0);
  } else {
    return y;
  }
}

template <class A, class B, class Operation>
auto lane_by_lane(const A& a, const B& b, const Operation& operation) {
  using V = VectorOf<A, B>;
  const auto lane = []<class S>(const S& source, std::size_t k) {
    if constexpr (Operand<S>) {
      return cast<LaneOf<V>>(source);
    } else {
      return cast<LaneOf<V>>(source.s[k]);
    }
  };
  Cells<V> cells;
  for (std::size_t k = 0; k < cells.size(); ++k) cells[k] = cell_as<LaneOf<V>>(operation(lane(a, k), lane(b, k)));
  return from_cells<Result<V, A, B>>(cells.data());
}

}  // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses)
#define GRIDLOOM_LANES_(op, right)                                                              \
  template <class A, class B>                                                                   \
  requires detail::VectorOperands<A, B>                                                         \
  [[nodiscard]] auto operator op(const A& a, const B& b) {                                      \
    return detail::lane_by_lane(a, b, [](const auto& x, const auto& y) { return x op right; }); \
  }
// NOLINTEND(bugprone-macro-parentheses)
// clang-format off
GRIDLOOM_LANES_(+, y)
GRIDLOOM_LANES_(-, y)
GRIDLOOM_LANES_(*, y)
GRIDLOOM_LANES_(/, detail::divisor(y))
// clang-format on
#undef GRIDLOOM_LANES_

template <class A>
requires detail::VectorOperands<A, A>
[[nodiscard]] auto operator-(const A& a) {
  return detail::lane_by_lane(a, a, [](const auto& x, const auto& /*same*/) { return -x; });
}

}  // namespace gridloom
