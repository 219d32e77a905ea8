/// \file
/// The lines along which a scan or a sort works: an array's elements as a whole, along an Axis, or in Segments.
#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>

#include <gridloom/reduction_forms.hpp>

namespace gridloom {

template <class L>
concept LinesForm = std::same_as<L, Axis> || std::same_as<L, Segments>;

namespace detail {

/// Along the middle axis of [outer][length][inner], or else segments of `length` elements in all.
struct Lines {
  std::int64_t outer = 1;
  std::int64_t length = 0;
  std::int64_t inner = 1;
  SegmentPlan* segments = nullptr;
};

// These throw an ArgumentError, which starts with `what`, if the shape has no such axis, or too few elements.

/// The axis, counted from 0.
int checked_axis(std::string_view what, const Shape& shape, int axis);
Lines lines_of(std::string_view what, const Shape& shape, Axis axis);
Lines lines_of(std::string_view what, const Shape& shape, const Segments& segments);

}  // namespace detail
}  // namespace gridloom
