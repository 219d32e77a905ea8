/// \file
/// Short CUDA kernels, each launched in the fastest of a few shapes.
#include <algorithm>

#include "peers/cuda_memory.hpp"
#include "peers/peers.hpp"

namespace bench::cuda::by_hand {
namespace {

constexpr int block = 256;

__device__ std::int64_t thread_index() { return std::int64_t{blockIdx.x} * block + threadIdx.x; }
__device__ float inner(float2 a, float2 b) { return a.x * b.x + a.y * b.y; }
__device__ float inner(float4 a, float4 b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }
__device__ float4 plus_scaled(float4 y, float a, float4 x) {
  return {y.x + a * x.x, y.y + a * x.y, y.z + a * x.z, y.w + a * x.w};
}

/// The sum over each `lanes` neighbours of a warp, all of which must call this.
__device__ float across(int lanes, float value) {
  for (int gap = lanes / 2; gap > 0; gap /= 2) value += __shfl_xor_sync(~0U, value, gap);
  return value;
}

__device__ float across_block(float value) {
  __shared__ float warps[block / 32];
  value = across(32, value);
  if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = value;
  __syncthreads();
  return across(block / 32, warps[threadIdx.x % (block / 32)]);
}

/// One launch: the last block to finish adds up the blocks' sums.
template <bool Products>
__global__ void add_up(const float4* __restrict__ x, const float4* __restrict__ y, int count, volatile float* parts,
                       unsigned* finished, float* result) {
  float total = 0;
#pragma unroll 4
  for (int i = static_cast<int>(thread_index()); i < count; i += gridDim.x * block)
    total += inner(x[i], Products ? y[i] : float4{1, 1, 1, 1});
  total = across_block(total);
  bool last = false;
  if (threadIdx.x == 0) {
    parts[blockIdx.x] = total;
    __threadfence();
    last = atomicInc(finished, gridDim.x - 1) == gridDim.x - 1;
  }
  if (!__syncthreads_or(last)) return;
  total = 0;
  for (unsigned i = threadIdx.x; i < gridDim.x; i += block) total += parts[i];
  total = across_block(total);
  if (threadIdx.x == 0) *result = total;
}

__global__ void add_scaled(float a, const float4* __restrict__ x, float4* __restrict__ y, int count) {
  const std::int64_t i = thread_index();
  if (i < count) y[i] = plus_scaled(y[i], a, x[i]);
}

/// 2^shift threads take a row of `width` vectors.
template <class Vector>
__global__ void row_products(const Vector* __restrict__ a, const Vector* __restrict__ x, float* __restrict__ y,
                             int rows, int width, int shift) {
  const std::int64_t row = thread_index() >> shift;
  const int lanes = 1 << shift;
  const int lane = threadIdx.x & (lanes - 1);
  float total = 0;
  if (row < rows) {
#pragma unroll 4
    for (int c = lane; c < width; c += lanes) total += inner(a[row * width + c], x[c]);
  }
  total = across(lanes, total);
  if (row < rows && lane == 0) y[row] = total;
}

__global__ void column_products(const float4* __restrict__ a, const float* __restrict__ x, float4* __restrict__ y,
                                int rows, int width) {
  const std::int64_t c = thread_index();
  if (c >= width) return;
  float4 total{};
#pragma unroll 8
  for (int row = 0; row < rows; ++row) total = plus_scaled(total, x[row], a[std::int64_t{row} * width + c]);
  y[c] = total;
}

/// 2^shift threads take a segment.
__global__ void add_segments(const float* __restrict__ x, const int* __restrict__ offsets, float* __restrict__ out,
                             int count, int shift) {
  const std::int64_t segment = thread_index() >> shift;
  const int lanes = 1 << shift;
  const int lane = threadIdx.x & (lanes - 1);
  float total = 0;
  if (segment < count) {
    for (int i = offsets[segment] + lane, end = offsets[segment + 1]; i < end; i += lanes) total += x[i];
  }
  total = across(lanes, total);
  if (segment < count && lane == 0) out[segment] = total;
}

__global__ void count_bins(const float4* __restrict__ x, int count, int* counts, int bins, float high) {
  extern __shared__ int own[];
  for (int bin = threadIdx.x; bin < bins; bin += block) own[bin] = 0;
  __syncthreads();
  const float scale = bins / high;
  const auto add = [&](float value) {
    if (value >= 0 && value <= high) atomicAdd(own + ::min(static_cast<int>(value * scale), bins - 1), 1);
  };
#pragma unroll 2
  for (int i = static_cast<int>(thread_index()); i < count; i += gridDim.x * block) {
    const float4 four = x[i];
    add(four.x), add(four.y), add(four.z), add(four.w);
  }
  __syncthreads();
  for (int bin = threadIdx.x; bin < bins; bin += block) atomicAdd(counts + bin, own[bin]);
}

template <class Vector = float4>
Vector* vectors(const Buffer<float>& buffer) {
  return reinterpret_cast<Vector*>(buffer.data());
}

unsigned blocks_for(std::int64_t threads) { return static_cast<unsigned>((threads + block - 1) / block); }

/// For kernels that stride over their input.
std::vector<int> block_counts() {
  int units = 0;
  check(cudaDeviceGetAttribute(&units, cudaDevAttrMultiProcessorCount, 0));
  return {units, 2 * units, 4 * units, 8 * units, 32 * units};
}

/// The fastest of `launch(setting)` over the settings.
template <class Launch>
Prepared best_of(const std::string& name, const std::vector<int>& settings, const Launch& launch,
                 const std::function<std::vector<float>()>& result) {
  std::vector<Prepared> variants;
  for (const int setting : settings) {
    const auto run = [=] {
      launch(setting);
      check(cudaGetLastError());
      check(cudaDeviceSynchronize());
    };
    variants.push_back({run, result, {}, settings.size() == 1 ? "" : name + std::to_string(setting)});
  }
  return fastest(variants);
}

template <bool Products>
Prepared total_of(const Buffer<float>& xs, const Buffer<float>& ys) {
  const Buffer<float> parts(static_cast<std::size_t>(block_counts().back()));
  const Buffer<unsigned> finished(1);
  finished.clear();
  const auto launch = [=](int blocks) {
    add_up<Products>
        <<<blocks, block>>>(vectors(xs), vectors(ys), xs.size() / 4, parts.data(), finished.data(), pinned_result());
  };
  Prepared best = best_of("blocks: ", block_counts(), launch, take_pinned_result);
  take_pinned_result();
  return best;
}

template <class Vector>
Prepared by_rows(const Buffer<float>& matrix, const Buffer<float>& xs, const Buffer<float>& ys) {
  const int width = xs.size() / static_cast<int>(sizeof(Vector) / sizeof(float));
  const auto launch = [=](int shift) {
    row_products<<<blocks_for(std::int64_t{ys.size()} << shift), block>>>(vectors<Vector>(matrix), vectors<Vector>(xs),
                                                                          ys.data(), ys.size(), width, shift);
  };
  Prepared best = best_of("threads: 2^", {0, 1, 2, 3, 4, 5}, launch, ys);
  ys.clear();
  return best;
}

}  // namespace

Prepared sum(Floats x) {
  const Buffer<float> xs(x);
  return total_of<false>(xs, xs);
}

Prepared dot(Floats x, Floats y) { return total_of<true>(Buffer<float>(x), Buffer<float>(y)); }

Prepared saxpy(float a, Floats x, Floats y) {
  const Buffer<float> xs(x);
  const Buffer<float> ys(y);
  const auto launch = [=](int) {
    add_scaled<<<blocks_for(xs.size() / 4), block>>>(a, vectors(xs), vectors(ys), xs.size() / 4);
  };
  return best_of("", {0}, launch, ys);
}

Prepared gemv(Floats a, std::int64_t columns, Floats x, bool transposed) {
  const std::size_t results = a.size() / x.size();
  if (transposed ? results < 1 << 20 || columns % 4 != 0 : results < 1 << 12 || columns % 2 != 0) return {};
  const Buffer<float> matrix(a);
  const Buffer<float> xs(x);
  const Buffer<float> ys(results);
  if (!transposed) return columns % 4 == 0 ? by_rows<float4>(matrix, xs, ys) : by_rows<float2>(matrix, xs, ys);
  const auto launch = [=](int) {
    column_products<<<blocks_for(ys.size() / 4), block>>>(vectors(matrix), xs.data(), vectors(ys), xs.size(),
                                                          ys.size() / 4);
  };
  return best_of("", {0}, launch, ys);
}

Prepared segment_sums(Floats x, const std::vector<int>& offsets) {
  if (x.size() / offsets.size() > 256) return {};
  const Buffer<float> xs(x);
  const Buffer<int> starts{std::span(offsets)};
  const Buffer<float> out(offsets.size() - 1);
  const auto launch = [=](int shift) {
    add_segments<<<blocks_for(std::int64_t{out.size()} << shift), block>>>(xs.data(), starts.data(), out.data(),
                                                                           out.size(), shift);
  };
  Prepared best = best_of("threads: 2^", {0, 1, 2, 3, 4, 5}, launch, out);
  out.clear();
  return best;
}

Prepared histogram(Floats x, int bins, float high) {
  const Buffer<float> xs(x);
  const Buffer<int> counts(static_cast<std::size_t>(bins));
  const auto launch = [=](int blocks) {
    counts.clear();
    count_bins<<<blocks, block, bins * sizeof(int)>>>(vectors(xs), xs.size() / 4, counts.data(), bins, high);
  };
  return best_of("blocks: ", block_counts(), launch, [=] { return as_floats(counts()); });
}

}  // namespace bench::cuda::by_hand
