/// \file
/// The shapes and strides of views. Nothing here touches an element.
#include <algorithm>
#include <numeric>

#include <gridloom/detail/strided.hpp>
#include <gridloom/error.hpp>

#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "memory/storage.hpp"

namespace gridloom::detail {
namespace {

PerAxis dense_strides(const Shape& shape) {
  PerAxis strides{};
  // The other extents of an empty shape may have a product that overflows.
  const bool is_empty = shape.size() == 0;
  std::int64_t stride = 1;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    strides[to_size(axis)] = stride;
    stride *= is_empty ? 1 : shape[axis];
  }
  return strides;
}

/// For example "1, 0".
template <std::integral I>
std::string listed(std::span<const I> numbers) {
  std::string text;
  for (const I number : numbers) text += formatted("{}{}", text.empty() ? "" : ", ", number);
  return text;
}

/// For example "3 x 4 with strides of 8, 2".
std::string described(const Strided& array) {
  const Strides strides = strides_of(array);
  return formatted("{} with strides of {}", to_string(array.shape),
                   listed(std::span(strides.of).first(to_size(array.shape.rank()))));
}

void check_part(const AxisPart& part, int axis, std::int64_t extent) {
  const auto [begin, end, step] = part.range;
  const auto is_inside = [&](std::int64_t index) { return index >= 0 && index < extent; };
  if (part.is_index) {
    if (is_inside(begin)) return;
    throw ArgumentError(
        formatted("section: the index {} is out of range for axis {}, whose extent is {}", begin, axis, extent));
  }
  const std::int64_t count = part.range.size();
  // An end of -1 with a positive step is no way to count from the end.
  const bool may_be_empty = begin >= -1 && begin <= extent && (end >= 0 || step < 0 || extent == 0);
  if (count == 0 ? may_be_empty : is_inside(begin) && is_inside(begin + (count - 1) * step)) return;
  throw ArgumentError(
      formatted("section: the range from {} to {} with a step of {} does not lie within axis {}, whose extent is {}",
                begin, end, step, axis, extent));
}

}  // namespace

Strides strides_of(const Strided& array) {
  return array.strides ? *array.strides : Strides{0, dense_strides(array.shape)};
}

Strided with_strides(const View& memory, std::int64_t first, const Shape& shape, PerAxis strides,
                     std::int64_t element_size) {
  if (shape.size() == 0) return {memory.part(0, 0), shape, nullptr, element_size};
  const PerAxis dense = dense_strides(shape);
  std::int64_t below = 0;
  std::int64_t above = 0;
  for (int axis = 0; axis < max_rank; ++axis) {
    std::int64_t& stride = strides[to_size(axis)];
    // No step is ever taken along these, so equal views could differ in their strides.
    if (axis >= shape.rank() || shape[axis] == 1) {
      stride = dense[to_size(axis)];
    } else {
      (stride < 0 ? below : above) += (shape[axis] - 1) * std::abs(stride);
    }
  }
  return {memory.part(first - below * element_size, (below + above + 1) * element_size), shape,
          strides == dense ? nullptr : std::make_shared<const Strides>(Strides{below, strides}), element_size};
}

void throw_not_dense(const Strided& array) {
  throw ArgumentError(
      formatted("A dense array is needed here, but this is a view of {}. Pass view.clone(), or enclosing(view) and "
                "mapping_of(view)",
                described(array)));
}

Strided section(const Strided& array, std::initializer_list<AxisPart> parts) {
  const Strides old = strides_of(array);
  std::int64_t origin = old.origin;
  Shape shape;
  PerAxis strides{};
  for (int axis = 0; axis < array.shape.rank(); ++axis) {
    const AxisPart part = axis < std::ssize(parts) ? parts.begin()[axis] : AxisPart{array.shape[axis]};
    check_part(part, axis, array.shape[axis]);
    origin += part.range.begin * old.of[to_size(axis)];
    if (part.is_index) continue;
    const std::int64_t count = part.range.size();
    // A step that is never taken may be of any size.
    strides[to_size(shape.rank())] = count > 1 ? part.range.step * old.of[to_size(axis)] : 0;
    shape.push_back(count);
  }
  return with_strides(array.view, shape.size() != 0 ? origin * array.element_size : 0, shape, strides,
                      array.element_size);
}

Strided permuted(const Strided& array, std::span<const int> axes) {
  std::array<int, max_rank> in_order{};
  std::iota(in_order.begin(), in_order.end(), 0);
  if (!std::is_permutation(axes.begin(), axes.end(), in_order.begin(), in_order.begin() + array.shape.rank())) {
    throw ArgumentError(formatted("permuted: {{{}}} must name each axis of the shape {} once, from 0 to {}",
                                  listed(axes), to_string(array.shape), array.shape.rank() - 1));
  }
  const Strides old = strides_of(array);
  Shape shape;
  PerAxis strides{};
  for (const int axis : axes) {
    strides[to_size(shape.rank())] = old.of[to_size(axis)];
    shape.push_back(array.shape[axis]);
  }
  return with_strides(array.view, old.origin * array.element_size, shape, strides, array.element_size);
}

Strided reshaped(const Strided& array, const Shape& shape) {
  const Strides old = strides_of(array);
  PerAxis strides{};
  // From the inside out, each new axis takes its extent from a run of evenly spaced elements. A run grows by the next
  // old axis when it has to, if that continues it.
  int next = array.shape.rank() - 1;
  std::int64_t left = 1;
  std::int64_t stride = 1;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    for (; left % shape[axis] != 0; left *= array.shape[next--]) {
      if (left == 1) stride = old.of[to_size(next)];
      if (array.shape[next] != 1 && old.of[to_size(next)] != stride * left) {
        throw ArgumentError(formatted("reshape: a view of {} has no strides for the shape {}; reshape its clone()",
                                      described(array), to_string(shape)));
      }
    }
    strides[to_size(axis)] = stride;
    stride *= shape[axis];
    left /= shape[axis];
  }
  return with_strides(array.view, old.origin * array.element_size, shape, strides, array.element_size);
}

Strided reinterpreted(const Strided& array, std::int64_t size, std::int64_t alignment) {
  const auto refuse = [&](std::string_view problem) {
    throw ArgumentError(formatted("reinterpret: from elements of {} bytes to elements of {}, for an array of {}: {}",
                                  array.element_size, size, described(array), problem));
  };
  const Strides old = strides_of(array);
  Shape shape = array.shape;
  PerAxis strides = old.of;
  if (const int last = shape.rank() - 1; size != array.element_size) {
    const std::int64_t row_bytes = Shape{shape[last], array.element_size}.size();
    if (strides[to_size(last)] != 1) refuse("the last axis must have a stride of 1; reinterpret its clone()");
    if (row_bytes % size != 0) refuse(formatted("the last axis has {} bytes, which do not divide evenly", row_bytes));
    shape[last] = row_bytes / size;
    for (int axis = 0; axis < last && array.view.bytes != 0; ++axis) {
      const std::int64_t apart = strides[to_size(axis)] * array.element_size;
      if (apart % size != 0)
        refuse(formatted("axis {} has steps of {} bytes, which do not divide evenly", axis, apart));
      strides[to_size(axis)] = apart / size;
    }
  }
  if (const std::int64_t excess = address_of(array.view) & (alignment - 1); excess != 0 && array.view.bytes != 0)
    refuse(formatted("it must start at a multiple of {} bytes, but starts {} past one", alignment, excess));
  return with_strides(array.view, old.origin * array.element_size, shape, strides, size);
}

}  // namespace gridloom::detail
