/// \file
/// Transposition, and products of dense matrices (docs/matrices.md). None waits.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>

#include <gridloom/array.hpp>

namespace gridloom {

struct GemvOptions {
  double alpha = 1;         ///< Rounded to the element type, as is `beta`.
  double beta = 0;          ///< With 0, the old values of `y` are not read.
  bool transposed = false;  ///< Multiplies by the matrix's transpose.
};

struct MatmulOptions {
  /// Lets half and bfloat16 use a device's tensor cores, whose sums have other bits. It changes nothing for other types
  /// and devices, or unless each input is dense along one axis, in rows that are aligned to 16 bytes.
  bool tensor_cores = false;
};

namespace detail {

/// A matrix without its type.
struct Matrix {
  const View& view;
  const Shape& shape;
};

Event transpose(const Strided& in, const Strided& out);
Event gemv(Scalar scalar, const Matrix& a, const View& x, const View& y, const GemvOptions& options);
/// Throws ArgumentError if they do not match.
Shape product_shape(const Shape& a, const Shape& b);
Event matmul(Scalar input, Scalar output, const Strided& a, const Strided& b, const Strided& c,
             const MatmulOptions& options);

constexpr bool is_matrix_rank(int rank) { return rank == 2 || rank == 3; }

}  // namespace detail

/// What matmul() multiplies: float, double, half or bfloat16.
template <class T>
concept MatrixElement = RealNumber<T> && std::floating_point<ComputeType<T>>;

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

/// Sets `c` to the product of `a` and `b`, any of which may be a view. An array of rank 3 is a batch of matrices, and a
/// single matrix beside it multiplies each of them. half and bfloat16 are summed in float, which `c` may then hold.
///
/// The order of operations is fixed, so the bits are the same on every device with denormals. Throws ArgumentError if
/// the shapes do not match, or `c` overlaps an input.
template <MatrixElement A, int RankA, SameElement<A> B, int RankB, class C, int RankC>
requires(detail::is_matrix_rank(RankA) && detail::is_matrix_rank(RankB) && RankC == (RankA > RankB ? RankA : RankB) &&
         (std::same_as<C, std::remove_const_t<A>> || std::same_as<C, ComputeType<A>>)) Event
    matmul(const Array<A, RankA>& a, const Array<B, RankB>& b, const Array<C, RankC>& c,
           const MatmulOptions& options = {}) {
  return detail::matmul(detail::scalar_of<A>(), detail::scalar_of<C>(), a.strided(), b.strided(), c.strided(), options);
}

/// The same, as a new array of the inputs' type on their device.
template <MatrixElement A, int RankA, SameElement<A> B, int RankB>
requires(detail::is_matrix_rank(RankA) && detail::is_matrix_rank(RankB))
    [[nodiscard]] auto matmul(const Array<A, RankA>& a, const Array<B, RankB>& b, const MatmulOptions& options = {}) {
  auto c = Array<std::remove_const_t<A>, std::max(RankA, RankB)>::uninitialized(
      a.device(), detail::product_shape(a.shape(), b.shape()));
  matmul(a, b, c, options);
  return c;
}

}  // namespace gridloom
