#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <gridloom/detail/type.hpp>
#include <gridloom/detail/view.hpp>
#include <gridloom/host_span.hpp>
#include <gridloom/operators.hpp>

namespace gridloom {

/// A shared handle to row-major elements in a device's memory.
///
/// Copying the handle copies no elements, and its const is shallow, as std::span's is; `Array<const T>` is read-only.
/// The last handle may be dropped while a kernel still uses the memory. Constructors without a device use
/// current_device(), and throw OutOfMemory or, for a bad shape, ArgumentError.
template <Storable T, int Rank = 1>
requires(Rank >= 1 && Rank <= 3) class Array {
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
  requires std::is_const_v<T> Array(const Array<U, Rank>& other) : Array(other.view(), other.shape()) {}

  Array(detail::View view, const Shape& shape) : view_(std::move(view)), shape_(shape) {}

  Array(const Array&) = default;
  /// Leaves `other` empty.
  Array(Array&& other) noexcept
      : view_(std::exchange(other.view_, {})), shape_(std::exchange(other.shape_, empty_shape())) {}
  /// Points this handle at other elements. To assign elements, call copy().
  Array& operator=(Array other) & noexcept {
    std::swap(view_, other.view_);
    std::swap(shape_, other.shape_);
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
  [[nodiscard]] std::int64_t size() const { return view_.bytes / element_size; }
  [[nodiscard]] std::int64_t size_bytes() const { return view_.bytes; }
  [[nodiscard]] bool empty() const { return view_.bytes == 0; }
  [[nodiscard]] Device device() const { return detail::device_of(view_); }
  [[nodiscard]] const detail::View& view() const { return view_; }

  /// A view of [begin, end) along the first axis, at any offset. Throws ArgumentError outside the array.
  template <HostInteger B, HostInteger E>
  [[nodiscard]] Array slice(B begin, E end) const {
    const std::int64_t first = detail::to_index(begin);
    detail::check_slice(first, detail::to_index(end), shape_[0]);
    Shape shape = shape_;
    shape[0] = detail::to_index(end) - first;
    return Array(view_.part(first * row_bytes(), shape[0] * row_bytes()), shape);
  }

  /// A view of one index of the first axis: a matrix's row, or a volume's plane.
  template <HostInteger I>
  requires(Rank > 1) [[nodiscard]] auto row(I index) const {
    return Array<T, Rank - 1>(view_.part(detail::checked_index(index, shape_[0]) * row_bytes(), row_bytes()),
                              Rank == 2 ? Shape{shape_[1]} : Shape{shape_[1], shape_[2]});
  }

  /// A view of the same elements with other extents: `reshape(rows, cols)`, or `reshape<2>(shape)`.
  template <HostInteger... I>
  [[nodiscard]] auto reshape(I... extents) const {
    return reshape<sizeof...(I)>(Shape{extents...});
  }
  template <int NewRank>
  [[nodiscard]] Array<T, NewRank> reshape(const Shape& shape) const {
    detail::checked_bytes(shape, NewRank, element_size);
    detail::check_same_size("reshape", shape, size());
    return Array<T, NewRank>(view_, shape);
  }
  [[nodiscard]] Array<T> flatten() const { return Array<T>(view_, Shape{size()}); }

  /// New memory with the same elements, on this device or another.
  [[nodiscard]] Array<value_type, Rank> clone() const { return clone(device()); }
  [[nodiscard]] Array<value_type, Rank> clone(const Device& device) const {
    auto result = Array<value_type, Rank>::uninitialized(device, shape_);
    detail::copy(view_, result.view());
    return result;
  }

  /// Sets every element, without waiting.
  Event fill(const value_type& value) const requires(!std::is_const_v<T>) {
    return detail::fill(view_, &value, element_size);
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
      std::int64_t flat = 0;
      int axis = 0;
      ((flat = flat * shape_[axis] + detail::checked_index(host_value(indices), shape_[axis]), ++axis), ...);
      return {view_, flat};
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

  [[nodiscard]] detail::Indexed indexed() const { return {view_, shape_, detail::layout_of<T>, std::is_const_v<T>}; }

  /// All elements as host memory, for one synchronization. See HostSpan.
  [[nodiscard]] HostSpan<T> host() const {
    return {detail::open_on_host(view_, std::is_const_v<T> ? Access::read : Access::read_write), size()};
  }
  /// As host(), but it does not wait for readers, and nothing is sent back to a GPU afterwards.
  [[nodiscard]] HostSpan<const T> host_read() const { return {detail::open_on_host(view_, Access::read), size()}; }
  /// As host(), but nothing is fetched from a GPU: elements that are not written become unspecified.
  [[nodiscard]] HostSpan<T> host_overwrite() const requires(!std::is_const_v<T>) {
    return {detail::open_on_host(view_, Access::overwrite), size()};
  }

  /// The elements in row-major order. It waits for whatever writes them.
  [[nodiscard]] std::vector<value_type> to_vector() const {
    if constexpr (std::same_as<value_type, bool>) {
      const auto values = host_read();
      std::vector<bool> flags(values.begin(), values.end());
      return flags;
    } else {
      std::vector<value_type> values(static_cast<std::size_t>(size()));
      detail::download(view_, values.data(), view_.bytes);
      return values;
    }
  }

 private:
  static constexpr std::int64_t element_size = sizeof(T);

  static constexpr Shape empty_shape() { return Rank == 1 ? Shape{0} : Rank == 2 ? Shape{0, 0} : Shape{0, 0, 0}; }
  static std::int64_t bytes_of(const Shape& shape) { return detail::checked_bytes(shape, Rank, element_size); }

  template <class Proxy, class... I>
  Proxy open(bool live, const I&... indices) const {
    const std::array cells{detail::cell_of(indices)...};
    return detail::StartedBy{
        [&](detail::Leaf* const* leaves) { detail::start_element(indexed(), cells.data(), leaves, live); }};
  }

  [[nodiscard]] std::int64_t row_bytes() const { return shape_[0] == 0 ? 0 : view_.bytes / shape_[0]; }

  detail::View view_;
  Shape shape_ = empty_shape();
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
  return detail::copy(from.view(), to.view());
}

/// Copies host values into an array of the same size. They may be changed as soon as it returns.
template <Storable T, int Rank, HostRangeOf<T> R>
requires(!std::is_const_v<T>) void copy(const R& from, const Array<T, Rank>& to) {
  const std::span<const T> values(from);
  detail::check_same_size("copy", to.shape(), detail::to_index(values.size()));
  detail::upload(values.data(), to.size_bytes(), to.view());
}

/// Copies an array into host memory of the same size, and waits for it.
template <Storable T, int Rank, WritableHostRangeOf<std::remove_const_t<T>> R>
void copy(const Array<T, Rank>& from, R&& to) {
  const std::span<std::remove_const_t<T>> values(to);
  detail::check_same_size("copy", from.shape(), detail::to_index(values.size()));
  detail::download(from.view(), values.data(), from.size_bytes());
}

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
