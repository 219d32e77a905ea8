/// \file
/// The CUDA peers' memory.
#pragma once

#include <cuda_runtime.h>

#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <utility>
#include <vector>

namespace bench::cuda {

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

template <class T>
class Buffer {
 public:
  explicit Buffer(std::size_t count) : count_(count) {
    T* memory = nullptr;
    check(cudaMalloc(&memory, count * sizeof(T)));
    memory_.reset(memory, cudaFree);
  }
  explicit Buffer(std::span<const T> values) : Buffer(values.size()) {
    check(cudaMemcpy(data(), values.data(), values.size_bytes(), cudaMemcpyHostToDevice));
  }

  T* data() const { return memory_.get(); }
  int size() const { return static_cast<int>(count_); }
  void clear() const { check(cudaMemsetAsync(data(), 0, count_ * sizeof(T))); }
  std::vector<T> operator()() const {
    std::vector<T> values(count_);
    check(cudaMemcpy(values.data(), data(), count_ * sizeof(T), cudaMemcpyDeviceToHost));
    return values;
  }

 private:
  std::shared_ptr<T> memory_;
  std::size_t count_;
};

/// `algorithm(scratch, bytes)` is a call in CUB's two-step style.
template <class F>
std::function<void()> with_scratch(F algorithm) {
  std::size_t bytes = 0;
  check(algorithm(nullptr, bytes));
  return [algorithm, bytes, scratch = Buffer<char>(bytes)]() mutable {
    check(algorithm(scratch.data(), bytes));
    check(cudaDeviceSynchronize());
  };
}

/// Memory that a kernel writes and the host reads, with no copy.
inline float* pinned_result() {
  static float* const result = [] {
    float* memory = nullptr;
    check(cudaMallocHost(&memory, 64));
    return memory;
  }();
  return result;
}

/// Clears it, so that the next peer must write its own.
inline std::vector<float> take_pinned_result() { return {std::exchange(*pinned_result(), -1.0f)}; }

inline std::vector<float> as_floats(const std::vector<int>& counts) { return {counts.begin(), counts.end()}; }

}  // namespace bench::cuda
