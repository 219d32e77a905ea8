#pragma once

#include <numeric>

#include "boltzmann.hpp"

namespace bench {

/// A BGK collision to check collide() against. It takes the equilibrium from its Hermite expansion.
inline std::array<double, 19> reference_collision(std::array<double, 19> f, double omega) {
  const auto vector_of = [](const Direction& c) { return std::array{1.0 * c.z, 1.0 * c.y, 1.0 * c.x}; };
  const double mass = std::accumulate(f.begin(), f.end(), 0.0);
  std::array<double, 3> momentum{};
  for (std::size_t q = 0; q < f.size(); ++q) {
    for (std::size_t a = 0; a < 3; ++a) momentum[a] += vector_of(d3q19[q])[a] * f[q];
  }
  for (std::size_t q = 0; q < f.size(); ++q) {
    const auto c = vector_of(d3q19[q]);
    double first = 0;
    double second = 0;
    for (std::size_t a = 0; a < 3; ++a) {
      first += c[a] * momentum[a];
      for (std::size_t b = 0; b < 3; ++b) second += (c[a] * c[b] - (a == b ? 1.0 / 3 : 0)) * momentum[a] * momentum[b];
    }
    f[q] = (1 - omega) * f[q] + omega * d3q19[q].weight * (mass + 3 * first + 4.5 * second / mass);
  }
  return f;
}

}  // namespace bench
