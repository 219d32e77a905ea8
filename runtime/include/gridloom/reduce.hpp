/// \file
/// Reductions. Their order of operations depends on the element count alone (docs/reductions.md), so a result has the
/// same bits on every device with IEEE arithmetic, under every tuning.
#pragma once

#include <cstdint>
#include <type_traits>

#include <gridloom/array.hpp>

namespace gridloom {

/// What sums of T accumulate in: T for float and double, else 64 bits that wrap around, signed for bool.
template <Number T>
using SumType =
    std::conditional_t<std::is_floating_point_v<T>, std::remove_const_t<T>,
                       std::conditional_t<std::is_signed_v<T> || SameElement<T, bool>, std::int64_t, std::uint64_t>>;

namespace detail {
void sum_to_host(const Type& type, const View& x, void* result);
void dot_to_host(const Type& type, const View& x, const View& y, void* result);
}  // namespace detail

/// The sum of all elements: 0 if there are none.
template <Number T, int Rank>
[[nodiscard]] SumType<T> sum(const Array<T, Rank>& x) {
  SumType<T> result{};
  detail::sum_to_host(detail::type_of<T>, x.view(), &result);
  return result;
}

/// The sum of products of two arrays of one size, in row-major order whatever their shapes.
template <Number T, int RankX, SameElement<T> U, int RankY>
[[nodiscard]] SumType<T> dot(const Array<T, RankX>& x, const Array<U, RankY>& y) {
  SumType<T> result{};
  detail::dot_to_host(detail::type_of<T>, x.view(), y.view(), &result);
  return result;
}

}  // namespace gridloom
