/// \file
/// The peer of fft_suite.cpp. It reads input 0 of sampled.hpp as real and imaginary parts in turn, and gives the parts
/// of its result at their sampled places.
#pragma once

#include "peers/peers.hpp"

namespace bench {

/// Transforms along the middle axis of [outer][length][inner].
struct FftSize {
  int outer, length, inner;
};

namespace cuda {
/// cuFFT, out of place, for float and double. One of `outer` and `inner` must be 1.
template <class T>
Prepared fft(FftSize size);
}  // namespace cuda

}  // namespace bench

#define CUFFT(...) \
  PEER_(HAVE_CUFFT, bench::cuda::same_device(gridloom::default_device().name()), bench::cuda::__VA_ARGS__)
