/// \file
/// cuFFT's transforms.
#define ARITHMETIC fft_arithmetic
#include <cufft.h>

#include "peers/cuda_launch.hpp"
#include "peers/cuda_libraries.hpp"
#include "peers/fft_peers.hpp"

namespace bench::cuda {

using namespace fft_arithmetic;

template <class T>
Prepared fft(FftSize size) {
  constexpr bool is_float = std::same_as<T, float>;
  using Complex = std::conditional_t<is_float, cufftComplex, cufftDoubleComplex>;
  const auto x = input<T>(0, 2 * size.outer * size.length * size.inner);
  const Buffer<T> y(x.size());
  const int distance = size.inner == 1 ? size.length : 1;
  cufftHandle plan = 0;
  require(cufftPlanMany(&plan, 1, &size.length, &size.length, size.inner, distance, &size.length, size.inner, distance,
                        is_float ? CUFFT_C2C : CUFFT_Z2Z, size.outer * size.inner) == CUFFT_SUCCESS,
          "cuFFT");
  const std::shared_ptr<void> owner(nullptr, [plan](void*) { cufftDestroy(plan); });
  return {[plan, owner, x, y] {
            auto* const in = reinterpret_cast<Complex*>(x.data());
            auto* const out = reinterpret_cast<Complex*>(y.data());
            if constexpr (std::same_as<T, float>) {
              require(cufftExecC2C(plan, in, out, CUFFT_FORWARD) == CUFFT_SUCCESS, "cuFFT");
            } else {
              require(cufftExecZ2Z(plan, in, out, CUFFT_FORWARD) == CUFFT_SUCCESS, "cuFFT");
            }
            finish();
          },
          [y] { return samples_of(y); }};
}
template Prepared fft<float>(FftSize size);
template Prepared fft<double>(FftSize size);

}  // namespace bench::cuda
