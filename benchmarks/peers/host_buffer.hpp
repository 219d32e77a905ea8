#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <vector>

#include "data.hpp"

namespace bench {

/// Floats in huge pages, and at differing offsets in them, as gridloom's own arrays are. A CPU peer gets the same help.
class HostBuffer {
 public:
  explicit HostBuffer(std::size_t count) : size_(count) {
    constexpr std::size_t page = std::size_t{2} << 20;
    static std::size_t turn = 0;
    const std::size_t bytes = (count * sizeof(float) / page + 2) * page;
    memory_ = std::shared_ptr<void>(std::aligned_alloc(page, bytes), std::free);
#ifdef MADV_HUGEPAGE
    madvise(memory_.get(), bytes, MADV_HUGEPAGE);
#endif
    data_ = static_cast<float*>(memory_.get()) + turn++ % 16 * 1088;
    std::fill_n(data_, count, 0.0f);
  }
  explicit HostBuffer(Floats values) : HostBuffer(values.size()) { std::copy(values.begin(), values.end(), data_); }

  [[nodiscard]] float* data() const { return data_; }
  [[nodiscard]] std::int64_t size() const { return static_cast<std::int64_t>(size_); }
  /// As a Prepared's result.
  std::vector<float> operator()() const { return {data_, data_ + size_}; }

 private:
  std::shared_ptr<void> memory_;
  float* data_;
  std::size_t size_;
};

}  // namespace bench
