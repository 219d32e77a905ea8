/// \file
/// Between Array and C++23's std::mdspan. borrow() also takes its look-alikes, such as CUDA's and Kokkos's.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <version>

#if __cpp_lib_mdspan >= 202207L
#include <mdspan>
#endif

#include <gridloom/array.hpp>
#include <gridloom/error.hpp>

namespace gridloom {

/// An mdspan of plain host memory, of rank 1 to 6, whose layout has strides.
template <class M>
concept StridedSpan = requires(const M& span) {
  { span.data_handle() } -> std::convertible_to<typename M::element_type*>;
  span.mapping().required_span_size();
  span.extent(0);
  span.stride(0);
  requires std::same_as<typename M::reference, typename M::element_type&>;
  requires M::rank()
  >= 1 && M::rank() <= max_rank&& M::is_always_strided();
};

/// The elements of an mdspan as a view. All the memory from the first to the last is borrowed, as for a container.
/// Throws ArgumentError if several indices name one element.
template <StridedSpan M>
[[nodiscard]] auto borrow(const Device& device, const M& span) {
  using T = typename M::element_type;
  if (!span.is_unique()) throw ArgumentError("borrow: several indices of the mdspan name the same element");
  Shape shape;
  std::array<std::int64_t, max_rank> strides{};
  for (std::size_t axis = 0; axis < M::rank(); ++axis) {
    shape.push_back(detail::to_index(span.extent(axis)));
    strides[axis] = detail::to_index(span.stride(axis));
  }
  const Array<T> memory =
      borrow(device, std::span<T>(span.data_handle(), static_cast<std::size_t>(span.mapping().required_span_size())));
  return Array<T, static_cast<int>(M::rank())>(detail::with_strides(memory.view(), 0, shape, strides, sizeof(T)));
}
template <StridedSpan M>
[[nodiscard]] auto borrow(const M& span) {
  return borrow(current_device(), span);
}

#if __cpp_lib_mdspan >= 202207L

/// A row-major std::mdspan of a HostSpan, which it keeps open. Keep it in a variable while you use a plain mdspan of
/// it.
template <Storable T, int Rank>
class HostMdspan : public std::mdspan<T, std::dextents<std::int64_t, Rank>> {
 public:
  /// As `array.host()`. For reading alone, pass an `Array<const T, Rank>`.
  explicit HostMdspan(const Array<T, Rank>& array)
      : HostMdspan(array.host(), array.shape(), std::make_integer_sequence<int, Rank>()) {}

 private:
  template <int... Axes>
  HostMdspan(HostSpan<T> elements, const Shape& shape, std::integer_sequence<int, Axes...> /*axes*/)
      : std::mdspan<T, std::dextents<std::int64_t, Rank>>(elements.data(), shape[Axes]...),
        elements_(std::move(elements)) {}

  HostSpan<T> elements_;
};

#endif

}  // namespace gridloom
