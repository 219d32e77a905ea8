/// \file
/// One pass of a Fourier transform over memory, as a lambda with group loops.
#pragma once

#include <complex>
#include <concepts>

#include "algorithm/fft_twiddles.hpp"
#include "plan/fft_plan.hpp"

namespace gridloom::detail {

/// What a pass does as it loads and stores. The inverse is the forward transform between two conjugations, so both have
/// the same kernels.
template <std::floating_point T>
struct FftEnds {
  T imag_in = 1;
  T real_out = 1;
  T imag_out = 1;
  /// Unless this is empty, the input's lines are only as long as it. They are multiplied by it, and padded with zeros.
  Array<std::complex<T>> weights_in{};
  /// Unless this is empty, the results are cut to its length, and multiplied by its conjugate before the factors.
  Array<std::complex<T>> weights_out{};
};

template <std::floating_point T>
struct FftPassCall {
  const char* what;
  const FftPass& pass;
  std::int64_t inner;
  const Twiddles<T>& twiddles;
  Array<std::complex<T>> from;
  Array<std::complex<T>> to;  ///< For a transform's last pass, it may be `from`.
  FftEnds<T> ends;
};

template <std::floating_point T>
Event run_fft_pass(const FftPassCall<T>& call);

}  // namespace gridloom::detail
