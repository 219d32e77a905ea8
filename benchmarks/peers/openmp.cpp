/// \file
/// Built with -O3 -march=native -ffast-math.
#include "peers/host_buffer.hpp"
#include "peers/peers.hpp"

namespace bench::openmp {

Prepared sum(Floats x) {
  return scalar_job([xs = HostBuffer(x)] {
    const float* values = xs.data();
    float total = 0;
#pragma omp parallel for reduction(+ : total)
    for (std::int64_t i = 0; i < xs.size(); ++i) total += values[i];
    return total;
  });
}

Prepared dot(Floats x, Floats y) {
  return scalar_job([xs = HostBuffer(x), ys = HostBuffer(y)] {
    const float* a = xs.data();
    const float* b = ys.data();
    float total = 0;
#pragma omp parallel for reduction(+ : total)
    for (std::int64_t i = 0; i < xs.size(); ++i) total += a[i] * b[i];
    return total;
  });
}

Prepared saxpy(float a, Floats x, Floats y) {
  const HostBuffer ys(y);
  return {[a, xs = HostBuffer(x), ys] {
            const float* in = xs.data();
            float* out = ys.data();
#pragma omp parallel for simd
            for (std::int64_t i = 0; i < xs.size(); ++i) out[i] += a * in[i];
          },
          ys};
}

}  // namespace bench::openmp
