/// \file
/// One point of each job. They serve the lambdas, the OpenMP and CUDA loops, and in double the reference.
/// A lambda may pass constant(1.0f) as `one`, so that its compiler sees a reciprocal, as the others do.
#pragma once

#include <cmath>

// A formula is always inlined, so that it takes the arithmetic of the file that calls it.
#ifdef __CUDACC__
#define FORMULA __host__ __device__ __forceinline__
#define UNROLLED _Pragma("unroll")
#else
#define FORMULA [[gnu::always_inline]] inline
#define UNROLLED _Pragma("GCC unroll 32")
#endif

namespace bench {

/// Planes of n x n values, which a peer indexes as a lambda does an Array of rank 3.
template <class T>
class Cube {
 public:
  FORMULA Cube(T* values, int n) : values_(values), n_(n) {}
  FORMULA T& operator()(int z, int y, int x) const { return values_[(z * n_ + y) * n_ + x]; }

 private:
  T* values_;
  int n_;
};

/// The price of a one-year call, for a spot and a strike that are scaled from [0, 1).
template <class One = float>
FORMULA auto call_price(const auto& x, const auto& y, const One& one = 1) {
  using std::exp, std::fabs, std::log, std::copysign;
  // The normal distribution, by formula 26.2.17 of Abramowitz and Stegun.
  const auto below = [&](const auto& d) {
    const auto k = one / (1.0f + 0.2316419f * fabs(d));
    const auto tail = 0.39894228f * exp(-0.5f * d * d) * k *
                      (0.31938153f + k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
    return 0.5f + copysign(0.5f - tail, d);
  };
  const auto spot = 50.0f + 100.0f * x;
  const auto strike = 50.0f + 100.0f * y;
  const auto d = (log(spot / strike) + 0.065f) / 0.3f;
  return spot * below(d) - 0.98019867f * strike * below(d - 0.3f);
}

/// The factor by which the offset to a body gives its pull.
template <class One = float>
FORMULA auto pull(const auto& dx, const auto& dy, const auto& dz, const auto& mass, const One& one = 1) {
  using std::sqrt;
  const auto inverse = one / sqrt(dx * dx + dy * dy + dz * dz + 0.01f);
  return mass * inverse * inverse * inverse;
}

}  // namespace bench
