#include <omp.h>

#include "peers/host_buffer.hpp"
#include "peers/tally_peers.hpp"

namespace bench::openmp {

namespace {

/// Each thread has a copy of the totals, and then adds up its share of all copies.
template <class T>
Prepared add_to_copies(const std::vector<int>& places, int cells, const auto& term) {
  const std::int64_t pitch = cells + 64;
  const HostArray<T> totals(static_cast<std::size_t>(cells));
  const HostArray<T> copies(static_cast<std::size_t>(pitch * omp_get_max_threads()));
  return {[=, at = HostArray<int>(places)] {
#pragma omp parallel
            {
              T* own = copies.data() + pitch * omp_get_thread_num();
              std::fill_n(own, cells, T{0});
#pragma omp for
              for (std::int64_t k = 0; k < at.size(); ++k) own[at.data()[k]] += term(k);
              for (int thread = 0; thread < omp_get_num_threads(); ++thread) {
#pragma omp for schedule(static) nowait
                for (int k = 0; k < cells; ++k) totals.data()[k] += copies.data()[pitch * thread + k];
              }
            }
          },
          host_samples(totals)};
}

}  // namespace

template <class T>
Prepared scatter(const std::vector<int>& places, int cells) {
  return add_to_copies<T>(places, cells,
                          [terms = host_input<T>(0, std::ssize(places))](std::int64_t k) { return terms.data()[k]; });
}

Prepared count_keys(const std::vector<int>& places, int cells) {
  return add_to_copies<int>(places, cells, [](std::int64_t /*k*/) { return 1; });
}

template Prepared scatter<float>(const std::vector<int>& places, int cells);
template Prepared scatter<double>(const std::vector<int>& places, int cells);

}  // namespace bench::openmp
