/// \file
/// CUB and cuBLAS. Scratch is allocated beforehand, and a result for the host goes through pinned memory.
#include <cublas_v2.h>

#include <cub/cub.cuh>
#include <memory>
#include <stdexcept>

#include "peers/cuda_memory.hpp"
#include "peers/peers.hpp"

namespace bench::cuda {
namespace {

using cuda::check;
void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}

cublasHandle_t new_blas(cublasPointerMode_t scalars) {
  cublasHandle_t handle = nullptr;
  check(cublasCreate(&handle));
  check(cublasSetPointerMode(handle, scalars));
  return handle;
}

cublasHandle_t blas() {
  static const cublasHandle_t handle = new_blas(CUBLAS_POINTER_MODE_HOST);
  return handle;
}

}  // namespace

bool same_device(const std::string& name) {
  cudaDeviceProp properties{};
  return cudaGetDeviceProperties(&properties, 0) == cudaSuccess && name == properties.name;
}

Prepared sum(Floats x) {
  return {with_scratch([xs = Buffer<float>(x)](void* scratch, std::size_t& bytes) {
            return cub::DeviceReduce::Sum(scratch, bytes, xs.data(), pinned_result(), xs.size());
          }),
          take_pinned_result};
}

Prepared min(Floats x) {
  return {with_scratch([xs = Buffer<float>(x)](void* scratch, std::size_t& bytes) {
            return cub::DeviceReduce::Min(scratch, bytes, xs.data(), pinned_result(), xs.size());
          }),
          take_pinned_result};
}

Prepared argmin(Floats x) {
  auto* index = reinterpret_cast<std::int64_t*>(pinned_result() + 2);
  return {with_scratch([index, xs = Buffer<float>(x)](void* scratch, std::size_t& bytes) {
            return cub::DeviceReduce::ArgMin(scratch, bytes, xs.data(), pinned_result(), index, xs.size());
          }),
          [index] { return std::vector{static_cast<float>(*index)}; }};
}

Prepared segment_sums(Floats x, const std::vector<int>& offsets) {
  const Buffer<float> out(offsets.size() - 1);
  return {with_scratch([out, xs = Buffer<float>(x), starts = Buffer<int>(std::span(offsets))](void* scratch,
                                                                                              std::size_t& bytes) {
            return cub::DeviceSegmentedReduce::Sum(scratch, bytes, xs.data(), out.data(), out.size(), starts.data(),
                                                   starts.data() + 1);
          }),
          out};
}

Prepared dot(Floats x, Floats y) {
  return {[xs = Buffer<float>(x), ys = Buffer<float>(y), handle = new_blas(CUBLAS_POINTER_MODE_DEVICE)] {
            check(cublasSdot(handle, xs.size(), xs.data(), 1, ys.data(), 1, pinned_result()));
            check(cudaDeviceSynchronize());
          },
          take_pinned_result};
}

Prepared saxpy(float a, Floats x, Floats y) {
  const Buffer<float> ys(y);
  return {[a, xs = Buffer<float>(x), ys] {
            check(cublasSaxpy(blas(), xs.size(), &a, xs.data(), 1, ys.data(), 1));
            check(cudaDeviceSynchronize());
          },
          ys};
}

Prepared scan(Floats x) {
  const Buffer<float> out(x.size());
  return {with_scratch([out, in = Buffer<float>(x)](void* scratch, std::size_t& bytes) {
            return cub::DeviceScan::InclusiveSum(scratch, bytes, in.data(), out.data(), in.size());
          }),
          out};
}

struct Above {
  __device__ bool operator()(float value) const { return value > limit; }
  float limit;
};

Prepared select(Floats x, float limit) {
  const Buffer<float> out(x.size());
  auto* count = reinterpret_cast<int*>(pinned_result());
  return {with_scratch([=, in = Buffer<float>(x)](void* scratch, std::size_t& bytes) {
            return cub::DeviceSelect::If(scratch, bytes, in.data(), out.data(), count, in.size(), Above{limit});
          }),
          [=] {
            std::vector<float> kept = out();
            kept.resize(static_cast<std::size_t>(*count));
            return kept;
          }};
}

Prepared histogram(Floats x, int bins, float high) {
  const Buffer<int> counts(static_cast<std::size_t>(bins));
  return {with_scratch([=, in = Buffer<float>(x)](void* scratch, std::size_t& bytes) {
            return cub::DeviceHistogram::HistogramEven(scratch, bytes, in.data(), counts.data(), bins + 1, 0.0f, high,
                                                       in.size());
          }),
          [=] { return as_floats(counts()); }};
}

Prepared sort(Floats x) {
  const Buffer<float> out(x.size());
  return {with_scratch([out, in = Buffer<float>(x)](void* scratch, std::size_t& bytes) {
            return cub::DeviceRadixSort::SortKeys(scratch, bytes, in.data(), out.data(), in.size());
          }),
          out};
}

namespace {
struct Larger {
  __device__ bool operator()(float a, float b) const { return a > b; }
};
}  // namespace

Prepared merge_sort(Floats x) {
  const Buffer<float> keys(x.size());
  return {with_scratch([keys](void* scratch, std::size_t& bytes) {
            return cub::DeviceMergeSort::StableSortKeys(scratch, bytes, keys.data(), keys.size(), Larger());
          }),
          keys, [keys, in = Buffer<float>(x)] {
            check(cudaMemcpy(keys.data(), in.data(), in.size() * sizeof(float), cudaMemcpyDeviceToDevice));
            check(cudaDeviceSynchronize());
          }};
}

// cuBLAS is column-major, so it sees each matrix transposed.

Prepared transpose(Floats x, std::int64_t columns) {
  const Buffer<float> out(x.size());
  return {[out, n = static_cast<int>(columns), in = Buffer<float>(x)] {
            const int m = in.size() / n;
            const float one = 1;
            const float zero = 0;
            check(cublasSgeam(blas(), CUBLAS_OP_T, CUBLAS_OP_N, m, n, &one, in.data(), n, &zero, out.data(), m,
                              out.data(), m));
            check(cudaDeviceSynchronize());
          },
          out};
}

Prepared gemv(Floats a, std::int64_t columns, Floats x, bool transposed) {
  const Buffer<float> ys(a.size() / x.size());
  return {[ys, transposed, n = static_cast<int>(columns), matrix = Buffer<float>(a), xs = Buffer<float>(x)] {
            const float one = 1;
            const float zero = 0;
            check(cublasSgemv(blas(), transposed ? CUBLAS_OP_N : CUBLAS_OP_T, n, matrix.size() / n, &one, matrix.data(),
                              n, xs.data(), 1, &zero, ys.data(), 1));
            check(cudaDeviceSynchronize());
          },
          ys};
}

}  // namespace bench::cuda
