#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <gridloom/detail/strided.hpp>
#include <gridloom/detail/type.hpp>
#include <gridloom/host_span.hpp>
#include <gridloom/operators.hpp>

namespace gridloom {

namespace detail {

/// The array itself if it is dense, and else a copy, for reading.
template <class A>
A dense(const A& array) {
  return array.is_dense() ? array : A(array.clone());
}

}  // namespace detail

/// What section() takes for an axis: a Range of it, or one index, which drops the axis.
template <class C>
concept AxisChoice = std::same_as<C, Range> || HostInteger<C>;

/// A shared handle to elements in a device's memory. A new array is dense: its elements lie side by side in row-major
/// order. A view shares an array's memory, and need not be dense.
///
/// Copying the handle copies no elements, and its const is shallow, as std::span's is; `Array<const T>` is read-only.
/// The last handle may be dropped while a kernel still uses the memory. Constructors without a device use
/// current_device(), and throw OutOfMemory or, for a bad shape, ArgumentError.
template <Storable T, int Rank = 1>
requires(Rank >= 1 && Rank <= max_rank) class Array {
 public:
  using element_type = T;
  using value_type = std::remove_const_t<T>;
  static constexpr int rank = Rank;

  /// No elements, on no device in particular.
  Array() = default;

  /// Zeroed elements. A count serves as the shape of rank 1.
  explicit Array(const Shape& shape) : Array(current_device(), shape) {}
  Array(const Device& device, const Shape& shape)
      : Array(detail::allocate(device, bytes_of(shape), detail::Contents::zeroed), shape) {}

  /// For `Array<float, 2> a({rows, cols})`, which the next constructor would make ambiguous.
  explicit Array(std::initializer_list<detail::Extent> extents) requires(Rank > 1)
      : Array(detail::shape_from(extents)) {}
  /// Does not compile, and says what to write instead.
  template <HostInteger... I>
  requires(sizeof...(I) > 1) explicit Array(I... /*extents*/) {
    static_assert(detail::never<I...>,
                  "an Array takes its extents as one Shape, as in Array<double, 3>(Shape{8, 8, 8}); to set its "
                  "elements, call fill()");
  }

  /// A copy of host values.
  template <HostRangeOf<value_type> R>
  requires(Rank == 1) explicit Array(const R& values) : Array(current_device(), values) {}
  template <HostRangeOf<value_type> R>
  requires(Rank == 1) Array(const Device& device, const R& values)
      : Array(device, Shape{std::span<const value_type>(values).size()}, values) {}
  Array(std::initializer_list<value_type> values) requires(Rank == 1) : Array(current_device(), values) {}

  /// A copy of host values in row-major order, which must be as many as the shape holds.
  template <HostRangeOf<value_type> R>
  Array(const Shape& shape, const R& values) : Array(current_device(), shape, values) {}
  template <HostRangeOf<value_type> R>
  Array(const Device& device, const Shape& shape, const R& values) : shape_(shape) {
    const std::span<const value_type> from(values);
    const std::int64_t bytes = bytes_of(shape);
    detail::check_same_size("Array", shape, detail::to_index(from.size()));
    view_ = detail::allocate_copy(device, from.data(), bytes);
  }

  /// A read-only handle to the same elements.
  template <std::same_as<value_type> U>
  requires std::is_const_v<T> Array(const Array<U, Rank>& other)
      : view_(other.view_), shape_(other.shape_), strides_(other.strides_) {}

  Array(detail::View view, const Shape& shape) : view_(std::move(view)), shape_(shape) {}
  explicit Array(detail::Strided elements)
      : view_(std::move(elements.view)), shape_(elements.shape), strides_(std::move(elements.strides)) {}

  Array(const Array&) = default;
  /// Leaves `other` empty.
  Array(Array&& other) noexcept
      : view_(std::exchange(other.view_, {})),
        shape_(std::exchange(other.shape_, empty_shape())),
        strides_(std::move(other.strides_)) {}
  /// Points this handle at other elements. To assign elements, call copy().
  Array& operator=(Array other) & noexcept {
    std::swap(view_, other.view_);
    std::swap(shape_, other.shape_);
    std::swap(strides_, other.strides_);
    return *this;
  }
  ~Array() = default;

  /// Elements with unspecified values, for output that a kernel overwrites.
  [[nodiscard]] static Array uninitialized(const Shape& shape) { return uninitialized(current_device(), shape); }
  [[nodiscard]] static Array uninitialized(const Device& device, const Shape& shape) {
    return Array(detail::allocate(device, bytes_of(shape), detail::Contents::uninitialized), shape);
  }

  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] std::int64_t extent(int axis) const {
    return shape_[static_cast<int>(detail::checked_index(axis, Rank))];
  }
  [[nodiscard]] std::int64_t size() const { return strides_ ? shape_.size() : view_.bytes / element_size; }
  [[nodiscard]] std::int64_t size_bytes() const { return size() * element_size; }
  [[nodiscard]] bool empty() const { return view_.bytes == 0; }
  [[nodiscard]] Device device() const { return detail::device_of(view_); }
  [[nodiscard]] bool is_dense() const { return !strides_; }
  /// The distance in elements between neighbours along an axis. It is negative if the axis is reversed.
  [[nodiscard]] std::int64_t stride(int axis) const {
    return detail::strides_of(strided()).of[static_cast<std::size_t>(detail::checked_index(axis, Rank))];
  }

