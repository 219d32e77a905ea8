/// \file
/// Counting elements by the bin that they fall in, as NumPy does: a bin holds its lower edge, the last its upper edge
/// too, and NaN and values outside all bins are left out. The counts are a new array, and need no wait.
#pragma once

#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <vector>

#include <gridloom/reduce.hpp>
#include <gridloom/tally.hpp>

namespace gridloom {

namespace detail {
std::vector<long double> even_edges(std::int64_t bins, long double low, long double high, Scalar elements);
[[noreturn]] void throw_range_not_finite();
Array<std::int64_t> histogram(Scalar scalar, const View& x, const std::vector<long double>& edges);

/// Each bin's least value of this type, for the bins that have any, and then the largest value of the last. It may be
/// empty.
View bin_starts(Scalar scalar, const Device& device, const std::vector<long double>& edges);
void check_weights(const Shape& elements, const Shape& weights);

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

template <class T, class W, int Rank>
auto weighted_histogram(const Array<T, Rank>& x, const Array<W, Rank>& weights, const std::vector<long double>& edges) {
  using Key = std::conditional_t<std::same_as<ComputeType<T>, bool>, std::uint8_t, ComputeType<T>>;
  using Total = ComputeType<W>;
  check_weights(x.shape(), weights.shape());
  const View table = bin_starts(scalar_of<Key>(), x.device(), edges);
  const Array<Key> starts(table, table.bytes / std::int64_t{sizeof(Key)});
  const auto keys = dense(x).flatten();
  const auto terms = dense(weights).flatten();
  const int count = static_cast<int>(starts.size()) - 1;
  if (count < 1) return Array<Total>(x.device(), edges.size() - 1);
  const auto is_inside = [&](const auto& i) { return (keys[i] >= starts[0]) & (keys[i] <= starts[count]); };
  const auto size_of_term = [&](auto i) { return select(is_inside(i) & isfinite(terms[i]), fabs(terms[i]), Total{0}); };
  const Total all = reduce(keys.size(), Total{0}, size_of_term, [](auto a, auto b) { return a + b; });
  using Limits = std::numeric_limits<Total>;
  const Tally<Total> totals(x.device(), edges.size() - 1, std::clamp<Total>(2 * all, Limits::min(), Limits::max()));
  parallel_for(keys.size(), [&](auto i) {
    if_(is_inside(i), [&] {
      Var<int> bin = 0;
      Var<int> left = count;
      while_([&] { return left > constant(1); },
             [&] {
               const Value<int> half_of_it = left >> constant(1);
               bin += select(starts[bin + half_of_it] <= keys[i], half_of_it, constant(0));
               left -= half_of_it;
             });
      atomic_add(totals[bin], terms[i]);
    });
  });
  return totals.totals();
}
}  // namespace detail

/// `bins` of equal width from `low` to `high`; where those are equal, from half less to half more. Edges are worked out
/// as doubles, and rounded for an array of floats. For 64-bit integers they are exact where doubles would be too coarse
/// (docs/algorithms.md). Throws ArgumentError unless there are 1 to 2^24 bins, and `low` and `high` are finite and in
/// order.
template <RealNumber T, int Rank, HostInteger I>
[[nodiscard]] Array<std::int64_t> histogram(const Array<T, Rank>& x, I bins, long double low, long double high) {
  return detail::histogram(detail::scalar_of<T>(), detail::dense(x).view(),
                           detail::even_edges(detail::to_index(bins), low, high, detail::scalar_of<ComputeType<T>>()));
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

/// As the forms above, but each bin gets the sum of its elements' `weights`, which have the shape of `x`. A Tally adds
/// them, with twice the sum of their magnitudes as its bound. These wait, and throw ArgumentError for a weight in a bin
/// that is NaN or infinite.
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
