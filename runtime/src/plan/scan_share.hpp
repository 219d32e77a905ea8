/// \file
/// A member's part in the tree of a scan, whose leaves are lanes.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include <gridloom/space.hpp>

namespace gridloom::detail {

/// A node of that tree: a power of two of lanes, from a multiple of that on.
struct LaneSubtree {
  std::int64_t first;
  std::int64_t lanes;
};

/// The fewest that make up these lanes, in order.
std::vector<LaneSubtree> subtrees_of(const Range& lanes);

/// The subtrees that begin before a member's first lane, and that are part of what precedes one of its lanes.
struct OuterSubtrees {
  /// For each join that makes them, in order: the entries of its two sides, and that of its result.
  std::vector<std::int64_t> joins;
  /// The entry of the one that has 2^k lanes, where there is one.
  std::array<std::int64_t, 64> entries{};
};

/// `roots` make up all lanes to the member's last. They have the entries from `first_entry` on, and results follow
/// them.
OuterSubtrees plan_outer_subtrees(std::span<const LaneSubtree> roots, std::int64_t first_lane,
                                  std::int64_t first_entry);

}  // namespace gridloom::detail
