/// \file
/// Transposition, and the product of a matrix and a vector. Neither waits.
#pragma once

#include <concepts>
#include <cstdint>

#include <gridloom/array.hpp>

namespace gridloom {

struct GemvOptions {
  double alpha = 1;         ///< Rounded to the element type, as is `beta`.
  double beta = 0;          ///< With 0, the old values of `y` are not read.
  bool transposed = false;  ///< Multiplies by the matrix's transpose.
};

namespace detail {

/// A matrix without its type.
struct Matrix {
  const View& view;
  const Shape& shape;
};

Event transpose(const Strided& in, const Strided& out);
Event gemv(Scalar scalar, const Matrix& a, const View& x, const View& y, const GemvOptions& options);

}  // namespace detail

/// Sets out(c, r) to in(r, c). Throws ArgumentError if the shapes do not match, or the arrays overlap.
template <Storable T>
Event transpose(const Array<T, 2>& in, const Array<std::remove_const_t<T>, 2>& out) {
  return detail::transpose(in.strided(), out.strided());
}

/// The same, into a new array on the same device.
template <Storable T>
[[nodiscard]] Array<std::remove_const_t<T>, 2> transpose(const Array<T, 2>& in) {
  auto out = Array<std::remove_const_t<T>, 2>::uninitialized(in.device(), Shape{in.extent(1), in.extent(0)});
  transpose(in, out);
  return out;
}

/// y = alpha * a * x + beta * y. Each element of a * x has the bits of dot(a.row(r), x), on every device.
/// Throws ArgumentError if the sizes do not match, or `y` overlaps an input.
template <std::floating_point T, SameElement<T> A, SameElement<T> X>
requires(!std::is_const_v<T>) Event
    gemv(const Array<A, 2>& a, const Array<X>& x, const Array<T>& y, const GemvOptions& options = {}) {
  return detail::write_densely(y, Access::read_write, [&](const Array<T>& out) {
    return detail::gemv(detail::scalar_of<T>(), {detail::dense(a).view(), a.shape()}, detail::dense(x).view(),
                        out.view(), options);
  });
}

/// a * x, as a new array on the same device.
template <std::floating_point T, SameElement<T> X>
[[nodiscard]] Array<std::remove_const_t<T>> gemv(const Array<T, 2>& a, const Array<X>& x) {
  auto y = Array<std::remove_const_t<T>>::uninitialized(a.device(), a.extent(0));
  gemv(a, x, y);
  return y;
}

}  // namespace gridloom
