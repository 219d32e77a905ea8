#include "plan/scan_share.hpp"

#include <algorithm>
#include <bit>

#include "base/arithmetic.hpp"

namespace gridloom::detail {

std::vector<LaneSubtree> subtrees_of(const Range& lanes) {
  std::vector<LaneSubtree> subtrees;
  for (std::int64_t first = lanes.begin; first < lanes.end; first += subtrees.back().lanes) {
    const std::int64_t most = floor_power_of_two(lanes.end - first);
    subtrees.push_back({first, first == 0 ? most : std::min(most, first & -first)});
  }
  return subtrees;
}

OuterSubtrees plan_outer_subtrees(std::span<const LaneSubtree> roots, std::int64_t first_lane,
                                  std::int64_t first_entry) {
  OuterSubtrees outer;
  std::vector<std::int64_t> pending;  // The entries of left children whose siblings are still to come.
  std::int64_t next_result = first_entry + std::ssize(roots);
  for (LaneSubtree node : roots) {
    std::int64_t entry = first_entry++;
    for (; (node.first & node.lanes) != 0; node = {node.first - node.lanes, 2 * node.lanes}) {
      outer.joins.insert(outer.joins.end(), {pending.back(), entry, next_result});
      pending.pop_back();
      entry = next_result++;
    }
    pending.push_back(entry);
    // Of each size, the last left child to begin before the first lane is the one.
    if (node.first < first_lane) outer.entries[to_size(std::countr_zero(to_size(node.lanes)))] = entry;
  }
  return outer;
}

}  // namespace gridloom::detail
