/// \file
/// The stable sorts of a PartitionedArray, with the results that they have for an Array. Shares keep their sizes. On
/// several members they wait, send each element at most once, and hold under three times a share whatever the keys. A
/// comparison may read only plain arrays that are on every local member's device.
#pragma once

#include <gridloom/detail/redistribution.hpp>
#include <gridloom/search.hpp>
#include <gridloom/select.hpp>

namespace gridloom {

namespace detail {

/// What a sort over several members needs of one device.
struct ShareSorter {
  std::function<Event(const View& keys, const View& values)> sort;
  /// The lower_bound() and the upper_bound() of each pivot.
  std::function<std::array<Array<std::int64_t>, 2>(const View& sorted, const View& pivots)> bounds;
};

/// Throws ArgumentError unless they are two arrays of one group and shape.
void check_sort_by_key(const Partitioned& keys, const Partitioned& values);
/// `values` may be null.
Event sort_across(const Partitioned& keys, const Partitioned* values, const ShareSorter& sorter);

/// `values` is one array, or none.
template <class K, class Less, class... V>
Event sort_partitioned(const PartitionedArray<K>& keys, const Less& less, CallSite site,
                       const PartitionedArray<V>&... values) {
  const auto sort_share = [&](const View& own, [[maybe_unused]] const View& beside) {
    const auto run = [&](const auto&... more) {
      if constexpr (sizeof...(V) == 0) {
        return gridloom::sort(as_array<K>(own), more...);
      } else {
        return gridloom::sort_by_key(as_array<K>(own), as_array<V>(beside)..., more...);
      }
    };
    if constexpr (std::same_as<Less, Order>) {
      return run(less);
    } else {
      return run(less, site);
    }
  };
  const auto bounds = [&](const View& sorted, const View& pivots) {
    return std::array{gridloom::lower_bound(as_array<K>(sorted), as_array<K>(pivots), less, site),
                      gridloom::upper_bound(as_array<K>(sorted), as_array<K>(pivots), less, site)};
  };
  return sort_across(keys.state(), std::array<const Partitioned*, 1>{&values.state()...}[0], {sort_share, bounds});
}

}  // namespace detail

template <Recordable K, OrderingOf<K> Less = Order>
Event sort(const PartitionedArray<K>& keys, Less less = {}, detail::CallSite site = {}) {
  return detail::sort_partitioned(keys, less, site);
}

/// Throws ArgumentError unless they are two arrays of one group and size.
template <Recordable K, Recordable V, OrderingOf<K> Less = Order>
Event sort_by_key(const PartitionedArray<K>& keys, const PartitionedArray<V>& values, Less less = {},
                  detail::CallSite site = {}) {
  detail::check_sort_by_key(keys.state(), values.state());
  return detail::sort_partitioned(keys, less, site, values);
}

/// The indices that would sort the keys, as a new array. It sorts a copy of the keys.
template <Recordable K, OrderingOf<K> Less = Order>
[[nodiscard]] PartitionedArray<std::int64_t> argsort(const PartitionedArray<K>& keys, Less less = {},
                                                     detail::CallSite site = {}) {
  const PartitionedArray<K> sorted = detail::array_like<K>(keys);
  gridloom::copy(keys, sorted);
  PartitionedArray<std::int64_t> indices(keys.group(), keys.shape());
  parallel_for(
      keys.size(), [&](const detail::IndexValue& i) { indices[i] = i; }, {}, site);
  gridloom::sort_by_key(sorted, indices, less, site);
  return indices;
}

/// These two sort each line along an Axis. If that is split, the elements travel to members that hold whole lines, and
/// back.
template <Recordable K, int Rank, OrderingOf<K> Less = Order>
Event sort(const PartitionedArray<K, Rank>& keys, Axis axis, Less less = {}, detail::CallSite site = {}) {
  detail::checked_axis("sort", keys.shape(), axis.index);
  if constexpr (Rank == 1) {
    return gridloom::sort(keys, less, site);
  } else {
    return detail::on_whole_lines("sort", keys.state(), keys.state(), axis.index, true,
                                  [&](const detail::Strided& own, const detail::Strided& /*same*/) {
                                    gridloom::sort(Array<K, Rank>(own), axis, less, site);
                                  });
  }
}
template <Recordable K, Recordable V, int Rank, OrderingOf<K> Less = Order>
Event sort_by_key(const PartitionedArray<K, Rank>& keys, const PartitionedArray<V, Rank>& values, Axis axis,
                  Less less = {}, detail::CallSite site = {}) {
  detail::checked_axis("sort_by_key", keys.shape(), axis.index);
  if constexpr (Rank == 1) {
    return gridloom::sort_by_key(keys, values, less, site);
  } else {
    detail::check_sort_by_key(keys.state(), values.state());
    return detail::on_whole_lines("sort_by_key", keys.state(), values.state(), axis.index, true,
                                  [&](const detail::Strided& own, const detail::Strided& beside) {
                                    gridloom::sort_by_key(Array<K, Rank>(own), Array<V, Rank>(beside), axis, less,
                                                          site);
                                  });
  }
}

}  // namespace gridloom
