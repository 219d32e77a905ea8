/// \file
/// The order of docs/reductions.md, written plainly.
#pragma once

#include <cstdint>
#include <vector>

namespace test {

template <class T, class Join>
T adjacent_pairs(std::vector<T> values, const T& identity, const Join& join) {
  while (values.size() > 1) {
    std::vector<T> above;
    for (std::size_t k = 0; k < values.size(); k += 2)
      above.push_back(k + 1 < values.size() ? join(values[k], values[k + 1]) : values[k]);
    values = above;
  }
  return values.empty() ? identity : values[0];
}

template <class T, class Join>
T reduce_in_fixed_order(const std::vector<T>& values, const T& identity, const Join& join) {
  std::vector<T> tiles;
  for (std::size_t start = 0; start < values.size(); start += 1024) {
    std::vector<T> lanes(128, identity);
    for (std::size_t k = 0; k < 1024 && start + k < values.size(); ++k)
      lanes[k % 128] = join(lanes[k % 128], values[start + k]);
    tiles.push_back(adjacent_pairs(lanes, identity, join));
  }
  return adjacent_pairs(tiles, identity, join);
}

template <class T>
T sum_in_fixed_order(const std::vector<T>& values) {
  return reduce_in_fixed_order(values, T{}, [](T a, T b) { return a + b; });
}

}  // namespace test
