/// \file
/// The cells of grid.hpp with CUB. Scratch and outputs are allocated beforehand, and sorts work out of place.
#include <cub/cub.cuh>

#include "grid.hpp"
#include "peers/cuda_memory.hpp"

namespace bench::cuda {
namespace {

using grid::Algorithm;

template <class T>
__global__ void generate(T* out, int count, int run, std::uint64_t mask) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < count) out[i] = static_cast<T>(run == 0 ? i : scrambled(i / run + 1) & mask);
}

/// With a `run` of 0, the elements count up.
template <class T>
Buffer<T> elements(int count, int run, std::uint64_t mask) {
  const Buffer<T> x(static_cast<std::size_t>(count));
  generate<<<(count + 255) / 256, 256>>>(x.data(), count, run, mask);
  return x;
}

template <class T>
__global__ void add_terms(const T* values, int count, unsigned long long* digest) {
  std::uint64_t mine = 0;
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
    mine += grid::digest_term(i, values[i]);
  atomicAdd(digest, mine);
}

template <class T>
std::uint64_t digest_of(const Buffer<T>& values, int count) {
  const Buffer<unsigned long long> digest(1);
  digest.clear();
  add_terms<<<1024, 256>>>(values.data(), count, digest.data());
  return digest()[0];
}

struct IsOdd {
  template <class T>
  __device__ bool operator()(T value) const {
    return value % 2 != 0;
  }
};

struct Add {
  template <class T>
  __device__ T operator()(T a, T b) const {
    return static_cast<T>(a + b);
  }
};

// In the calls below, `room` and `bytes` are CUB's scratch.
template <class T>
Prepared with_cub(const grid::Cell& cell) {
  const int n = static_cast<int>(cell.count);
  const Buffer<T> x = elements<T>(n, static_cast<int>(cell.run()), cell.mask());
  const auto call = [](auto algorithm) { return with_scratch(algorithm); };
  if (cell.algorithm == Algorithm::sum) {
    auto* total = reinterpret_cast<std::uint64_t*>(pinned_result());
    return {
        call([=](void* room, std::size_t& bytes) { return cub::DeviceReduce::Sum(room, bytes, x.data(), total, n); }),
        [=] { return grid::in_pieces(grid::digest_term(0, *total)); }};
  }
  if (cell.algorithm == Algorithm::histogram) {
    const Buffer<int> counts(grid::bins);
    using Level = std::conditional_t<sizeof(T) == 1, int, T>;
    return {call([=, high = static_cast<Level>(cell.mask() + 1)](void* room, std::size_t& bytes) {
              return cub::DeviceHistogram::HistogramEven(room, bytes, x.data(), counts.data(), grid::bins + 1, Level{0},
                                                         high, n);
            }),
            [=] { return grid::in_pieces(digest_of(counts, grid::bins)); }};
  }
  const Buffer<T> out(static_cast<std::size_t>(n));
  const Buffer<int> kept{std::span(&n, 1)};
  const auto result = [=] { return grid::in_pieces(digest_of(out, kept()[0])); };
  switch (cell.algorithm) {
    case Algorithm::scan:
      return {call([=](void* room, std::size_t& bytes) {
                return cub::DeviceScan::InclusiveScan(room, bytes, x.data(), out.data(), Add(), n);
              }),
              result};
    case Algorithm::select:
      return {call([=](void* room, std::size_t& bytes) {
                return cub::DeviceSelect::If(room, bytes, x.data(), out.data(), kept.data(), n, IsOdd());
              }),
              result};
    case Algorithm::unique:
      return {call([=](void* room, std::size_t& bytes) {
                return cub::DeviceSelect::Unique(room, bytes, x.data(), out.data(), kept.data(), n);
              }),
              result};
    case Algorithm::reduce_by_key: {
      const Buffer<T> sums(static_cast<std::size_t>(n));
      return {call([=, values = elements<T>(n, 1, ~0ULL)](void* room, std::size_t& bytes) {
                return cub::DeviceReduce::ReduceByKey(room, bytes, x.data(), out.data(), values.data(), sums.data(),
                                                      kept.data(), Add(), n);
              }),
              [=] { return grid::in_pieces(digest_of(out, kept()[0]) + digest_of(sums, kept()[0])); }};
    }
    case Algorithm::sort:
      return {call([=](void* room, std::size_t& bytes) {
                return cub::DeviceRadixSort::SortKeys(room, bytes, x.data(), out.data(), n);
              }),
              result};
    default: {
      const Buffer<std::uint32_t> moved(static_cast<std::size_t>(n));
      return {call([=, places = elements<std::uint32_t>(n, 0, 0)](void* room, std::size_t& bytes) {
                return cub::DeviceRadixSort::SortPairs(room, bytes, x.data(), out.data(), places.data(), moved.data(),
                                                       n);
              }),
              [=] { return grid::in_pieces(digest_of(out, n) + digest_of(moved, n)); }};
    }
  }
}

}  // namespace

Prepared cell(const grid::Cell& cell) {
  return grid::with_type(cell, [&]<class T>(T) { return with_cub<T>(cell); });
}

}  // namespace bench::cuda
