#include "support/progress_bar.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <string>
#include <utility>

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

namespace sample {

ProgressBar::ProgressBar(std::optional<std::size_t> total) : total_(total), on_terminal_(isatty(fileno(stderr)) != 0) {}

void ProgressBar::advance(std::size_t count) {
  done_ += count;
  const auto now = std::chrono::steady_clock::now();
  if (!on_terminal_ || now < next_update_) return;
  next_update_ = now + std::chrono::milliseconds(100);
  shown_ = true;
  if (total_.value_or(0) == 0) return fmt::print(stderr, "\r{} elements", done_);
  const double part = static_cast<double>(done_) / static_cast<double>(*total_);
  fmt::print(stderr, "\r[{:<40}] {:3.0f}%", std::string(static_cast<std::size_t>(40 * part), '#'), 100 * part);
}

void ProgressBar::clear() noexcept {
  if (std::exchange(shown_, false)) static_cast<void>(std::fprintf(stderr, "\r%50s\r", ""));
}

}  // namespace sample
