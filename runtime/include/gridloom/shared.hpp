/// \file
/// An array in local memory, for the group loops of one point (docs/group-loops.md).
#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include <gridloom/space.hpp>
#include <gridloom/value.hpp>

namespace gridloom {

namespace detail {

/// Tells the Shared arrays that are alive in a lambda apart, for as long as a handle keeps it.
struct SharedPlace {
  /// Throws ArgumentError outside a lambda, inside a group loop, or for a bad shape.
  SharedPlace(const Shape& given, int rank, std::size_t element_size);
  ~SharedPlace();
  SharedPlace(const SharedPlace&) = delete;
  SharedPlace& operator=(const SharedPlace&) = delete;

  /// Throws ArgumentError if the lambda that made it has ended.
  [[nodiscard]] Indexed indexed(const Layout& layout) const;
  /// Throws ArgumentError inside a loop or an if_ that has begun since it was made, as the host runs those only once.
  void check_replaceable() const;

  Shape shape;
  std::uint32_t recording;
  int level = 0;
  int depth = 0;
};

}  // namespace detail

/// Elements that belong to one point of a parallel_for, and that all its group loops see. Declare it in the lambda,
/// outside those loops. Its elements start with unspecified values. A copy is another handle to the same elements.
///
/// The launch throws DeviceError if a point's Shared arrays do not fit in the device's local memory.
template <Recordable T, int Rank = 1>
requires(Rank >= 1 && Rank <= max_rank && !std::is_const_v<T>) class Shared {
 public:
  using value_type = T;
  static constexpr int rank = Rank;

  /// The extents are host numbers. A count serves as the shape of rank 1.
  explicit Shared(const Shape& shape) : place_(std::make_shared<detail::SharedPlace>(shape, Rank, sizeof(T))) {}
  Shared(const Shared&) = default;
  ~Shared() = default;
  /// Throws ArgumentError inside a device's loop, whose later passes could not follow.
  Shared& operator=(const Shared& other) {
    if (this == &other) return *this;
    place_->check_replaceable();
    place_ = other.place_;
    return *this;
  }

  [[nodiscard]] const Shape& shape() const { return place_->shape; }
  [[nodiscard]] std::int64_t extent(int axis) const { return shape()[axis]; }
  [[nodiscard]] std::int64_t size() const { return shape().size(); }

  /// One element's value at this moment. Assigning to the result, as in `tile[i] = v`, stores.
  template <IntegerOperand I>
  requires(Rank == 1) Value<detail::Normal<T>>
  operator[](const I& index) const { return (*this)(index); }
  template <IntegerOperand... I>
  requires(sizeof...(I) == Rank) Value<detail::Normal<T>>
  operator()(const I&... indices) const { return open<Value<detail::Normal<T>>>(false, indices...); }

  /// The element itself, as Array::ref() gives it.
  template <IntegerOperand... I>
  requires(sizeof...(I) == Rank) [[nodiscard]] Var<T> ref(const I&... indices) const {
    return open<Var<T>>(true, indices...);
  }

 private:
  template <class Proxy, class... I>
  Proxy open(bool live, const I&... indices) const {
    const std::array cells{detail::cell_of(indices)...};
    return detail::StartedBy{[&](detail::Leaf* const* leaves) {
      detail::start_element(place_->indexed(detail::layout_of<T>), cells.data(), leaves, live);
    }};
  }

  std::shared_ptr<const detail::SharedPlace> place_;
};

}  // namespace gridloom