  /// Throws ArgumentError unless the array is dense.
  [[nodiscard]] const detail::View& view() const {
    if (strides_) detail::throw_not_dense(strided());
    return view_;
  }
  /// From its lowest element to its highest.
  [[nodiscard]] const detail::View& spanned() const { return view_; }
  [[nodiscard]] detail::Strided strided() const { return {view_, shape_, strides_, element_size}; }

  /// A view of a Range or one index of each axis, as in `m.section(Range{0, rows, 2}, 5)`. A Range may have any step,
  /// and an index drops its axis. Throws ArgumentError if an index lies outside the array.
  template <AxisChoice... C>
  requires(sizeof...(C) == Rank && (std::same_as<C, Range> || ...))
      [[nodiscard]] auto section(const C&... choices) const {
    return Array<T, (int{std::same_as<C, Range>} + ...)>(detail::section(strided(), {detail::choice_of(choices)...}));
  }

  /// A view whose axis k is this array's axis `axes[k]`. Throws ArgumentError unless each axis is named once.
  [[nodiscard]] Array permuted(std::span<const int> axes) const { return Array(detail::permuted(strided(), axes)); }
  [[nodiscard]] Array permuted(std::initializer_list<int> axes) const { return permuted(std::span(axes)); }
  template <std::same_as<int>... I>
  requires(sizeof...(I) == Rank) [[nodiscard]] Array permuted(I... axes) const { return permuted({axes...}); }

  /// A view of the same bytes as elements of another type. If its size differs, so does the last extent. Throws
  /// ArgumentError unless the last axis is then contiguous and divides evenly, and every element is aligned.
  template <Storable U>
  [[nodiscard]] auto reinterpret() const {
    return Array<std::conditional_t<std::is_const_v<T>, const U, U>, Rank>(
        detail::reinterpreted(strided(), sizeof(U), alignof(U)));
  }

  /// A view of [begin, end) along the first axis, at any offset. Throws ArgumentError outside the array.
  template <HostInteger B, HostInteger E>
  [[nodiscard]] Array slice(B begin, E end) const {
    const std::int64_t first = detail::to_index(begin);
    detail::check_slice(first, detail::to_index(end), shape_[0]);
    if (strides_) return Array(detail::section(strided(), {{Range(first, end)}}));
    Shape shape = shape_;
    shape[0] = detail::to_index(end) - first;
    return Array(view_.part(first * row_bytes(), shape[0] * row_bytes()), shape);
  }

  /// A view of one index of the first axis: a matrix's row, or a volume's plane.
  template <HostInteger I>
  requires(Rank > 1) [[nodiscard]] auto row(I index) const {
    const std::int64_t at = detail::checked_index(index, shape_[0]);
    if (strides_) return Array<T, Rank - 1>(detail::section(strided(), {detail::choice_of(at)}));
    Shape shape;
    for (int axis = 1; axis < Rank; ++axis) shape.push_back(shape_[axis]);
    return Array<T, Rank - 1>(view_.part(at * row_bytes(), row_bytes()), shape);
  }

  /// A view of the same elements with other extents: `reshape(rows, cols)`, or `reshape<2>(shape)`. Throws
  /// ArgumentError if that would join axes between which a view has gaps; clone() it first.
  template <HostInteger... I>
  [[nodiscard]] auto reshape(I... extents) const {
    return reshape<sizeof...(I)>(Shape{extents...});
  }
  template <int NewRank>
  [[nodiscard]] Array<T, NewRank> reshape(const Shape& shape) const {
    detail::checked_bytes(shape, NewRank, element_size);
    detail::check_same_size("reshape", shape, size());
    return strides_ ? Array<T, NewRank>(detail::reshaped(strided(), shape)) : Array<T, NewRank>(view_, shape);
  }
  /// Does not compile, and says what to write instead.
  template <std::same_as<Shape> S>
  Array reshape(const S& /*shape*/) const {
    static_assert(detail::never<S>, "the result's rank is part of its type; write reshape(2, 3) or reshape<2>(shape)");
    return {};
  }
  [[nodiscard]] Array<T> flatten() const { return strides_ ? reshape(size()) : Array<T>(view_, Shape{size()}); }

