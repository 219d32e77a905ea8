/// \file
/// Options, --help and error reporting for the samples. CLI11 does the work, and is compiled once.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <variant>
#include <vector>

namespace sample {

struct Option {
  std::string
      name;  ///< "--steps" for an option, "FILE" for a positional argument, "[FILE]" for one that may be left out.
  std::variant<bool*, std::int64_t*, double*, std::string*, std::vector<std::int64_t>*> value;
  std::string help;
  std::int64_t least = 0;  ///< The smallest number allowed.
};

/// Fills the options in and calls `body`. Gives the exit status: not 0 if the command line is wrong or `body` throws.
int run(int argc, char** argv, const std::string& description, const std::vector<Option>& options,
        const std::function<void()>& body) noexcept;

/// Throws unless a sample's own check holds.
void require(bool condition, const std::string& failure);

inline double milliseconds(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace sample
