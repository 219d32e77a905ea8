/// \file
/// Inputs, sampled results and block shapes for the loops of cuda_loops.cu. Each build of that file has its own copy.
#pragma once

#include "peers/cuda_memory.hpp"
#include "peers/peers.hpp"
#include "sampled.hpp"

namespace bench::cuda::ARITHMETIC {

__device__ inline int thread_x() { return static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); }
__device__ inline int thread_y() { return static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y); }
__device__ inline int thread_z() { return static_cast<int>(blockIdx.z * blockDim.z + threadIdx.z); }

/// Fewer than usual, since a loop may take tens of milliseconds.
inline constexpr int tuning_rounds = 3;

/// Waits for the last launch, and throws if it failed.
inline void finish() {
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
}

/// The first `count` values of an input of sampled.hpp.
template <class T>
Buffer<T> input(int sequence, int count) {
  const Buffer<T> values(static_cast<std::size_t>(count));
  fill_with_input<T>(
      sequence, count,
      [&](const std::vector<T>& start) {
        check(cudaMemcpy(values.data(), start.data(), start.size() * sizeof(T), cudaMemcpyHostToDevice));
      },
      [&](std::int64_t to, std::int64_t length) {
        check(cudaMemcpy(values.data() + to, values.data(), length * sizeof(T), cudaMemcpyDeviceToDevice));
      });
  return values;
}

template <class T>
__global__ void gather(const T* values, const int* places, float* out, int count) {
  const int i = thread_x();
  if (i < count) out[i] = static_cast<float>(values[places[i]]);
}

/// The values at the sampled places.
template <class T>
std::vector<float> samples_of(const Buffer<T>& values) {
  const std::vector<int> on_host = sampled_places(values.size());
  const Buffer<int> places{std::span(on_host)};
  const Buffer<float> samples(on_host.size());
  gather<<<(places.size() + 255) / 256, 256>>>(values.data(), places.data(), samples.data(), places.size());
  finish();
  return samples();
}

inline std::vector<dim3> line_blocks() { return {dim3(64), dim3(128), dim3(256), dim3(512), dim3(1024)}; }
inline std::vector<dim3> plane_blocks() { return {dim3(256, 1), dim3(128, 4), dim3(64, 4), dim3(32, 8), dim3(32, 32)}; }
inline std::vector<dim3> cube_blocks() {
  return {dim3(128, 1, 1), dim3(256, 1, 1), dim3(64, 4, 1), dim3(128, 2, 2), dim3(32, 4, 2)};
}

/// The fastest of `launch(grid, block)` over the blocks, with a thread for each point. It has no result yet.
template <class Launch>
Prepared best_block(dim3 points, const std::vector<dim3>& blocks, const Launch& launch) {
  std::vector<Prepared> variants;
  for (const dim3 block : blocks) {
    const dim3 grid((points.x + block.x - 1) / block.x, (points.y + block.y - 1) / block.y,
                    (points.z + block.z - 1) / block.z);
    const auto run = [=] {
      launch(grid, block);
      finish();
    };
    variants.push_back(
        {run, {}, {}, std::to_string(block.x) + " x " + std::to_string(block.y) + " x " + std::to_string(block.z)});
  }
  return fastest(variants, tuning_rounds);
}

/// The same for a launch that writes `out`, whose samples are the result.
template <class T, class Launch>
Prepared best_block(dim3 points, const std::vector<dim3>& blocks, const Buffer<T>& out, const Launch& launch) {
  Prepared best = best_block(points, blocks, launch);
  best.result = [out] { return samples_of(out); };
  out.clear();
  return best;
}

}  // namespace bench::cuda::ARITHMETIC
