/// \file
/// A lid-driven cavity: a cube of fluid inside one layer of walls, of which the top one slides along x.
#pragma once

#include <cstdint>
#include <vector>

#include "boltzmann.hpp"
#include "sampled.hpp"

namespace bench::cavity {

inline constexpr double omega = 1.25;
inline constexpr double lid_speed = 0.05;

// What a point holds.
inline constexpr std::uint8_t fluid = 0;
inline constexpr std::uint8_t wall = 1;
inline constexpr std::uint8_t lid = 2;

inline std::vector<std::uint8_t> kinds(int n) {
  std::vector<std::uint8_t> all(static_cast<std::size_t>(n * n * n), wall);
  const Cube<std::uint8_t> kind(all.data(), n);
  for (int z = 1; z < n; ++z) {
    for (int y = 1; y < n - 1; ++y) {
      for (int x = 1; x < n - 1; ++x) kind(z, y, x) = z == n - 1 ? lid : fluid;
    }
  }
  return all;
}

/// Fluid near rest. It has noise, so that a few steps put every point's update to the test.
inline std::vector<double> start(int n) {
  std::vector<double> f;
  f.reserve(d3q19.size() * static_cast<std::size_t>(n * n * n));
  for (const Direction& c : d3q19) {
    for (int i = 0; i < n * n * n; ++i) f.push_back(c.weight * (0.95 + 0.1 * input_at(0, std::ssize(f))));
  }
  return f;
}

constexpr int opposite(std::size_t q) { return q == 0 ? 0 : static_cast<int>((q - 1) ^ 1) + 1; }

/// What the lid adds to a population that bounces off it into the direction `c`.
constexpr double lid_push(const Direction& c) { return 6 * c.weight * c.x * lid_speed; }

}  // namespace bench::cavity
