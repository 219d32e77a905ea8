/// \file
/// A Lennard-Jones melt in a periodic box, in reduced units. An atom's x, y and z lie side by side.
#pragma once

#include <array>
#include <vector>

#include "formulas.hpp"
#include "sampled.hpp"

namespace bench::lennard_jones {

inline constexpr int lattice_side = 16;
inline constexpr int atoms = 4 * lattice_side * lattice_side * lattice_side;
inline constexpr double spacing = 1.6796;  ///< For a density of 0.8442.
inline constexpr double box = lattice_side * spacing;
inline constexpr double time_step = 0.005;
inline constexpr double cutoff = 2.5;
/// The radius of a neighbour list. Its margin over the cutoff lasts for ten steps from the start.
inline constexpr double reach = 2.8;
inline constexpr int cell_side = static_cast<int>(box / reach);
inline constexpr int cell_count = cell_side * cell_side * cell_side;
// At the start, a cell holds at most 32 atoms, and an atom has about 80 neighbours.
inline constexpr int cell_capacity = 64;
inline constexpr int list_capacity = 128;

/// A face-centred cubic lattice, shaken a little. All atoms are inside the box.
inline std::vector<double> start_positions() {
  std::vector<double> all;
  for (int atom = 0; atom < atoms; ++atom) {
    int cube = atom / 4;
    for (int axis = 0; axis < 3; ++axis, cube /= lattice_side) {
      const double in_cube = atom % 4 == 3 || atom % 4 == axis ? 0.25 : 0.75;
      all.push_back((cube % lattice_side + in_cube) * spacing + 0.1 * (input_at(0, std::ssize(all)) - 0.5));
    }
  }
  return all;
}

inline std::vector<double> start_velocities() {
  std::vector<double> all;
  while (std::ssize(all) < 3 * atoms) all.push_back(3 * (input_at(1, std::ssize(all)) - 0.5));
  return all;
}

/// The offset of atom i from the nearest image of atom j.
FORMULA auto separation(const auto& position, const auto& i, const auto& j) {
  const auto along = [&](int axis) {
    using std::rint;
    const auto d = position[3 * i + axis] - position[3 * j + axis];
    return d - box * rint(d * (1 / box));
  };
  return std::array{along(0), along(1), along(2)};
}

FORMULA auto squared(const auto& d) { return d[0] * d[0] + d[1] * d[1] + d[2] * d[2]; }

/// Adds a pair's force to an atom's, and half of the pair's energy.
FORMULA void add_pair(const auto& d, const auto& distance_squared, auto& force, auto& energy) {
  const auto inverse = 1.0 / distance_squared;
  const auto sixth = inverse * inverse * inverse;
  const auto factor = 48.0 * sixth * (sixth - 0.5) * inverse;
  for (std::size_t axis = 0; axis < 3; ++axis) force[axis] += factor * d[axis];
  energy += 2.0 * sixth * (sixth - 1.0);
}

/// Cell k of the 27 around a cell, itself included.
FORMULA auto cell_near(const auto& cell, const auto& k) {
  const auto moved = [](const auto& at, const auto& by) { return (at + by + cell_side - 1) % cell_side; };
  return (moved(cell / (cell_side * cell_side), k / 9) * cell_side + moved(cell / cell_side, k / 3 % 3)) * cell_side +
         moved(cell, k % 3);
}

}  // namespace bench::lennard_jones
