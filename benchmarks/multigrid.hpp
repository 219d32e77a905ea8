/// \file
/// V-cycles for Poisson's equation on a cube whose faces are 0, for lambdas and their twin alike.
#pragma once

#include <vector>

#include "formulas.hpp"

namespace bench::multigrid {

/// A grid of n^3 cells, with a value at each vertex.
template <class Field>
struct Level {
  int n;
  Field u;
  Field f;  ///< The right-hand side, times the square of the spacing.
  Field scratch;
};

FORMULA auto residual(const auto& u, const auto& f, const auto& z, const auto& y, const auto& x) {
  return f(z, y, x) - 6.0 * u(z, y, x) + u(z, y, x - 1) + u(z, y, x + 1) + u(z, y - 1, x) + u(z, y + 1, x) +
         u(z - 1, y, x) + u(z + 1, y, x);
}

/// Full weighting around a coarse point, times 4 for the doubled spacing.
FORMULA auto restricted(const auto& fine, const auto& z, const auto& y, const auto& x) {
  const auto row = [&](const auto& k, const auto& j) {
    return fine(k, j, 2 * x - 1) + 2.0 * fine(k, j, 2 * x) + fine(k, j, 2 * x + 1);
  };
  const auto plane = [&](const auto& k) { return row(k, 2 * y - 1) + 2.0 * row(k, 2 * y) + row(k, 2 * y + 1); };
  return (plane(2 * z - 1) + 2.0 * plane(2 * z) + plane(2 * z + 1)) * 0.0625;
}

/// Trilinear interpolation at a fine point. An even index takes one coarse point twice.
FORMULA auto interpolated(const auto& coarse, const auto& z, const auto& y, const auto& x) {
  const auto row = [&](const auto& k, const auto& j) { return coarse(k, j, x / 2) + coarse(k, j, (x + 1) / 2); };
  const auto plane = [&](const auto& k) { return row(k, y / 2) + row(k, (y + 1) / 2); };
  return (plane(z / 2) + plane((z + 1) / 2)) * 0.125;
}

/// Improves u at `depth`, with two sweeps of Jacobi's method, damped by 6/7, on the way down and two on the way up.
/// `each(n, body)` runs body(z, y, x) at the inner vertices of a level.
template <class Field, class Each>
void v_cycle(const std::vector<Level<Field>>& levels, const Each& each, std::size_t depth = 0) {
  const Level<Field>& fine = levels[depth];
  const auto sweep = [&](const Field& from, const Field& to) {
    each(fine.n,
         [&](auto z, auto y, auto x) { to(z, y, x) = from(z, y, x) + residual(from, fine.f, z, y, x) * (1.0 / 7); });
  };
  sweep(fine.u, fine.scratch);
  sweep(fine.scratch, fine.u);
  if (depth + 1 < levels.size()) {
    const Level<Field>& coarse = levels[depth + 1];
    each(fine.n, [&](auto z, auto y, auto x) { fine.scratch(z, y, x) = residual(fine.u, fine.f, z, y, x); });
    each(coarse.n, [&](auto z, auto y, auto x) {
      coarse.f(z, y, x) = restricted(fine.scratch, z, y, x);
      coarse.u(z, y, x) = 0.0;
    });
    v_cycle(levels, each, depth + 1);
    each(fine.n, [&](auto z, auto y, auto x) { fine.u(z, y, x) += interpolated(coarse.u, z, y, x); });
  }
  sweep(fine.u, fine.scratch);
  sweep(fine.scratch, fine.u);
}

}  // namespace bench::multigrid
