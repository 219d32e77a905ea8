/// \file
/// Plain loops in CUDA, with int indices and sizes known only at run time. This is built once for each kind of
/// arithmetic: ARITHMETIC names a namespace that keeps the builds' kernels apart, and LOOPS the function that gives
/// them.
#include <numeric>

#include "boltzmann.hpp"
#include "formulas.hpp"
#include "peers/cuda_launch.hpp"

namespace bench::cuda::ARITHMETIC {

template <StreamLoop Loop>
__global__ void stream_kernel(const double* __restrict__ x, const double* __restrict__ y, double* __restrict__ out,
                              double scalar, int n) {
  const int i = thread_x();
  if (i >= n) return;
  if constexpr (Loop == StreamLoop::copy) out[i] = x[i];
  if constexpr (Loop == StreamLoop::mul) out[i] = scalar * x[i];
  if constexpr (Loop == StreamLoop::add) out[i] = x[i] + y[i];
  if constexpr (Loop == StreamLoop::triad) out[i] = x[i] + scalar * y[i];
}

Prepared stream(StreamLoop loop, double scalar, int n) {
  const auto x = input<double>(0, n);
  const auto y = input<double>(1, n);
  const Buffer<double> out(x.size());
  return best_block(dim3(n), line_blocks(), out, [=](dim3 grid, dim3 block) {
    auto* kernel = stream_kernel<StreamLoop::copy>;
    if (loop == StreamLoop::mul) kernel = stream_kernel<StreamLoop::mul>;
    if (loop == StreamLoop::add) kernel = stream_kernel<StreamLoop::add>;
    if (loop == StreamLoop::triad) kernel = stream_kernel<StreamLoop::triad>;
    kernel<<<grid, block>>>(x.data(), y.data(), out.data(), scalar, n);
  });
}

constexpr int dot_block = 1024;

/// As BabelStream's: each block strides over the input and writes one sum, and the host adds those.
__global__ void __launch_bounds__(dot_block)
    dot_kernel(const double* __restrict__ x, const double* __restrict__ y, double* __restrict__ sums, int n) {
  __shared__ double totals[dot_block];
  double total = 0;
  for (int i = thread_x(); i < n; i += gridDim.x * dot_block) total += x[i] * y[i];
  totals[threadIdx.x] = total;
  for (unsigned gap = dot_block / 2; gap > 0; gap /= 2) {
    __syncthreads();
    if (threadIdx.x < gap) totals[threadIdx.x] += totals[threadIdx.x + gap];
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = totals[0];
}

Prepared stream_dot(int n) {
  const auto x = input<double>(0, n);
  const auto y = input<double>(1, n);
  int units = 0;
  check(cudaDeviceGetAttribute(&units, cudaDevAttrMultiProcessorCount, 0));
  std::vector<Prepared> variants;
  for (const int blocks : {2 * units, 4 * units, 8 * units, 16 * units}) {
    double* pinned = nullptr;
    check(cudaMallocHost(&pinned, blocks * sizeof(double)));
    const std::shared_ptr<double> sums(pinned, cudaFreeHost);
    variants.push_back(scalar_job([=] {
      dot_kernel<<<blocks, dot_block>>>(x.data(), y.data(), sums.get(), n);
      finish();
      return static_cast<float>(std::accumulate(sums.get(), sums.get() + blocks, 0.0));
    }));
    variants.back().setting = "blocks: " + std::to_string(blocks);
  }
  return fastest(variants, tuning_rounds);
}

__global__ void five_point_kernel(const float* __restrict__ in, float* __restrict__ out, int n) {
  const int r = thread_y();
  const int c = thread_x();
  if (r < 1 || r >= n - 1 || c < 1 || c >= n - 1) return;
  const int i = r * n + c;
  out[i] = 0.2f * (in[i] + in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
}

Prepared five_point(Floats image, std::int64_t side) {
  const int n = static_cast<int>(side);
  const Buffer<float> in(image);
  const Buffer<float> out(image.size());
  Prepared best = best_block(dim3(n, n), plane_blocks(), out, [=](dim3 grid, dim3 block) {
    five_point_kernel<<<grid, block>>>(in.data(), out.data(), n);
  });
  best.result = out;
  return best;
}

__global__ void jacobi_kernel(const double* __restrict__ in, double* __restrict__ out, int n) {
  const int z = thread_z();
  const int y = thread_y();
  const int x = thread_x();
  if (z < 1 || z >= n - 1 || y < 1 || y >= n - 1 || x < 1 || x >= n - 1) return;
  const int i = (z * n + y) * n + x;
  out[i] = (in[i] + in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + in[i - n * n] + in[i + n * n]) * (1.0 / 7);
}

Prepared jacobi(int n) {
  const auto in = input<double>(0, n * n * n);
  const Buffer<double> out(in.size());
  return best_block(dim3(n, n, n), cube_blocks(), out,
                    [=](dim3 grid, dim3 block) { jacobi_kernel<<<grid, block>>>(in.data(), out.data(), n); });
}

__global__ void boltzmann_kernel(const float* __restrict__ in, float* __restrict__ out, int n, float omega) {
  const int z = thread_z();
  const int y = thread_y();
  const int x = thread_x();
  if (z < n && y < n && x < n) periodic_step<float>(Cube<const float>(in, n), Cube<float>(out, n), n, omega, z, y, x);
}

Prepared boltzmann(int n, float omega) {
  const auto in = input<float>(0, 19 * n * n * n);
  const Buffer<float> out(in.size());
  return best_block(dim3(n, n, n), cube_blocks(), out,
                    [=](dim3 grid, dim3 block) { boltzmann_kernel<<<grid, block>>>(in.data(), out.data(), n, omega); });
}

__global__ void matrix_kernel(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ out,
                              int n) {
  const int r = thread_y();
  const int c = thread_x();
  if (r >= n || c >= n) return;
  float total = 0;
  for (int k = 0; k < n; ++k) total += a[r * n + k] * b[k * n + c];
  out[r * n + c] = total;
}

Prepared matrix_product(int n) {
  const auto a = input<float>(0, n * n);
  const auto b = input<float>(1, n * n);
  const Buffer<float> out(a.size());
  return best_block(dim3(n, n), plane_blocks(), out,
                    [=](dim3 grid, dim3 block) { matrix_kernel<<<grid, block>>>(a.data(), b.data(), out.data(), n); });
}

__global__ void csr_kernel(const int* __restrict__ starts, const int* __restrict__ columns,
                           const float* __restrict__ values, const float* __restrict__ x, float* __restrict__ out,
                           int rows) {
  const int row = thread_x();
  if (row >= rows) return;
  float total = 0;
  for (int k = starts[row]; k < starts[row + 1]; ++k) total += values[k] * x[columns[k]];
  out[row] = total;
}

Prepared csr_product(const Sparsity& matrix) {
  const Buffer<int> starts{std::span(matrix.starts)};
  const Buffer<int> columns{std::span(matrix.columns)};
  const int rows = starts.size() - 1;
  const auto values = input<float>(0, columns.size());
  const auto x = input<float>(1, rows);
  const Buffer<float> out(x.size());
  return best_block(dim3(rows), line_blocks(), out, [=](dim3 grid, dim3 block) {
    csr_kernel<<<grid, block>>>(starts.data(), columns.data(), values.data(), x.data(), out.data(), rows);
  });
}

/// `bodies` has rows of x, y, z and mass, and `out` a row for each axis.
__global__ void n_body_kernel(const float* __restrict__ bodies, float* __restrict__ out, int n) {
  const int i = thread_x();
  if (i >= n) return;
  const float3 here{bodies[i], bodies[n + i], bodies[2 * n + i]};
  float3 total{};
  for (int j = 0; j < n; ++j) {
    const float3 offset{bodies[j] - here.x, bodies[n + j] - here.y, bodies[2 * n + j] - here.z};
    const float factor = pull(offset.x, offset.y, offset.z, bodies[3 * n + j]);
    total.x += factor * offset.x;
    total.y += factor * offset.y;
    total.z += factor * offset.z;
  }
  out[i] = total.x;
  out[n + i] = total.y;
  out[2 * n + i] = total.z;
}

Prepared n_body(Floats values) {
  const Buffer<float> bodies(values);
  const int n = bodies.size() / 4;
  const Buffer<float> out(values.size() / 4 * 3);
  Prepared best = best_block(dim3(n), line_blocks(), out, [=](dim3 grid, dim3 block) {
    n_body_kernel<<<grid, block>>>(bodies.data(), out.data(), n);
  });
  best.result = out;
  return best;
}

}  // namespace bench::cuda::ARITHMETIC

bench::LoopPeers bench::cuda::LOOPS() {
  return {.five_point = ARITHMETIC::five_point,
          .n_body = ARITHMETIC::n_body,
          .stream = ARITHMETIC::stream,
          .stream_dot = ARITHMETIC::stream_dot,
          .jacobi = ARITHMETIC::jacobi,
          .boltzmann = ARITHMETIC::boltzmann,
          .matrix_product = ARITHMETIC::matrix_product,
          .csr_product = ARITHMETIC::csr_product};
}
