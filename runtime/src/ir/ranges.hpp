/// \file
/// Interval analysis: bounds on each integer of a module, at all points of one launch.
#pragma once

#include <gridloom/space.hpp>

#include "ir/module.hpp"

namespace gridloom::detail::ir {

/// The integers from `low` to `high`, both included. By default nothing is known.
struct Interval {
  std::int64_t low = INT64_MIN;
  std::int64_t high = INT64_MAX;

  [[nodiscard]] bool is_point() const { return low == high; }
  [[nodiscard]] bool within(std::int64_t least, std::int64_t most) const { return low >= least && high <= most; }
  [[nodiscard]] bool fits_int() const { return within(INT32_MIN, INT32_MAX); }
  friend bool operator==(const Interval&, const Interval&) = default;
};

/// The values of the inputs that are a space's indices.
using IndexRanges = std::array<Interval, max_rank>;

/// An interval for each node. It takes no account of branches, so it holds wherever the node might be moved to.
std::vector<Interval> ranges_of(const Module& module, std::span<const std::uint64_t> numbers,
                                const IndexRanges& indices);

/// That of one integer node other than an argument or an input, from those of the nodes before it.
Interval range_of(const Module& module, NodeId id, std::span<const Interval> ranges);

}  // namespace gridloom::detail::ir
