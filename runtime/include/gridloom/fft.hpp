/// \file
/// Discrete Fourier transforms along an axis (docs/fourier.md).
#pragma once

#include <complex>
#include <concepts>
#include <cstdint>

#include <gridloom/array.hpp>
#include <gridloom/reduction_forms.hpp>

namespace gridloom {

/// What a Fourier transform takes. It may be const.
template <class Z>
concept FftElement = SameElement<Z, std::complex<float>> || SameElement<Z, std::complex<double>>;

namespace detail {

enum class FftDirection : std::uint8_t { forward, inverse };

/// For arrays of `std::complex<T>`.
template <std::floating_point T>
Event fourier_transform(const Strided& in, const Strided& out, Axis axis, FftDirection direction);

}  // namespace detail

/// Sets each line of `out` along the axis to the transform of that line of `x`, without waiting:
/// `out[k]` is the sum of `x[j] * exp(-2 pi i j k / n)`, for any length n.
///
/// Either may be a view, and they may overlap or be the same. The order of operations depends only on n, so the bits
/// are the same on every device with denormals. Throws ArgumentError if the shapes or the devices differ, or there is
/// no such axis.
template <FftElement Z, int Rank>
Event fft(const Array<Z, Rank>& x, const Array<std::remove_const_t<Z>, Rank>& out, Axis axis = Axis{-1}) {
  return detail::fourier_transform<typename Z::value_type>(x.strided(), out.strided(), axis,
                                                           detail::FftDirection::forward);
}

/// The inverse of fft(), under the same rules: `out[j]` is the sum of `x[k] * exp(2 pi i j k / n)`, over n.
template <FftElement Z, int Rank>
Event ifft(const Array<Z, Rank>& x, const Array<std::remove_const_t<Z>, Rank>& out, Axis axis = Axis{-1}) {
  return detail::fourier_transform<typename Z::value_type>(x.strided(), out.strided(), axis,
                                                           detail::FftDirection::inverse);
}

/// The transform, as a new array on the same device.
template <FftElement Z, int Rank>
[[nodiscard]] Array<std::remove_const_t<Z>, Rank> fft(const Array<Z, Rank>& x, Axis axis = Axis{-1}) {
  auto out = Array<std::remove_const_t<Z>, Rank>::uninitialized(x.device(), x.shape());
  fft(x, out, axis);
  return out;
}

/// The inverse transform, as a new array on the same device.
template <FftElement Z, int Rank>
[[nodiscard]] Array<std::remove_const_t<Z>, Rank> ifft(const Array<Z, Rank>& x, Axis axis = Axis{-1}) {
  auto out = Array<std::remove_const_t<Z>, Rank>::uninitialized(x.device(), x.shape());
  ifft(x, out, axis);
  return out;
}

}  // namespace gridloom
