/// \file
/// Extents and index spaces. They accept any integer types, mixed, and hold signed 64-bit values.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <span>
#include <string>

namespace gridloom {

/// The most axes of an Array, a Shape or a Space.
inline constexpr int max_rank = 6;

namespace detail {

[[noreturn]] void throw_index_too_large(std::uint64_t value);
[[noreturn]] void throw_too_many_axes();

template <std::integral I>
constexpr std::int64_t to_index(I value) {
  if constexpr (std::unsigned_integral<I> && sizeof(I) >= sizeof(std::int64_t)) {
    if (value > static_cast<I>(INT64_MAX)) throw_index_too_large(value);
  }
  return static_cast<std::int64_t>(value);
}

template <class E>
requires std::integral<typename E::HostType> std::int64_t to_index(const E& element) {
  return to_index(static_cast<typename E::HostType>(element));
}

}  // namespace detail

/// Any integer, or an array's element of one, as in `x.slice(offsets[0], offsets[1])`.
template <class I>
concept HostInteger = std::integral<I> || std::integral<typename I::HostType>;

/// Up to six extents. For an array or a space they run from outermost to innermost.
class Shape {
 public:
  /// No extents at all: rank 0.
  constexpr Shape() = default;

  template <HostInteger... I>
  requires(sizeof...(I) >= 1 && sizeof...(I) <= max_rank) constexpr Shape(I... extents)
      : extents_{detail::to_index(extents)...}, rank_(sizeof...(I)) {}

  /// Adds an innermost axis. Throws ArgumentError beyond max_rank.
  constexpr void push_back(std::int64_t extent) {
    if (rank_ == max_rank) detail::throw_too_many_axes();
    (*this)[rank_++] = extent;
  }

  [[nodiscard]] constexpr int rank() const { return rank_; }
  [[nodiscard]] constexpr std::int64_t operator[](int axis) const { return extents_[static_cast<std::size_t>(axis)]; }
  [[nodiscard]] constexpr std::int64_t& operator[](int axis) { return extents_[static_cast<std::size_t>(axis)]; }

  /// The product of the extents. Throws ArgumentError if one is negative or the product overflows.
  [[nodiscard]] std::int64_t size() const;

  friend constexpr bool operator==(const Shape&, const Shape&) = default;

 private:
  std::array<std::int64_t, max_rank> extents_{};
  int rank_ = 0;
};

namespace detail {

struct Extent {
  template <HostInteger I>
  Extent(I extent) : value(to_index(extent)) {}

  std::int64_t value;
};

/// Throws ArgumentError if there are too many.
Shape shape_from(std::initializer_list<Extent> extents);

}  // namespace detail

/// For example "3 x 4".
[[nodiscard]] std::string to_string(const Shape& shape);
std::ostream& operator<<(std::ostream& stream, const Shape& shape);

/// The indices of `for (i = begin; i < end; i += step)`, or of `i > end` for a negative step.
struct Range {
  std::int64_t begin = 0;
  std::int64_t end = 0;
  std::int64_t step = 1;

  constexpr Range() = default;

  /// [0, count).
  template <HostInteger I>
  constexpr Range(I count) : end(detail::to_index(count)) {}

  template <HostInteger B, HostInteger E, HostInteger S = int>
  constexpr Range(B first, E last, S stride = 1)
      : begin(detail::to_index(first)), end(detail::to_index(last)), step(detail::to_index(stride)) {}

  /// The number of indices: 0 when the end lies behind the begin. Throws ArgumentError for a step of 0.
  [[nodiscard]] std::int64_t size() const;
};

/// One to six nested loops, outermost first, whose iterations may run in any order and at the same time.
/// Each is a Range or a count. The constructors throw ArgumentError for a step of 0 or more than 2^62 points.
class Space {
 public:
  template <HostInteger I>
  Space(I count) : Space(Range(count)) {}
  Space(Range only) : Space(std::span(&only, 1)) {}
  Space(Range outer, Range inner) : Space(std::array{outer, inner}) {}
  Space(Range outer, Range middle, Range inner) : Space(std::array{outer, middle, inner}) {}
  Space(Range a, Range b, Range c, Range d) : Space(std::array{a, b, c, d}) {}
  Space(Range a, Range b, Range c, Range d, Range e) : Space(std::array{a, b, c, d, e}) {}
  Space(Range a, Range b, Range c, Range d, Range e, Range f) : Space(std::array{a, b, c, d, e, f}) {}
  /// For a rank that is known only at run time.
  explicit Space(std::span<const Range> loops);

  /// Every index of an array of this shape.
  Space(const Shape& shape);

  /// This space, run by work-groups of exactly `size` work-items along dimension 0.
  [[nodiscard]] Space with_group_size(std::int64_t size) const;

  /// This space, run by exactly `count` work-groups along dimension 0. They run even when the space is empty.
  [[nodiscard]] Space with_group_count(std::int64_t count) const;

  [[nodiscard]] int rank() const { return shape_.rank(); }
  [[nodiscard]] const Range& operator[](int axis) const { return ranges_[static_cast<std::size_t>(axis)]; }
  /// The number of indices along each loop.
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] std::int64_t size() const { return size_; }
  /// 0 where the runtime chooses.
  [[nodiscard]] std::int64_t group_size() const { return group_size_; }
  /// 0 where the runtime chooses.
  [[nodiscard]] std::int64_t group_count() const { return group_count_; }

 private:
  void add(const Range& loop);
  void count_points();

  std::array<Range, max_rank> ranges_;
  Shape shape_;
  std::int64_t size_ = 0;
  std::int64_t group_size_ = 0;
  std::int64_t group_count_ = 0;
};

/// A plain OpenCL NDRange, for kernels that call get_global_id() themselves. It has up to three dimensions,
/// and dimension 0 comes first, as in OpenCL.
struct Grid {
  Shape global{};  ///< An extent of 0 launches nothing.
  Shape local{};   ///< Must divide `global`. Left out, it is the kernel's required size, else the driver's choice.
  Shape offset{};
  Shape groups{};  ///< In place of `global`: how many work-groups, of `local` or else the kernel's required size.
};

/// How LOOM_FOR deals a space out to work-items.
enum class Traversal {
  automatic,   ///< `contiguous` on a CPU, else `strided`.
  strided,     ///< Neighbouring work-items take neighbouring indices, then step over the whole grid.
  contiguous,  ///< Each work-item takes one run of consecutive indices.
};

}  // namespace gridloom
