/// \file
/// Built with -O3 -march=native -ffast-math.
#include "peers/host_buffer.hpp"
#include "peers/openmp_loops.hpp"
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

LoopPeers fast_loops() { return loops; }

}  // namespace bench::openmp
