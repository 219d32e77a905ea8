#include <gridloom/detail/lines.hpp>
#include <gridloom/error.hpp>

#include "algorithm/segment_plan.hpp"
#include "base/format.hpp"

namespace gridloom::detail {

int checked_axis(std::string_view what, const Shape& shape, int axis) {
  if (axis < -shape.rank() || axis >= shape.rank())
    throw ArgumentError(formatted("{}: there is no axis {} in the shape {}", what, axis, to_string(shape)));
  return axis < 0 ? axis + shape.rank() : axis;
}

Lines lines_of(std::string_view what, const Shape& shape, Axis axis) {
  const int along = checked_axis(what, shape, axis.index);
  Lines lines{.length = shape[along]};
  for (int other = 0; other < shape.rank(); ++other) {
    if (other != along) (other < along ? lines.outer : lines.inner) *= shape[other];
  }
  return lines;
}

Lines lines_of(std::string_view what, const Shape& shape, const Segments& segments) {
  segments.plan().check_within(what, shape.size());
  return {.length = shape.size(), .segments = &segments.plan()};
}

}  // namespace gridloom::detail
