#include <ostream>

#include <gridloom/detail/view.hpp>
#include <gridloom/error.hpp>
#include <gridloom/space.hpp>

#include "base/format.hpp"

namespace gridloom {
namespace {

// Leaves room to round a size up, and to step past the last index, without overflow.
constexpr std::int64_t max_points = std::int64_t{1} << 62;

std::int64_t require_positive(std::string_view what, std::int64_t value) {
  if (value < 1 || value > INT32_MAX) {
    throw ArgumentError(formatted("A {} of {} is not valid: it must be from 1 to {}", what, value, INT32_MAX));
  }
  return value;
}

}  // namespace

std::int64_t Shape::size() const {
  bool empty = false;
  for (int axis = 0; axis < rank_; ++axis) {
    if ((*this)[axis] < 0) throw ArgumentError(formatted("The shape {} has a negative extent", to_string(*this)));
    empty = empty || (*this)[axis] == 0;
  }
  if (empty) return 0;
  std::int64_t product = 1;
  for (int axis = 0; axis < rank_; ++axis) {
    if ((*this)[axis] > max_points / product) {
      throw ArgumentError(formatted("The shape {} is too large: it overflows 2^62 elements", to_string(*this)));
    }
    product *= (*this)[axis];
  }
  return product;
}

Shape detail::shape_from(std::initializer_list<Extent> extents) {
  if (std::ssize(extents) > max_rank) {
    throw ArgumentError(
        formatted("A shape cannot have {} extents. An Array's elements go after its Shape", extents.size()));
  }
  Shape shape;
  for (const Extent& extent : extents) shape.push_back(extent.value);
  return shape;
}

std::ostream& operator<<(std::ostream& stream, const Shape& shape) { return stream << to_string(shape); }

std::string to_string(const Shape& shape) {
  if (shape.rank() == 0) return "()";
  std::string text;
  for (int axis = 0; axis < shape.rank(); ++axis) text += formatted("{}{}", axis == 0 ? "" : " x ", shape[axis]);
  return text;
}

std::int64_t Range::size() const {
  if (step == 0) throw ArgumentError(formatted("The range from {} to {} has a step of 0", begin, end));
  if (step > 0 ? end <= begin : end >= begin) return 0;
  const auto bits = [](std::int64_t value) { return static_cast<std::uint64_t>(value); };
  const std::uint64_t distance = step > 0 ? bits(end) - bits(begin) : bits(begin) - bits(end);
  const std::uint64_t count = step == 1 ? distance : (distance - 1) / (step > 0 ? bits(step) : 0 - bits(step)) + 1;
  if (count > max_points || distance > INT64_MAX) {
    throw ArgumentError(formatted("The range from {} to {} is too large: the limit is 2^62 indices", begin, end));
  }
  return static_cast<std::int64_t>(count);
}

Space::Space(std::span<const Range> loops) {
  for (const Range& loop : loops) add(loop);
  count_points();
}

Space::Space(const Shape& shape) {
  for (int axis = 0; axis < shape.rank(); ++axis) add(shape[axis]);
  count_points();
}

void Space::add(const Range& loop) {
  shape_.push_back(loop.size());
  ranges_[static_cast<std::size_t>(rank() - 1)] = loop;
}

void Space::count_points() {
  if (rank() == 0) throw ArgumentError("A Space needs at least one extent");
  size_ = shape_.size();
}

Space Space::with_group_size(std::int64_t size) const {
  Space space = *this;
  space.group_size_ = require_positive("group size", size);
  return space;
}

Space Space::with_group_count(std::int64_t count) const {
  Space space = *this;
  space.group_count_ = require_positive("group count", count);
  return space;
}

namespace detail {

void throw_index_too_large(std::uint64_t value) {
  throw ArgumentError(formatted("The size or index {} is too large; was {} converted to an unsigned type?", value,
                                static_cast<std::int64_t>(value)));
}

void throw_too_many_axes() { throw ArgumentError(formatted("A Shape or a Space has at most {} axes", max_rank)); }

std::int64_t checked_bytes(const Shape& shape, int rank, std::int64_t element_size) {
  if (shape.rank() != rank) {
    throw ArgumentError(formatted("An array of rank {} cannot have the shape {}", rank, to_string(shape)));
  }
  const std::int64_t elements = shape.size();
  if (elements > max_points / element_size) {
    throw ArgumentError(formatted("The shape {} is too large: it overflows 2^62 bytes", to_string(shape)));
  }
  return elements * element_size;
}

void check_same_size(const char* what, const Shape& shape, std::int64_t elements) {
  if (shape.size() != elements) {
    throw ArgumentError(
        formatted("{}: the sizes differ: {} elements do not fit the shape {}", what, elements, to_string(shape)));
  }
}

void check_slice(std::int64_t begin, std::int64_t end, std::int64_t extent) {
  if (begin < 0 || end < begin || end > extent) {
    throw ArgumentError(formatted("The slice [{}, {}) does not lie within an extent of {}", begin, end, extent));
  }
}

void throw_out_of_range(std::int64_t index, std::int64_t extent) {
  throw ArgumentError(formatted("The index {} is out of range for an extent of {}", index, extent));
}

}  // namespace detail
}  // namespace gridloom
