/// \file
/// Counting elements by the bin that they fall in, as NumPy does: a bin holds its lower edge, the last its upper edge
/// too, and NaN and values outside all bins are left out. The counts are a new array, and need no wait.
#pragma once

#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <vector>

#include <gridloom/detail/weighted_histogram.hpp>
#include <gridloom/reduce.hpp>

namespace gridloom {

namespace detail {
std::vector<long double> even_edges(std::int64_t bins, long double low, long double high, Scalar elements);
[[noreturn]] void throw_range_not_finite();
Array<std::int64_t> histogram(Scalar scalar, const View& x, const std::vector<long double>& edges);
Array<std::int64_t> histogram(Scalar scalar, const View& x, std::int64_t bins, long double low, long double high);

template <std::ranges::input_range Edges>
std::vector<long double> exact_edges(const Edges& edges) {
  std::vector<long double> exact;
  if constexpr (std::ranges::sized_range<const Edges>) exact.reserve(std::ranges::size(edges));
  for (const auto edge : edges) exact.push_back(static_cast<long double>(edge));
  return exact;
}

template <class T, int Rank>
std::vector<long double> spanning_edges(const Array<T, Rank>& x, std::int64_t bins) {
  constexpr Scalar elements = scalar_of<ComputeType<T>>();
  if (x.empty()) return even_edges(bins, 0, 1, elements);
  const auto range = min_max(x);
  const auto low = static_cast<long double>(range.min);
  const auto high = static_cast<long double>(range.max);
  if (!std::isfinite(low) || !std::isfinite(high)) throw_range_not_finite();
  return even_edges(bins, low, high, elements);
}

}  // namespace detail

/// `bins` of equal width from `low` to `high`; where those are equal, from half less to half more. Edges are worked out
/// as doubles, and rounded for an array of floats. For 64-bit integers they are exact where doubles would be too coarse
/// (docs/algorithms.md). Throws ArgumentError unless there are 1 to 2^24 bins, and `low` and `high` are finite and in
/// order.
template <RealNumber T, int Rank, HostInteger I>
[[nodiscard]] Array<std::int64_t> histogram(const Array<T, Rank>& x, I bins, long double low, long double high) {
  return detail::histogram(detail::scalar_of<T>(), detail::dense(x).view(), detail::to_index(bins), low, high);
}

/// The same from the smallest element to the largest, for which it waits. Both must be finite.
template <RealNumber T, int Rank, std::integral I>
[[nodiscard]] Array<std::int64_t> histogram(const Array<T, Rank>& x, I bins) {
  return detail::histogram(detail::scalar_of<T>(), detail::dense(x).view(),
                           detail::spanning_edges(x, detail::to_index(bins)));
}

/// The bins between these edges, which are compared with elements exactly. Throws ArgumentError unless there are at
/// least two, and none is NaN or less than the one before.
template <RealNumber T, int Rank, std::ranges::input_range Edges = std::initializer_list<double>>
requires Number<std::ranges::range_value_t<Edges>>
[[nodiscard]] Array<std::int64_t> histogram(const Array<T, Rank>& x, const Edges& edges) {
  return detail::histogram(detail::scalar_of<T>(), detail::dense(x).view(), detail::exact_edges(edges));
}

/// The same, once the edges have reached the host.
template <RealNumber T, int Rank, Number E>
[[nodiscard]] Array<std::int64_t> histogram(const Array<T, Rank>& x, const Array<E>& edges) {
  return histogram(x, edges.to_vector());
}

/// A type of weight: float or double, or a shorter float, which is added as a float.
template <class W>
concept Weight = Tallied<ComputeType<W>>;

/// As the forms above, but each bin gets the sum of its elements' `weights`, which have the shape of `x`. The sums do
/// not depend on order. These wait, and throw ArgumentError for a weight in a bin that is NaN or infinite.
template <RealNumber T, Weight W, int Rank, HostInteger I>
[[nodiscard]] Array<ComputeType<W>> histogram(const Array<T, Rank>& x, const Array<W, Rank>& weights, I bins,
                                              long double low, long double high) {
  return detail::weighted_histogram(
      x, weights, detail::even_edges(detail::to_index(bins), low, high, detail::scalar_of<ComputeType<T>>()));
}
template <RealNumber T, Weight W, int Rank, std::integral I>
[[nodiscard]] Array<ComputeType<W>> histogram(const Array<T, Rank>& x, const Array<W, Rank>& weights, I bins) {
  return detail::weighted_histogram(x, weights, detail::spanning_edges(x, detail::to_index(bins)));
}
template <RealNumber T, Weight W, int Rank, std::ranges::input_range Edges = std::initializer_list<double>>
requires Number<std::ranges::range_value_t<Edges>>
[[nodiscard]] Array<ComputeType<W>> histogram(const Array<T, Rank>& x, const Array<W, Rank>& weights,
                                              const Edges& edges) {
  return detail::weighted_histogram(x, weights, detail::exact_edges(edges));
}
template <RealNumber T, Weight W, int Rank, Number E>
[[nodiscard]] Array<ComputeType<W>> histogram(const Array<T, Rank>& x, const Array<W, Rank>& weights,
                                              const Array<E>& edges) {
  return histogram(x, weights, edges.to_vector());
}

}  // namespace gridloom
