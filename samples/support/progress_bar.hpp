#pragma once

#include <chrono>
#include <cstddef>
#include <optional>

namespace sample {

/// A line on standard error, if that is a terminal. Without a total it shows the count alone.
class ProgressBar {
 public:
  explicit ProgressBar(std::optional<std::size_t> total);
  ~ProgressBar() { clear(); }
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  void advance(std::size_t count);
  void clear() noexcept;

 private:
  std::optional<std::size_t> total_;
  std::size_t done_ = 0;
  bool on_terminal_;
  bool shown_ = false;
  std::chrono::steady_clock::time_point next_update_;
};

}  // namespace sample
