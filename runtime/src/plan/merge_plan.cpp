#include "plan/merge_plan.hpp"

#include <algorithm>

namespace gridloom::detail {

std::vector<SortTile> plan_sort_tiles(std::span<const std::int64_t> offsets, std::int64_t size) {
  std::vector<SortTile> tiles;
  for (auto first = offsets.begin(); *first != offsets.back();) {
    first = std::upper_bound(first, offsets.end(), *first) - 1;  // Empty segments are passed over.
    const auto limit = first + std::min<std::int64_t>(size + 1, offsets.end() - first);
    const auto last = std::max(first + 1, std::upper_bound(first, limit, *first + size) - 1);
    for (std::int64_t begin = *first; begin < *last; begin += size)
      tiles.push_back({begin, std::min(begin + size, *last), *first, *last, first - offsets.begin(), last - first});
    first = last;
  }
  return tiles;
}

}  // namespace gridloom::detail
