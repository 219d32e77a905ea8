#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <vector>

#include "data.hpp"
#include "sampled.hpp"

namespace bench {

/// Values in huge pages, and at differing offsets in them, as gridloom's own arrays are. A CPU peer gets the same help.
template <class T>
class HostArray {
 public:
  explicit HostArray(std::size_t count) : size_(count) {
    constexpr std::size_t page = std::size_t{2} << 20;
    static std::size_t turn = 0;
    const std::size_t bytes = (count * sizeof(T) / page + 2) * page;
    memory_ = std::shared_ptr<void>(std::aligned_alloc(page, bytes), std::free);
#ifdef MADV_HUGEPAGE
    madvise(memory_.get(), bytes, MADV_HUGEPAGE);
#endif
    data_ = static_cast<T*>(memory_.get()) + turn++ % 16 * (4352 / sizeof(T));
    std::fill_n(data_, count, T{});
  }
  explicit HostArray(std::span<const T> values) : HostArray(values.size()) {
    std::copy(values.begin(), values.end(), data_);
  }

  [[nodiscard]] T* data() const { return data_; }
  [[nodiscard]] std::int64_t size() const { return static_cast<std::int64_t>(size_); }
  /// As a Prepared's result.
  std::vector<T> operator()() const { return {data_, data_ + size_}; }

 private:
  std::shared_ptr<void> memory_;
  T* data_;
  std::size_t size_;
};

using HostBuffer = HostArray<float>;

/// The first `count` values of an input of sampled.hpp.
template <class T>
HostArray<T> host_input(int sequence, std::int64_t count) {
  HostArray<T> values(static_cast<std::size_t>(count));
  for (std::int64_t i = 0; i < count; ++i) values.data()[i] = input_at(sequence, i);
  return values;
}

/// As a Prepared's result: the values at the sampled places.
template <class T>
std::function<std::vector<float>()> host_samples(const HostArray<T>& values) {
  return [values] {
    std::vector<float> samples;
    for (const int place : sampled_places(values.size())) samples.push_back(static_cast<float>(values.data()[place]));
    return samples;
  };
}

}  // namespace bench
