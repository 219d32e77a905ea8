/// \file
/// What the host can tell of the cells that a lambda's points touch in a partitioned array.
#pragma once

#include "cluster/partitioned.hpp"
#include "ir/accesses.hpp"
#include "ir/ranges.hpp"
#include "record/recording.hpp"

namespace gridloom::detail {

class IndexAnalysis {
 public:
  IndexAnalysis(const Recording& recording, const Space& space) : recording_(recording), space_(space) {}

  /// Bounds on an element's index along an axis, less the point's own, if the index is that plus something bounded.
  [[nodiscard]] std::optional<ir::Interval> offsets(NodeId element, int axis) const;

  // These two are for the array of this number, which is an Anywhere.

  /// If every point reads so near its own cell that the array's halos serve.
  [[nodiscard]] std::optional<Reach> reach_within_halos(std::size_t number) const;
  /// Bounds on what the points of each slab of `lead` read.
  [[nodiscard]] Wants wants(std::size_t number, const Partitioned& lead) const;

 private:
  [[nodiscard]] std::optional<ir::Interval> offsets_from(NodeId index, Input own) const;
  [[nodiscard]] const ir::Interval& range_of(NodeId id) const;
  [[nodiscard]] std::vector<NodeId> elements_of(std::size_t number) const;

  const Recording& recording_;
  const Space& space_;
  mutable std::vector<ir::Interval> ranges_;  ///< Over the whole space. Most launches never need them.
};

}  // namespace gridloom::detail
