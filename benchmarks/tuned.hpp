/// \file
/// Chooses among a peer's settings by timing them, so that none loses through a poor choice.
#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <limits>
#include <vector>

namespace bench {

inline double seconds_of(const std::function<void()>& run) {
  const auto start = std::chrono::steady_clock::now();
  run();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// The variant whose run() is the shortest. They all write their outputs, so clear those before checking the winner's.
template <class Variant>
Variant fastest(const std::vector<Variant>& variants, int rounds = 12) {
  if (variants.size() == 1) return variants[0];
  for (const Variant& variant : variants) variant.run();  // This one may compile.
  std::vector<double> times(variants.size(), std::numeric_limits<double>::infinity());
  const auto best = [&] { return std::min_element(times.begin(), times.end()); };
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t k = 0; k < variants.size(); ++k) {
      if (round < 2 || times[k] < 2 * *best()) times[k] = std::min(times[k], seconds_of(variants[k].run));
    }
  }
  return variants[static_cast<std::size_t>(best() - times.begin())];
}

}  // namespace bench