  /// A dense array of new memory with the same elements, on this device or another.
  [[nodiscard]] Array<value_type, Rank> clone() const { return clone(device()); }
  [[nodiscard]] Array<value_type, Rank> clone(const Device& device) const {
    auto result = Array<value_type, Rank>::uninitialized(device, shape_);
    strides_ ? detail::copy(strided(), result.strided()) : detail::copy(view_, result.view());
    return result;
  }

  /// Sets every element, without waiting.
  Event fill(const value_type& value) const requires(!std::is_const_v<T>) {
    return strides_ ? detail::fill(strided(), &value) : detail::fill(view_, &value, element_size);
  }

  /// What indexing gives: an Element for host indices, and a Value otherwise.
  template <class... I>
  using At = std::conditional_t<std::is_const_v<T>, const detail::Indexing<value_type, I...>,
                                detail::Indexing<value_type, I...>>;

  /// One element's value at this moment. Assigning to the result, as in `a[i] = v`, stores.
  /// On the host it waits for whatever writes the array, and throws ArgumentError outside it. In a lambda it is
  /// recorded.
  // NOLINTBEGIN(readability-const-return-type)
  template <IntegerOperand I>
  requires(Rank == 1) At<I>
  operator[](const I& index) const { return (*this)(index); }
  template <IntegerOperand... I>
  requires(sizeof...(I) == Rank) At<I...>
  operator()(const I&... indices) const {
    if constexpr (Recordable<T>) {
      return open<std::remove_const_t<At<I...>>>(false, indices...);
    } else if constexpr (std::same_as<detail::Indexing<int, I...>, Value<int>>) {
      return {};  // That Value does not compile.
    } else {
      int axis = 0;
      const std::array at{detail::checked_index(host_value(indices), shape_[axis++])...};
      return {view_, detail::place_of(shape_, strides_.get(), at.data())};
    }
  }

  // NOLINTEND(readability-const-return-type)

  /// A reference to one element: each use reads it, and each assignment stores. This handle must outlive it.
  template <IntegerOperand... I>
  requires(sizeof...(I) == Rank && !std::is_const_v<T>) [[nodiscard]] Var<value_type> ref(const I&... indices) const& {
    return open<Var<value_type>>(true, indices...);
  }
  template <class... I>
  void ref(const I&...) const&& = delete;

  [[nodiscard]] detail::Indexed indexed() const {
    return {view_, shape_, detail::layout_of<T>, std::is_const_v<T>, nullptr, strides_.get()};
  }

  /// All elements as host memory, for one synchronization. See HostSpan.
  [[nodiscard]] HostSpan<T> host() const {
    return {open_on_host(std::is_const_v<T> ? Access::read : Access::read_write), size()};
  }
  /// As host(), but it does not wait for readers, and nothing is sent back to a GPU afterwards.
  [[nodiscard]] HostSpan<const T> host_read() const { return {open_on_host(Access::read), size()}; }
  /// As host(), but nothing is fetched from a GPU: elements that are not written become unspecified.
  [[nodiscard]] HostSpan<T> host_overwrite() const requires(!std::is_const_v<T>) {
    return {open_on_host(Access::overwrite), size()};
  }

  /// The elements in row-major order. It waits for whatever writes them.
  [[nodiscard]] std::vector<value_type> to_vector() const {
    if constexpr (std::same_as<value_type, bool>) {
      const auto values = host_read();
      std::vector<bool> flags(values.begin(), values.end());
      return flags;
    } else {
      std::vector<value_type> values(static_cast<std::size_t>(size()));
      detail::download(detail::dense(*this).view(), values.data(), size_bytes());
      return values;
    }
  }

 private:
  template <Storable U, int OtherRank>
  requires(OtherRank >= 1 && OtherRank <= max_rank) friend class Array;

  static constexpr std::int64_t element_size = sizeof(T);

  static constexpr Shape empty_shape() {
    Shape shape;
    while (shape.rank() < Rank) shape.push_back(0);
    return shape;
  }
  static std::int64_t bytes_of(const Shape& shape) { return detail::checked_bytes(shape, Rank, element_size); }

