/// \file
/// Stable sorts, under which every element keeps its bits. They do not wait, and take scratch memory of about the size
/// of what they sort. Numbers in an Order get a radix sort, and all else a merge sort.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <type_traits>
#include <utility>

#include <gridloom/array.hpp>
#include <gridloom/detail/lines.hpp>
#include <gridloom/ordering.hpp>

namespace gridloom {

namespace detail {
Event sort(Scalar scalar, const View& keys, Order order);
void check_sort_by_key(const Strided& keys, const Strided& values);
Event sort_by_key(Scalar scalar, const View& keys, const View& values, std::int64_t value_size, Order order);
Array<std::int64_t> argsort(Scalar scalar, const View& keys, Order order);
/// 0, 1, 2 and so on.
Array<std::int64_t> counting_up(const Device& device, std::int64_t count);

/// Dense keys, and the values that move with them, if any.
struct KeysAndValues {
  View keys;
  const Layout& key_layout;
  View values{};
  std::int64_t value_size = 0;
};

/// Sorts each line, whose elements must lie side by side, by the recording's function.
Event merge_sort(Recording& ordering, const KeysAndValues& data, const Lines& lines);

/// A view whose lines lie along its last axis, and those lines.
template <class T, int Rank>
std::pair<Array<T, Rank>, Lines> in_rows(const char* what, const Array<T, Rank>& x, Axis axis) {
  std::array<int, std::size_t{Rank}> axes{};
  std::iota(axes.begin(), axes.end(), 0);
  const auto along = axes.begin() + checked_axis(what, x.shape(), axis.index);
  std::rotate(along, along + 1, axes.end());
  const Array<T, Rank> rows = x.permuted(std::span<const int>(axes));
  return {rows, lines_of(what, rows.shape(), Axis{-1})};
}
template <class T, int Rank>
std::pair<Array<T, Rank>, Lines> in_rows(const char* what, const Array<T, Rank>& x, const Segments& segments) {
  return {x, lines_of(what, x.shape(), segments)};
}

}  // namespace detail

/// Sorts in place.
template <RealNumber K>
requires(!std::is_const_v<K>) Event sort(const Array<K>& keys, Order order = Order::ascending) {
  return detail::write_densely(keys, Access::read_write, [&](const Array<K>& sorted) {
    return detail::sort(detail::scalar_of<K>(), sorted.view(), order);
  });
}

/// Sorts the keys in place, and moves each value with its key. Throws ArgumentError unless the arrays are as long, and
/// apart.
template <RealNumber K, Storable V>
requires(!std::is_const_v<K> && !std::is_const_v<V>) Event
    sort_by_key(const Array<K>& keys, const Array<V>& values, Order order = Order::ascending) {
  detail::check_sort_by_key(keys.strided(), values.strided());
  return detail::write_densely(keys, Access::read_write, [&](const Array<K>& sorted) {
    return detail::write_densely(values, Access::read_write, [&](const Array<V>& moved) {
      return detail::sort_by_key(detail::scalar_of<K>(), sorted.view(), moved.view(), sizeof(V), order);
    });
  });
}

/// The indices that would sort the keys, which stay as they are.
template <RealNumber K>
[[nodiscard]] Array<std::int64_t> argsort(const Array<K>& keys, Order order = Order::ascending) {
  return detail::argsort(detail::scalar_of<K>(), detail::dense(keys).view(), order);
}

/// Sorts each line along an Axis, or each of some Segments, in place. Keys have up to 256 bytes.
template <Recordable K, int Rank, LinesForm L, OrderingOf<K> Less = Order>
requires(!std::is_const_v<K>) Event
    sort(const Array<K, Rank>& keys, const L& lines, Less less = {}, detail::CallSite site = {}) {
  const auto rows = detail::in_rows("sort", keys, lines);
  return detail::write_densely(rows.first, Access::read_write, [&](const Array<K, Rank>& sorted) {
    detail::Recorder recorder("sort", site);
    return detail::merge_sort(detail::record_ordering<K>(recorder, less), {sorted.view(), detail::layout_of<K>},
                              rows.second);
  });
}

/// The same, and moves each value with its key. Throws ArgumentError unless the arrays have one shape, and are apart.
template <Recordable K, Storable V, int Rank, LinesForm L, OrderingOf<K> Less = Order>
requires(!std::is_const_v<K> && !std::is_const_v<V>) Event
    sort_by_key(const Array<K, Rank>& keys, const Array<V, Rank>& values, const L& lines, Less less = {},
                detail::CallSite site = {}) {
  detail::check_sort_by_key(keys.strided(), values.strided());
  const auto rows = detail::in_rows("sort_by_key", keys, lines);
  const Array<V, Rank> beside = detail::in_rows("sort_by_key", values, lines).first;
  return detail::write_densely(rows.first, Access::read_write, [&](const Array<K, Rank>& sorted) {
    return detail::write_densely(beside, Access::read_write, [&](const Array<V, Rank>& moved) {
      detail::Recorder recorder("sort_by_key", site);
      return detail::merge_sort(detail::record_ordering<K>(recorder, less),
                                {sorted.view(), detail::layout_of<K>, moved.view(), sizeof(V)}, rows.second);
    });
  });
}

/// These three order numbers or structs by a function: `sort(hits, [](auto a, auto b) { return a.time < b.time; })`.
template <Recordable K, ComparisonOf<K> Less>
requires(!std::is_const_v<K>) Event sort(const Array<K>& keys, Less less, detail::CallSite site = {}) {
  return gridloom::sort(keys, Axis{0}, less, site);
}
template <Recordable K, Storable V, ComparisonOf<K> Less>
requires(!std::is_const_v<K> && !std::is_const_v<V>) Event
    sort_by_key(const Array<K>& keys, const Array<V>& values, Less less, detail::CallSite site = {}) {
  return gridloom::sort_by_key(keys, values, Axis{0}, less, site);
}
template <Recordable K, ComparisonOf<K> Less>
[[nodiscard]] Array<std::int64_t> argsort(const Array<K>& keys, Less less, detail::CallSite site = {}) {
  Array<std::int64_t> indices = detail::counting_up(keys.device(), keys.size());
  gridloom::sort_by_key(keys.clone(), indices, less, site);
  return indices;
}

}  // namespace gridloom
