/// \file
/// Cuts a copy's loops into boxes whose elements lie in long stretches of both the source and the target.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "plan/copy_plan.hpp"

namespace gridloom::detail {

/// permute.cl's loom_boxes. Offsets and strides are in bytes.
struct Boxes {
  /// A loop within a box. An element's number is divided by the extent of each in turn, and each quotient adds so much
  /// to its offset, to its number in the source's order, and to its coordinates along the first two rows.
  struct Side {
    std::uint32_t reciprocal = 0;  ///< 2^32 over the extent, rounded up. 0 ends the list.
    std::uint32_t offset = 0;
    std::uint32_t number = 0;
    std::uint32_t coordinates = 0;  ///< 16 bits each.
  };
  /// A loop from box to box. In the first two, the last box moves back by `overlap`, to end where the loop does.
  struct Row {
    std::int64_t from = 0;
    std::int64_t to = 0;
    std::int32_t boxes = 1;
    std::int32_t extent = 1;
  };

  std::array<Side, max_rank> loads{};   ///< In the source's order, innermost first.
  std::array<Side, max_rank> stores{};  ///< In the target's.
  std::array<Row, max_rank> rows{};
  std::int64_t lowest = 0;  ///< Of the first box in the source.
  std::uint32_t first = 0;  ///< From a box's lowest byte in the source to its first element.
  std::array<std::int32_t, 2> overlaps{};
  std::int32_t volume = 1;
  std::int32_t count = 1;
  std::int32_t padding = 0;  ///< 1 if local memory needs a gap after every 32 elements to spread the stores' banks.
};

/// An element is a run of the plan. Nothing if offsets within a box, or the number of boxes, do not fit their types.
std::optional<Boxes> plan_boxes(const CopyPlan& plan, std::int64_t most_volume);

}  // namespace gridloom::detail