  template <class Proxy, class... I>
  Proxy open(bool live, const I&... indices) const {
    const std::array cells{detail::cell_of(indices)...};
    return detail::StartedBy{
        [&](detail::Leaf* const* leaves) { detail::start_element(indexed(), cells.data(), leaves, live); }};
  }

  [[nodiscard]] std::shared_ptr<void> open_on_host(Access access) const {
    return strides_ ? detail::open_on_host(strided(), access) : detail::open_on_host(view_, access);
  }

  [[nodiscard]] std::int64_t row_bytes() const { return shape_[0] == 0 ? 0 : view_.bytes / shape_[0]; }

  // As in detail::Strided.
  detail::View view_;
  Shape shape_ = empty_shape();
  std::shared_ptr<const detail::Strides> strides_;
};

template <class R>
Array(const R&) -> Array<std::remove_const_t<typename decltype(std::span(std::declval<const R&>()))::element_type>>;

/// The two types are the same but for const.
template <class A, class B>
concept SameElement = std::same_as<std::remove_const_t<A>, std::remove_const_t<B>>;

/// Copies elements in row-major order between arrays of one size. They may overlap, as for memmove. It does not wait,
/// unless they are on different devices.
template <Storable From, int FromRank, std::same_as<std::remove_const_t<From>> To, int ToRank>
Event copy(const Array<From, FromRank>& from, const Array<To, ToRank>& to) {
  detail::check_same_size("copy", to.shape(), from.size());
  return from.is_dense() && to.is_dense() ? detail::copy(from.view(), to.view())
                                          : detail::copy(from.strided(), to.strided());
}

/// Copies host values into an array of the same size. They may be changed as soon as it returns.
template <Storable T, int Rank, HostRangeOf<T> R>
requires(!std::is_const_v<T>) void copy(const R& from, const Array<T, Rank>& to) {
  const std::span<const T> values(from);
  detail::check_same_size("copy", to.shape(), detail::to_index(values.size()));
  if (to.is_dense()) return detail::upload(values.data(), to.size_bytes(), to.view());
  gridloom::copy(Array<T, Rank>(to.device(), to.shape(), values), to);
}

/// Copies an array into host memory of the same size, and waits for it.
template <Storable T, int Rank, WritableHostRangeOf<std::remove_const_t<T>> R>
void copy(const Array<T, Rank>& from, R&& to) {
  const std::span<std::remove_const_t<T>> values(to);
  detail::check_same_size("copy", from.shape(), detail::to_index(values.size()));
  detail::download(detail::dense(from).view(), values.data(), from.size_bytes());
}

namespace detail {

/// The elements in row-major order, for a lambda to read. A view of several axes that is not dense is copied.
template <class T, int Rank>
Array<T> in_a_row(const Array<T, Rank>& array) {
  return Rank == 1 ? array.flatten() : dense(array).flatten();
}

/// Calls `write(array)`, which gives an Event, with a dense array in place of `out`, and leaves the results in `out`.
/// With Access::overwrite, that array starts with unspecified values.
template <class T, int Rank, std::invocable<const Array<T, Rank>&> Write>
Event write_densely(const Array<T, Rank>& out, Access access, const Write& write) {
  if (out.is_dense()) return write(out);
  const auto stand_in =
      access == Access::overwrite ? Array<T, Rank>::uninitialized(out.device(), out.shape()) : out.clone();
  write(stand_in);
  return gridloom::copy(stand_in, out);
}

}  // namespace detail

/// Contiguous host memory that outlives the expression naming it: a container by reference, or a span.
template <class R>
concept Borrowable = requires(R&& range) {
  std::span(std::forward<R>(range));
}
&&std::ranges::borrowed_range<R>;

/// The user's own memory as an Array, read-only if that memory is const. A CPU works on it in place.
///
/// The memory is up to date again when the last handle to the view ends, or after `view.host()`. Until then it must
/// stay where it is, and be touched only through the view. Memory inside a view that is still alive may be borrowed
/// again; a view that overlaps it only in part is refused, unless both are read-only.
template <Borrowable R>
[[nodiscard]] auto borrow(const Device& device, R&& values) {
  const std::span memory(values);
  using T = typename decltype(memory)::element_type;
  return Array<T>(detail::borrow_memory(device, memory.data(), detail::to_index(memory.size_bytes()),
                                        std::is_const_v<T> ? Access::read : Access::read_write),
                  Shape{memory.size()});
}
template <Borrowable R>
[[nodiscard]] auto borrow(R&& values) {
  return borrow(current_device(), values);
}

}  // namespace gridloom
