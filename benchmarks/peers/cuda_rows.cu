/// \file
/// Fused kernels for the jobs of group_suite.cpp, each in the fastest of several shapes.
#include <array>

#include "formulas.hpp"
#include "peers/cuda_launch.hpp"
#include "peers/matrix_peers.hpp"

namespace bench::cuda::ARITHMETIC {
namespace {

/// Over the `Lanes` threads of a row, which are part of a warp or a whole block.
template <int Lanes, class Join>
__device__ float across_row(float value, Join join) {
  for (int gap = (Lanes < 32 ? Lanes : 32) / 2; gap > 0; gap /= 2)
    value = join(value, __shfl_xor_sync(~0U, value, gap));
  if constexpr (Lanes > 32) {
    __shared__ float warps[Lanes / 32];
    __syncthreads();
    if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = value;
    __syncthreads();
    value = across_row<Lanes / 32>(warps[threadIdx.x % (Lanes / 32)], join);
  }
  return value;
}

/// A thread keeps `Held` groups of four in registers, or with 0 reads the row again at each stage.
template <RowJob Job, int Lanes, int Held>
__global__ void __launch_bounds__(Lanes < 128 ? 128 : Lanes)
    row_kernel(const float4* __restrict__ x, const float4* __restrict__ gain, float4* __restrict__ y, int quads) {
  const int lane = thread_x() % Lanes;
  const int first = thread_x() / Lanes * quads + lane;
  const int turns = Held != 0 ? Held : quads / Lanes;
  float4 held[Held != 0 ? Held : 1];
  // Replaces each number by `step(number, its gain)`.
  const auto stage = [&](bool is_first, bool is_last, auto step) {
#pragma unroll(Held != 0 ? Held : 4)
    for (int k = 0; k < turns; ++k) {
      float4& v = held[Held != 0 ? k : 0];
      if (is_first || Held == 0) v = x[first + k * Lanes];
      const float4 g = is_last && Job == RowJob::layer_norm ? gain[lane + k * Lanes] : float4{};
      v = {step(v.x, g.x), step(v.y, g.y), step(v.z, g.z), step(v.w, g.w)};
      if (is_last) y[first + k * Lanes] = v;
    }
  };
  const auto add = [](float a, float b) { return a + b; };
  float total = 0;
  if constexpr (Job == RowJob::softmax) {
    float largest = -INFINITY;
    stage(true, false, [&](float v, float) { return largest = fmaxf(largest, v), v; });
    largest = across_row<Lanes>(largest, [](float a, float b) { return fmaxf(a, b); });
    stage(false, false, [&](float v, float) { return v = expf(v - largest), total += v, v; });
    const float scale = 1 / across_row<Lanes>(total, add);
    stage(false, true, [&](float v, float) { return (Held != 0 ? v : expf(v - largest)) * scale; });
  } else {
    const auto count = static_cast<float>(4 * quads);
    stage(true, false, [&](float v, float) { return total += v, v; });
    const float mean = across_row<Lanes>(total, add) / count;
    float squares = 0;
    stage(false, false, [&](float v, float) { return squares += (v - mean) * (v - mean), v; });
    const float scale = 1 / sqrtf(across_row<Lanes>(squares, add) / count + layer_norm_epsilon);
    stage(false, true, [&](float v, float g) { return (v - mean) * scale * g; });
  }
}

struct RowShape {
  int lanes;
  int held;
  void (*kernel)(const float4*, const float4*, float4*, int);
};

template <RowJob Job, int... Lanes>
std::vector<RowShape> row_shapes() {
  return {RowShape{Lanes, 0, row_kernel<Job, Lanes, 0>}..., RowShape{Lanes, 1, row_kernel<Job, Lanes, 1>}...,
          RowShape{Lanes, 2, row_kernel<Job, Lanes, 2>}..., RowShape{Lanes, 4, row_kernel<Job, Lanes, 4>}...,
          RowShape{Lanes, 8, row_kernel<Job, Lanes, 8>}...};
}

template <int Tile>
__global__ void tiled_n_body_kernel(const float4* __restrict__ bodies, float4* __restrict__ forces, int n) {
  __shared__ float4 tile[Tile];
  const float4 own = bodies[thread_x()];
  float4 total{};
  for (int first = 0; first < n; first += Tile) {
    __syncthreads();
    tile[threadIdx.x] = bodies[first + threadIdx.x];
    __syncthreads();
#pragma unroll 8
    for (const float4 other : tile) {
      const float3 offset{other.x - own.x, other.y - own.y, other.z - own.z};
      const float factor = pull(offset.x, offset.y, offset.z, other.w);
      total = {total.x + factor * offset.x, total.y + factor * offset.y, total.z + factor * offset.z, 0};
    }
  }
  forces[thread_x()] = total;
}

float4* quads_of(const Buffer<float>& values) { return reinterpret_cast<float4*>(values.data()); }

Prepared best_of(const std::vector<Prepared>& variants, const Buffer<float>& out) {
  Prepared best = fastest(variants, tuning_rounds);
  best.result = [out] { return samples_of(out); };
  out.clear();
  return best;
}

}  // namespace

/// Both sizes are powers of two, and `rows` is at least 64.
Prepared rows(RowJob job, int rows, int columns) {
  const auto x = input<float>(0, rows * columns);
  const auto gain = input<float>(1, columns);
  const Buffer<float> y(x.size());
  const int quads = columns / 4;
  std::vector<Prepared> variants;
  for (const RowShape shape : job == RowJob::softmax
                                  ? row_shapes<RowJob::softmax, 4, 8, 16, 32, 128, 256, 512, 1024>()
                                  : row_shapes<RowJob::layer_norm, 4, 8, 16, 32, 128, 256, 512, 1024>()) {
    if (shape.held != 0 ? shape.lanes * shape.held != quads : shape.lanes > quads || shape.lanes < 32) continue;
    const auto run = [=] {
      const int block = std::max(shape.lanes, 128);
      shape.kernel<<<rows * shape.lanes / block, block>>>(quads_of(x), quads_of(gain), quads_of(y), quads);
      finish();
    };
    variants.push_back(
        {run, {}, {}, std::to_string(shape.lanes) + " lanes, " + std::to_string(4 * shape.held) + " held"});
  }
  return best_of(variants, y);
}

/// `n` is a multiple of 1024.
Prepared tiled_n_body(int n) {
  const auto bodies = input<float>(0, 4 * n);
  const Buffer<float> forces(bodies.size());
  const auto with = [&](int tile, void (*kernel)(const float4*, float4*, int)) -> Prepared {
    const auto run = [=] {
      kernel<<<n / tile, tile>>>(quads_of(bodies), quads_of(forces), n);
      finish();
    };
    return {run, {}, {}, "tiles of " + std::to_string(tile)};
  };
  return best_of(
      {with(128, tiled_n_body_kernel<128>), with(256, tiled_n_body_kernel<256>), with(1024, tiled_n_body_kernel<1024>)},
      forces);
}

}  // namespace bench::cuda::ARITHMETIC
