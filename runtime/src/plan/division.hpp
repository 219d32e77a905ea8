/// \file
/// Which member holds which block of a partitioned array. Only the first three axes are ever split, so an array is a
/// volume of cells: one of lower rank ends in extents of 1, and any further axes lie within a cell.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "plan/partition.hpp"
#include "plan/stencil_plan.hpp"

namespace gridloom::detail {

inline constexpr std::size_t split_axes = 3;

/// The cells from `begin` up to `end`. Here a Triple runs from the outermost axis to the innermost.
struct Region {
  Triple begin{};
  Triple end{};

  [[nodiscard]] std::int64_t extent(std::size_t axis) const { return end[axis] - begin[axis]; }
  [[nodiscard]] bool empty() const { return extent(0) <= 0 || extent(1) <= 0 || extent(2) <= 0; }
  [[nodiscard]] std::int64_t size() const { return empty() ? 0 : extent(0) * extent(1) * extent(2); }
  /// A cell's number, in row-major order.
  [[nodiscard]] std::int64_t place_of(const Triple& cell) const {
    return ((cell[0] - begin[0]) * extent(1) + cell[1] - begin[1]) * extent(2) + cell[2] - begin[2];
  }
  /// How many cells lie from the first of a part that is not empty to its last, in row-major order.
  [[nodiscard]] std::int64_t span_of(const Region& part) const {
    return place_of({part.end[0] - 1, part.end[1] - 1, part.end[2] - 1}) + 1 - place_of(part.begin);
  }
  friend bool operator==(const Region&, const Region&) = default;
};

Region intersection(const Region& a, const Region& b);

/// The extents of the volume that an array of this shape is.
Triple cells_of_shape(const Shape& shape);

/// Each axis is cut into slabs, and a member holds the block where three slabs meet. Members count through the blocks
/// in row-major order, but backwards along an axis that is `reversed`.
struct Division {
  std::array<Cuts, split_axes> cuts;
  std::array<bool, split_axes> reversed{};

  [[nodiscard]] int slabs(std::size_t axis) const { return static_cast<int>(cuts[axis].size()) - 1; }
  [[nodiscard]] Range slab(std::size_t axis, int number) const;
  [[nodiscard]] std::array<int, split_axes> slabs_of(int member) const;
  [[nodiscard]] int member_at(const std::array<int, split_axes>& numbers) const;
  [[nodiscard]] Region block(int member) const;
  /// Whether each block is a run of the whole in row-major order, since only the first axis is cut.
  [[nodiscard]] bool is_in_rows() const { return slabs(1) == 1 && slabs(2) == 1; }
  friend bool operator==(const Division&, const Division&) = default;
};

/// `counts` has the number of slabs along the leading axes, whose product is that of the weights. A slab's thickness
/// follows the sum of its members' weights.
Division divide(const Shape& shape, const Shape& counts, std::span<const double> weights);

/// The counts for the first `axes` axes, with a product of `members`, that make the largest block's surface least.
Shape least_surface(const Shape& shape, int members, int axes);

/// The points that a member runs: those whose leading `axes` indices lie in its block. The outermost members also take
/// what lies beyond the array.
Space part_of(const Space& space, const Division& division, int axes, int member);

/// The same space with another loop along one axis.
Space with_loop(const Space& space, int axis, const Range& loop);

/// From the least of a loop's indices to the greatest, in steps of 1.
Range hull_of(const Range& loop);

}  // namespace gridloom::detail
