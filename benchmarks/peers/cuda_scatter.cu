#include "peers/cuda_launch.hpp"
#include "peers/tally_peers.hpp"

namespace bench::cuda::ARITHMETIC {

template <class T>
__global__ void scatter_kernel(const int* __restrict__ places, const T* __restrict__ terms, T* totals, int count) {
  if (const int k = thread_x(); k < count) atomicAdd(totals + places[k], terms[k]);
}

template <class T>
Prepared scatter(const std::vector<int>& places, int cells) {
  const Buffer<int> at{std::span(places)};
  const Buffer<T> terms = input<T>(0, at.size());
  const Buffer<T> totals(static_cast<std::size_t>(cells));
  return best_block(dim3(at.size()), {dim3(256), dim3(1024)}, totals, [=](dim3 grid, dim3 block) {
    scatter_kernel<<<grid, block>>>(at.data(), terms.data(), totals.data(), at.size());
  });
}

__global__ void count_keys_kernel(const int* __restrict__ places, int* counts, int count) {
  if (const int k = thread_x(); k < count) atomicAdd(counts + places[k], 1);
}

Prepared count_keys(const std::vector<int>& places, int cells) {
  const Buffer<int> at{std::span(places)};
  const Buffer<int> counts(static_cast<std::size_t>(cells));
  return best_block(dim3(at.size()), {dim3(256), dim3(1024)}, counts, [=](dim3 grid, dim3 block) {
    count_keys_kernel<<<grid, block>>>(at.data(), counts.data(), at.size());
  });
}

template Prepared scatter<float>(const std::vector<int>& places, int cells);
template Prepared scatter<double>(const std::vector<int>& places, int cells);

}  // namespace bench::cuda::ARITHMETIC
