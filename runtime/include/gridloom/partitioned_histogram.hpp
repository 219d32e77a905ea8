/// \file
/// The histograms of a PartitionedArray, with the bits that they have for an Array. Only the bins travel. The result is
/// a plain Array on the group's device(), on every rank, for which several members wait.
#pragma once

#include <gridloom/histogram.hpp>
#include <gridloom/partitioned_reduce.hpp>

namespace gridloom {

namespace detail {

Array<std::int64_t> histogram(Scalar scalar, const Partitioned& x, const std::vector<long double>& edges);
Array<std::int64_t> histogram(Scalar scalar, const Partitioned& x, std::int64_t bins, long double low,
                              long double high);

template <class T, int Rank>
std::vector<long double> spanning_edges(const PartitionedArray<T, Rank>& x, std::int64_t bins) {
  if (x.empty()) return spanning_edges(Array<T>(), bins);
  const auto range = min_max(x);
  return spanning_edges(Array<ComputeType<T>>(x.group().device(), std::array{range.min, range.max}), bins);
}

/// The steps of weighted_histogram(), over the array's own indices.
template <class T, class W, int Rank, std::size_t... Axes>
auto weigh_partitioned(const PartitionedArray<T, Rank>& x, const PartitionedArray<W, Rank>& weights,
                       const std::vector<long double>& edges, std::index_sequence<Axes...> /*axes*/) {
  using Key = std::conditional_t<std::same_as<ComputeType<T>, bool>, std::uint8_t, ComputeType<T>>;
  using Total = ComputeType<W>;
  using Bands = WeightBands<Total>;
  using Survey = std::array<std::uint64_t, 2>;
  check_weights(x.shape(), weights.shape());
  require_alike(x.state(), weights.state(), "histogram");
  const Device device = x.group().device();
  const View table = bin_starts(scalar_of<Key>(), device, edges);
  const Array<Key> starts(table, table.bytes / std::int64_t{sizeof(Key)});
  const int last = static_cast<int>(starts.size()) - 1;
  Array<Total> totals(device, edges.size() - 1);
  if (last < 1) return totals;
  const auto is_counted = [&](const IndexAt<Axes>&... at) {
    return (x(at...) >= starts[0]) & (x(at...) <= starts[last]) & (weights(at...) != 0);
  };
  const auto survey_one = [&](const IndexAt<Axes>&... at) {
    IndexValue place = constant(0);
    ((place = place * x.extent(int{Axes}) + at), ...);
    const Value<bool> is_bad = is_counted(at...) & !isfinite(weights(at...));
    return make<Survey>(cast<std::uint64_t>(is_counted(at...)) << Bands::of(weights(at...)),
                        select(is_bad, cast<std::uint64_t>(place), constant(UINT64_MAX)));
  };
  const auto [occurring, first_bad] = reduce(x.shape(), Survey{0, UINT64_MAX}, survey_one, [](auto a, auto b) {
    return make<Survey>(a[0] | b[0], (min)(a[1], b[1]));
  });
  if (first_bad != UINT64_MAX) refuse_weight(static_cast<std::int64_t>(first_bad));
  if (occurring == 0) return totals;
  const int lowest = std::countr_zero(occurring);
  const int bands = 64 - std::countl_zero(occurring) - lowest;
  const Tally<Total, 2> tally(device, {last, bands}, std::ldexp(static_cast<double>(x.size()), Bands::width - 1));
  parallel_for(x.shape(), [&](const IndexAt<Axes>&... at) {
    if_(is_counted(at...), [&] {
      const Value<int> band = Bands::of(weights(at...));
      atomic_add(tally(bin_of<Key>(starts, last, x(at...)), band - lowest), weights(at...) * Bands::unit(band, true));
    });
  });
  const Array<Total, 2> parts = tally.unchecked_totals();
  parallel_for(last, [&](auto bin) {
    for_(bands, [&](auto band) { totals[bin] += parts(bin, band) * Bands::unit(band + lowest, false); });
  });
  return totals;
}

template <class T, class W, int Rank>
auto weighted_histogram(const PartitionedArray<T, Rank>& x, const PartitionedArray<W, Rank>& weights,
                        const std::vector<long double>& edges) {
  return weigh_partitioned(x, weights, edges, std::make_index_sequence<std::size_t{Rank}>());
}

}  // namespace detail

template <RealNumber T, int Rank, HostInteger I>
[[nodiscard]] Array<std::int64_t> histogram(const PartitionedArray<T, Rank>& x, I bins, long double low,
                                            long double high) {
  return detail::histogram(detail::scalar_of<T>(), x.state(), detail::to_index(bins), low, high);
}
template <RealNumber T, int Rank, std::integral I>
[[nodiscard]] Array<std::int64_t> histogram(const PartitionedArray<T, Rank>& x, I bins) {
  return detail::histogram(detail::scalar_of<T>(), x.state(), detail::spanning_edges(x, detail::to_index(bins)));
}
template <RealNumber T, int Rank, std::ranges::input_range Edges = std::initializer_list<double>>
requires Number<std::ranges::range_value_t<Edges>>
[[nodiscard]] Array<std::int64_t> histogram(const PartitionedArray<T, Rank>& x, const Edges& edges) {
  return detail::histogram(detail::scalar_of<T>(), x.state(), detail::exact_edges(edges));
}
template <RealNumber T, int Rank, Number E>
[[nodiscard]] Array<std::int64_t> histogram(const PartitionedArray<T, Rank>& x, const Array<E>& edges) {
  return histogram(x, edges.to_vector());
}

/// The weights must be split as `x` is.
template <RealNumber T, Weight W, int Rank, HostInteger I>
[[nodiscard]] Array<ComputeType<W>> histogram(const PartitionedArray<T, Rank>& x,
                                              const PartitionedArray<W, Rank>& weights, I bins, long double low,
                                              long double high) {
  return detail::weighted_histogram(
      x, weights, detail::even_edges(detail::to_index(bins), low, high, detail::scalar_of<ComputeType<T>>()));
}
template <RealNumber T, Weight W, int Rank, std::integral I>
[[nodiscard]] Array<ComputeType<W>> histogram(const PartitionedArray<T, Rank>& x,
                                              const PartitionedArray<W, Rank>& weights, I bins) {
  return detail::weighted_histogram(x, weights, detail::spanning_edges(x, detail::to_index(bins)));
}
template <RealNumber T, Weight W, int Rank, std::ranges::input_range Edges = std::initializer_list<double>>
requires Number<std::ranges::range_value_t<Edges>>
[[nodiscard]] Array<ComputeType<W>> histogram(const PartitionedArray<T, Rank>& x,
                                              const PartitionedArray<W, Rank>& weights, const Edges& edges) {
  return detail::weighted_histogram(x, weights, detail::exact_edges(edges));
}
template <RealNumber T, Weight W, int Rank, Number E>
[[nodiscard]] Array<ComputeType<W>> histogram(const PartitionedArray<T, Rank>& x,
                                              const PartitionedArray<W, Rank>& weights, const Array<E>& edges) {
  return histogram(x, weights, edges.to_vector());
}

}  // namespace gridloom
