/// \file
/// Stable radix sorts of numbers. -0 equals +0, NaN sorts as the largest, and every element keeps its bits. They do not
/// wait, and take scratch memory of about the size of what they sort.
#pragma once

#include <cstdint>
#include <type_traits>

#include <gridloom/array.hpp>

namespace gridloom {

/// Equal keys keep their order under both.
enum class Order { ascending, descending };

namespace detail {
Event sort(Scalar scalar, const View& keys, Order order);
void check_sort_by_key(const Strided& keys, const Strided& values);
Event sort_by_key(Scalar scalar, const View& keys, const View& values, std::int64_t value_size, Order order);
Array<std::int64_t> argsort(Scalar scalar, const View& keys, Order order);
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

}  // namespace gridloom
