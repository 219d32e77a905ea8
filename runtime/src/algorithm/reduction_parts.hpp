/// \file
/// The steps of a reduction whose input lies on several devices.
#pragma once

#include "algorithm/reduction.hpp"

namespace gridloom::detail {

/// The source is rows of `lines` elements, and each column is reduced. Views hold whole rows, of elements or of values.
class ReductionParts {
 public:
  ReductionParts(const Reduction& reduction, std::int64_t lines) : reduction_(reduction), lines_(lines) {}

  /// Reduces rows that form a subtree, to one value for each column.
  void reduce(const ElementRun& rows, const View& out) const;
  /// Copies the source's rows from `at` on into `out`, unreduced, for a tile that spans members.
  void store(std::int64_t at, const View& out) const;
  /// Reduces one tile of rows from store(), which starts at row `first` of the whole input.
  void reduce_stored(const View& rows, std::int64_t first, const View& out) const;
  /// Joins the values of all the input's subtrees into the results. Subtree k has 2^levels[k] tiles.
  void join(const View& values, std::span<const std::int64_t> levels, const View& out) const;

 private:
  [[nodiscard]] ReductionPasses passes() const { return {reduction_, "reduce_parts.cl", team_size}; }

  const Reduction& reduction_;
  std::int64_t lines_;
};

}  // namespace gridloom::detail
