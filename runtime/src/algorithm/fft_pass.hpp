/// \file
/// One pass of a Fourier transform over memory, as a lambda with group loops.
#pragma once

#include <complex>
#include <concepts>

#include "algorithm/fft_twiddles.hpp"
#include "plan/fft_plan.hpp"

namespace gridloom::detail {

/// What a pass multiplies by as it loads and stores. The inverse is the forward transform between two conjugations, so
/// both have the same kernels.
template <std::floating_point T>
struct FftFactors {
  T imag_in = 1;
  T real_out = 1;
  T imag_out = 1;
};

template <std::floating_point T>
struct FftPassCall {
  const char* what;
  const FftPass& pass;
  std::int64_t inner;
  const Twiddles<T>& twiddles;
  Array<std::complex<T>> from;
  Array<std::complex<T>> to;  ///< For a transform's last pass, it may be `from`.
  FftFactors<T> factors;
};

template <std::floating_point T>
Event run_fft_pass(const FftPassCall<T>& call);

}  // namespace gridloom::detail
