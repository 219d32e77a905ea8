/// \file
/// Who holds which rows of a partitioned array, and who needs which.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <gridloom/space.hpp>
#include <gridloom/stencil.hpp>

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

/// The same space with another outermost loop.
Space with_outer(const Space& space, const Range& outer);

/// Rows of one member that another needs in its halo.
struct HaloRun {
  int from;  ///< -1 for a boundary's constant.
  int to;
  std::int64_t source;
  std::int64_t target;  ///< May lie beyond the array.
  std::int64_t rows;
};

/// What fills halos of this depth. Without a rule, rows beyond the array are left out.
std::vector<HaloRun> plan_halos(const Cuts& cuts, std::int64_t depth, std::optional<Boundary::Rule> rule);

/// A node of a reduction's tree: 2^level tiles from element `first` on, or fewer at the input's end.
struct Subtree {
  std::int64_t first;
  std::int64_t count;
  std::int64_t level;
};

/// A member's part in a reduction. It finishes the tiles that start among its elements.
struct ReductionShare {
  std::int64_t begin = 0;
  std::int64_t head = 0;  ///< Its first elements, which end an earlier member's tile.
  std::vector<Subtree> subtrees{};
  /// Its last elements, which start a tile that later members end. That tile is then the last of the subtrees.
  std::int64_t tail = 0;
};

ReductionShare plan_reduction_share(std::int64_t begin, std::int64_t end, std::int64_t total, std::int64_t tile);

}  // namespace gridloom::detail
