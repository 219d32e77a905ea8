/// \file
/// A view as a pointer and strides, for .cl kernels (`<gridloom/mapping.cl>`) and for other libraries.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include <gridloom/array.hpp>

namespace gridloom {

/// A kernel's `loom_mapping`. Element (i, j, ...) is `origin + i * stride[0] + j * stride[1] + ...` of enclosing().
struct ViewMapping {
  std::int64_t origin = 0;
  std::array<std::int64_t, max_rank> extent{};  ///< 1 beyond the rank.
  std::array<std::int64_t, max_rank> stride{};
};

/// The dense array from a view's lowest element to its highest, with all that lies between them.
template <Storable T, int Rank>
[[nodiscard]] Array<T> enclosing(const Array<T, Rank>& view) {
  return {view.spanned(), Shape{view.spanned().bytes / std::int64_t{sizeof(T)}}};
}

/// Where a view's elements lie in its enclosing() array.
template <Storable T, int Rank>
[[nodiscard]] ViewMapping mapping_of(const Array<T, Rank>& view) {
  const detail::Strides strides = detail::strides_of(view.strided());
  ViewMapping result{.origin = strides.origin, .stride = strides.of};
  for (int axis = 0; axis < max_rank; ++axis)
    result.extent[static_cast<std::size_t>(axis)] = axis < Rank ? view.shape()[axis] : 1;
  return result;
}

}  // namespace gridloom
