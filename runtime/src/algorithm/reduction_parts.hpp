/// \file
/// The steps of a reduction whose input lies on several devices.
#pragma once

#include "algorithm/reduction.hpp"

namespace gridloom::detail {

/// The source is rows of `lines` elements, and each column is reduced. Views hold whole rows, of elements or of values.
class ReductionParts {
 public:
  ReductionParts(const Reduction& reduction, std::int64_t lines) : reduction_(reduction), lines_(lines) {}

  /// The values of rows that make a subtree.
  void reduce(const ElementRun& rows, const View& out) const;
  /// Fills `out` with the source's rows from `at` on.
  void store(std::int64_t at, const View& out) const;
  /// The values of a tile of those, which starts at row `first` of the whole input.
  void reduce_stored(const View& rows, std::int64_t first, const View& out) const;
  /// The results, from the values of the subtrees that make up the input, of 2^level tiles each.
  void join(std::span<const std::byte> values, std::span<const std::int64_t> levels, const View& out) const;

 private:
  [[nodiscard]] ReductionPasses passes() const { return {reduction_, "reduce_parts.cl", team_size}; }

  const Reduction& reduction_;
  std::int64_t lines_;
};

}  // namespace gridloom::detail
