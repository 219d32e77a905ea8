/// \file
/// Scatter-adds whose totals do not depend on their order (docs/tallies.md).
#pragma once

#include <array>
#include <concepts>
#include <cstdint>

#include <gridloom/device_group.hpp>
#include <gridloom/parallel_for.hpp>

namespace gridloom {

template <class T>
concept Tallied = std::same_as<T, float> || std::same_as<T, double>;

namespace detail {

struct TallyCells {
  /// Throws ArgumentError for a bad shape or bound.
  TallyCells(const Device& device, const Shape& given, int rank, Scalar type, double most);

  /// Records the addition. Outside a lambda it launches it.
  void add(const Cell* indices, Cell term) const;
  void clear() const;
  [[nodiscard]] double resolution() const;
  [[nodiscard]] View totals(bool checked) const;
  /// New cells that hold those of all the group's processes.
  [[nodiscard]] TallyCells summed_over(const DeviceGroup& group) const;

  View view;
  Shape shape;
  Scalar scalar;
  double bound;  ///< A number of the type.
};

}  // namespace detail

/// One cell of a Tally, to pass to atomic_add() or atomic_sub().
template <Tallied T, int Rank>
struct TallyCell {
  const detail::TallyCells& cells;
  std::array<detail::Cell, Rank> indices;
};

/// Totals that lambdas add to from any point. They have the same bits whatever the order, the device and the number of
/// ranks, because each term is rounded to a multiple of resolution() and those are added exactly. A copy is another
/// handle to the same totals.
template <Tallied T, int Rank = 1>
requires(Rank >= 1 && Rank <= max_rank) class Tally {
 public:
  using value_type = T;
  static constexpr int rank = Rank;

  /// The totals start at 0. No term and no final total may be larger than `bound` in magnitude; sums on the way may.
  /// Throws ArgumentError unless the bound is positive and fits in a T, and there are fewer than 2^31 cells.
  Tally(const Shape& shape, double bound) : Tally(current_device(), shape, bound) {}
  Tally(const Device& device, const Shape& shape, double bound)
      : cells_(device, shape, Rank, detail::scalar_of<T>(), bound) {}

  [[nodiscard]] const Shape& shape() const { return cells_.shape; }
  [[nodiscard]] std::int64_t extent(int axis) const { return shape()[axis]; }
  [[nodiscard]] std::int64_t size() const { return shape().size(); }
  [[nodiscard]] Device device() const { return detail::device_of(cells_.view); }
  /// As it was given, but rounded up to a T.
  [[nodiscard]] T bound() const { return static_cast<T>(cells_.bound); }
  /// A power of two: at most 2^-61 of the bound for floats, and 2^-125 for doubles, except near the type's least.
  [[nodiscard]] T resolution() const { return static_cast<T>(cells_.resolution()); }

  template <IntegerOperand I>
  requires(Rank == 1) [[nodiscard]] TallyCell<T, Rank> operator[](const I& index) const { return (*this)(index); }
  template <IntegerOperand... I>
  requires(sizeof...(I) == Rank) [[nodiscard]] TallyCell<T, Rank> operator()(const I&... indices) const {
    return {cells_, {detail::cell_of(indices)...}};
  }

  /// Each total so far, rounded once to a T. It waits, and throws an ArgumentError that names the first cell which was
  /// given a NaN or an infinity, or broke the bound.
  [[nodiscard]] Array<T, Rank> totals() const { return {cells_.totals(true), shape()}; }
  /// The same with NaN in such cells. It does not wait.
  [[nodiscard]] Array<T, Rank> unchecked_totals() const { return {cells_.totals(false), shape()}; }
  /// The totals of what all of a group's processes have added, each to a tally of its own with the same shape and
  /// bound. Every process must call it. Loops over partitioned arrays need only totals().
  [[nodiscard]] Array<T, Rank> totals(const DeviceGroup& group) const {
    return {cells_.summed_over(group).totals(true), shape()};
  }

  /// Sets the totals to 0, and forgets their faults.
  void clear() const { cells_.clear(); }

 private:
  detail::TallyCells cells_;
};

/// These give no old value, as that would depend on the order.
template <Tallied T, int Rank, Operand V>
void atomic_add(const TallyCell<T, Rank>& cell, const V& term) {
  cell.cells.add(cell.indices.data(), detail::cell_of(cast<T>(term)));
}
template <Tallied T, int Rank, Operand V>
void atomic_sub(const TallyCell<T, Rank>& cell, const V& term) {
  atomic_add(cell, -cast<T>(term));
}

}  // namespace gridloom
