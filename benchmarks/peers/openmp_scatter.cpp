#include <omp.h>

#include "peers/host_buffer.hpp"
#include "peers/tally_peers.hpp"

namespace bench::openmp {

/// Each thread has a copy of the totals, and then adds up its share of all copies.
template <class T>
Prepared scatter(const std::vector<int>& places, int cells) {
  const std::int64_t pitch = cells + 64;
  const HostArray<T> totals(static_cast<std::size_t>(cells));
  const HostArray<T> copies(static_cast<std::size_t>(pitch * omp_get_max_threads()));
  return {[=, at = HostArray<int>(places), terms = host_input<T>(0, std::ssize(places))] {
#pragma omp parallel
            {
              T* own = copies.data() + pitch * omp_get_thread_num();
              std::fill_n(own, cells, T{0});
#pragma omp for
              for (std::int64_t k = 0; k < at.size(); ++k) own[at.data()[k]] += terms.data()[k];
              for (int thread = 0; thread < omp_get_num_threads(); ++thread) {
#pragma omp for schedule(static) nowait
                for (int k = 0; k < cells; ++k) totals.data()[k] += copies.data()[pitch * thread + k];
              }
            }
          },
          host_samples(totals)};
}

template Prepared scatter<float>(const std::vector<int>& places, int cells);
template Prepared scatter<double>(const std::vector<int>& places, int cells);

}  // namespace bench::openmp
