/// \file
/// Which cells must go from which member to which. A process works out only what its own members send and receive.
#pragma once

#include <optional>
#include <vector>

#include <gridloom/stencil.hpp>

#include "plan/division.hpp"

namespace gridloom::detail {

/// Cells to copy from one member's block to another member, or to itself.
struct Parcel {
  int from;  ///< -1 to fill them with the boundary's constant.
  int to;
  Region source;
  Region target;  ///< The same, unless it lies beyond the array.
};

/// Along each axis, the indices that each slab of a Division wants. A member wants the region where its three meet.
using Wants = std::array<std::vector<Range>, split_axes>;

/// The members' own blocks.
Wants blocks_of(const Division& division);

/// Adds the parcels that bring the members of `takers` what they want from those of `givers`, if either end is among
/// `local`. Without a rule, cells beyond the array are left out. Both ends list the parcels between them in one order.
void plan_parcels(const Division& givers, const Division& takers, const Wants& wants,
                  std::optional<Boundary::Rule> rule, std::span<const int> local, std::vector<Parcel>& parcels);

/// How far a loop's points read from their own cells, towards each of a block's 26 neighbours.
class Reach {
 public:
  /// Takes in a read at any offsets from `least` to `most`, both included.
  void add(const Triple& least, const Triple& most);
  void add(const Reach& other);

  [[nodiscard]] std::int64_t below(std::size_t axis) const { return depths_[centre - strides[axis]][axis]; }
  [[nodiscard]] std::int64_t above(std::size_t axis) const { return depths_[centre + strides[axis]][axis]; }
  [[nodiscard]] bool empty() const { return *this == Reach(); }

  /// The faces, edges and corners of the halos that these points read. The leading `axes` loops are split.
  [[nodiscard]] std::vector<Wants> halos(const Division& division, const Space& space, int axes) const;
  friend bool operator==(const Reach&, const Reach&) = default;

 private:
  static constexpr std::size_t centre = 13;
  static constexpr std::array<std::size_t, split_axes> strides{9, 3, 1};

  /// -1, 0 or 1.
  static int side(std::size_t direction, std::size_t axis) {
    return static_cast<int>(direction / strides[axis] % 3) - 1;
  }

  /// For each direction, the depth along each axis that it has a side on.
  std::array<Triple, 27> depths_{};
};

}  // namespace gridloom::detail
