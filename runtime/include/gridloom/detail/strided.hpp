/// \file
/// The untyped array beneath an Array that need not be dense.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>

#include <gridloom/detail/view.hpp>

namespace gridloom::detail {

using PerAxis = std::array<std::int64_t, max_rank>;

/// Element (i, j, ...) is number `origin + i * of[0] + j * of[1] + ...` of the memory that an array spans.
struct Strides {
  std::int64_t origin = 0;
  std::array<std::int64_t, max_rank> of{};

  friend bool operator==(const Strides&, const Strides&) = default;
};

struct Strided {
  View view;  ///< From the lowest element to the highest, with whatever lies between them.
  Shape shape;
  std::shared_ptr<const Strides> strides;  ///< Null if the array is dense, as an empty one always is.
  std::int64_t element_size;
};

/// An element's number in the memory that its array spans. `strides` is null for a dense array.
inline std::int64_t place_of(const Shape& shape, const Strides* strides, const std::int64_t* indices) {
  std::int64_t place = strides != nullptr ? strides->origin : 0;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    place = strides != nullptr ? place + indices[axis] * strides->of[static_cast<std::size_t>(axis)]
                               : place * shape[axis] + indices[axis];
  }
  return place;
}

/// Those of a dense array too.
Strides strides_of(const Strided& array);

/// The array whose first element lies `first` bytes into `memory`, and which stays within that.
Strided with_strides(const View& memory, std::int64_t first, const Shape& shape, PerAxis strides,
                     std::int64_t element_size);

/// Whether they have a byte in common. For unrelated strides it may give true without knowing.
bool overlap(const Strided& a, const Strided& b);

[[noreturn]] void throw_not_dense(const Strided& array);

/// What a section keeps of one axis.
struct AxisPart {
  Range range;
  bool is_index = false;  ///< Only `range.begin` counts, and the axis is dropped.
};

inline AxisPart choice_of(const Range& range) { return {range}; }
template <HostInteger I>
AxisPart choice_of(const I& index) {
  return {Range(index, index), true};
}

/// Axes beyond the last of `parts` stay whole.
Strided section(const Strided& array, std::initializer_list<AxisPart> parts);
Strided permuted(const Strided& array, std::span<const int> axes);
/// The shape must have as many elements.
Strided reshaped(const Strided& array, const Shape& shape);
Strided reinterpreted(const Strided& array, std::int64_t size, std::int64_t alignment);

// As for a View. The arrays of a copy have one element size and as many elements.
Event copy(const Strided& from, const Strided& to);
Event fill(const Strided& array, const void* element);
/// A dense copy, whose changes are stored to the array when the result ends.
std::shared_ptr<void> open_on_host(const Strided& array, Access access);

/// The array itself if it is dense, and else a dense copy.
Strided gathered(const Strided& array);

}  // namespace gridloom::detail
