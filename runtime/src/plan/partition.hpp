/// \file
/// How one axis of a partitioned array is cut, and each member's part in a reduction along it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <gridloom/space.hpp>

namespace gridloom::detail {

/// Member k holds [cuts[k], cuts[k + 1]).
using Cuts = std::vector<std::int64_t>;

Cuts cut(std::int64_t rows, std::span<const double> weights);

/// The member that holds this row.
int holder(const Cuts& cuts, std::int64_t row);

/// The indices of a range that lie in [begin, end).
Range clip(const Range& range, std::int64_t begin, std::int64_t end);

/// The indices that a member runs: those of its rows. The outermost members also take what lies beyond the array.
Range part_of(const Range& range, const Cuts& cuts, int member);

/// A node of a reduction's tree: 2^level tiles from element `first` on, or fewer at the input's end.
struct Subtree {
  std::int64_t first;
  std::int64_t count;
  std::int64_t level;
};

/// A member's part in a reduction. Each tile is reduced by the member that has its first element.
struct ReductionShare {
  std::int64_t begin = 0;
  std::int64_t head = 0;  ///< How many leading elements belong to an earlier member's tile, and are sent there.
  std::vector<Subtree> subtrees{};
  /// How many trailing elements start a tile that later members complete. If any, that tile is the last of `subtrees`.
  std::int64_t tail = 0;
};

ReductionShare plan_reduction_share(std::int64_t begin, std::int64_t end, std::int64_t total, std::int64_t tile);

}  // namespace gridloom::detail
