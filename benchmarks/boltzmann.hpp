/// \file
/// One point of a lattice Boltzmann step: D3Q19, with BGK collisions. Direction q of a lattice of side n is the planes
/// from q * n of an array of rank 3. `Number` is a plain floating-point type, or in a lambda a Value of one.
#pragma once

#include <array>
#include <cstddef>

#include "formulas.hpp"

namespace bench {

struct Direction {
  int z, y, x;
  double weight;
};

/// After the first, opposite directions are neighbours.
inline constexpr std::array<Direction, 19> d3q19{{
    {0, 0, 0, 1.0 / 3},  //
    {0, 0, 1, 1.0 / 18},   {0, 0, -1, 1.0 / 18},  {0, 1, 0, 1.0 / 18},   {0, -1, 0, 1.0 / 18}, {1, 0, 0, 1.0 / 18},
    {-1, 0, 0, 1.0 / 18},  {0, 1, 1, 1.0 / 36},   {0, -1, -1, 1.0 / 36}, {0, 1, -1, 1.0 / 36}, {0, -1, 1, 1.0 / 36},
    {1, 0, 1, 1.0 / 36},   {-1, 0, -1, 1.0 / 36}, {1, 0, -1, 1.0 / 36},  {-1, 0, 1, 1.0 / 36}, {1, 1, 0, 1.0 / 36},
    {-1, -1, 0, 1.0 / 36}, {1, -1, 0, 1.0 / 36},  {-1, 1, 0, 1.0 / 36},
}};

/// Relaxes the populations that have arrived at a point, and stores them there.
template <class Number, class Real>
FORMULA void collide(const std::array<Number, 19>& f, const auto& out, int n, Real omega, const auto& z, const auto& y,
                     const auto& x) {
  constexpr auto directions = d3q19;  // CUDA's device code cannot refer to the host's table.
  const Real zero = 0;
  Number density = f[0];
  Number uz = zero;
  Number uy = zero;
  Number ux = zero;
  UNROLLED
  for (std::size_t q = 1; q < f.size(); ++q) {
    density += f[q];
    uz += static_cast<Real>(directions[q].z) * f[q];
    uy += static_cast<Real>(directions[q].y) * f[q];
    ux += static_cast<Real>(directions[q].x) * f[q];
  }
  uz /= density;
  uy /= density;
  ux /= density;
  const auto speed_squared = uz * uz + uy * uy + ux * ux;
  UNROLLED
  for (std::size_t q = 0; q < f.size(); ++q) {
    const Direction c = directions[q];
    const auto along = static_cast<Real>(c.z) * uz + static_cast<Real>(c.y) * uy + static_cast<Real>(c.x) * ux;
    const auto equilibrium = static_cast<Real>(c.weight) * density *
                             (Real{1} + Real{3} * along + Real{4.5} * along * along - Real{1.5} * speed_squared);
    out(static_cast<int>(q) * n + z, y, x) = f[q] + omega * (equilibrium - f[q]);
  }
}

/// Pulls from the neighbours on a lattice that wraps around, and collides.
template <class Number>
FORMULA void periodic_step(const auto& in, const auto& out, int n, float omega, const auto& z, const auto& y,
                           const auto& x) {
  constexpr auto directions = d3q19;
  std::array<Number, 19> f{};
  UNROLLED
  for (std::size_t q = 0; q < f.size(); ++q) {
    const Direction c = directions[q];
    f[q] = in(static_cast<int>(q) * n + (z - c.z + n) % n, (y - c.y + n) % n, (x - c.x + n) % n);
  }
  collide(f, out, n, omega, z, y, x);
}

}  // namespace bench
