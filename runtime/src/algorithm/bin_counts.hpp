/// \file
/// The passes of histogram.cl and histogram_dealt.cl.
#pragma once

#include <cstdint>
#include <span>

#include "launch/launch.hpp"
#include "plan/bins.hpp"

namespace gridloom::detail {

/// Bins, without their type.
struct BinTable {
  Scalar scalar;
  BinLookup lookup;
  std::int64_t count;
  const View& starts;
  std::span<const Argument> numbers;  ///< The kernels' arguments from `lowest` to `bin_count`.
};

/// A new array of `all` 64-bit counts, of which those beyond the table's are 0. `x` is not empty.
View count_in_bins(const View& x, const BinTable& table, std::int64_t all);

}  // namespace gridloom::detail
