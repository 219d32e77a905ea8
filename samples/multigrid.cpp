/// \file
/// Multigrid for Poisson's equation in a cube. A V-cycle is dozens of launches, most of them on tiny grids. Captured as
/// a graph, those run inside one kernel, and the device itself decides when to stop.
#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <fstream>
#include <numbers>

#include <gridloom/gridloom.hpp>

#include "support/command_line.hpp"

namespace {

using namespace gridloom;

using Field = Array<float, 3>;

/// A grid of n^3 cells, with a value at each vertex. Those on its faces stay 0.
struct Level {
  explicit Level(std::int64_t n)
      : inside{Range{1, n}, Range{1, n}, Range{1, n}}, u(Shape{n + 1, n + 1, n + 1}), f(u.shape()), spare(u.shape()) {}

  /// What is left of f - A v at a vertex.
  auto residual(const Field& v, auto z, auto y, auto x) const {
    return f(z, y, x) - 6 * v(z, y, x) + v(z, y, x - 1) + v(z, y, x + 1) + v(z, y - 1, x) + v(z, y + 1, x) +
           v(z - 1, y, x) + v(z + 1, y, x);
  }

  Space inside;
  Field u;
  Field f;  ///< The right-hand side, times the square of the spacing.
  Field spare;
};

/// Two sweeps of damped Jacobi, from u and back.
void smooth(const Level& level, const Parameter<float>& damping) {
  for (const auto& [from, to] : {std::pair(level.u, level.spare), std::pair(level.spare, level.u)}) {
    parallel_for(level.inside, [&, from = from, to = to](auto z, auto y, auto x) {
      to(z, y, x) = from(z, y, x) + damping / 6 * level.residual(from, z, y, x);
    });
  }
}

/// The coarse level is to solve for the fine one's residual, averaged with weights of 1, 2, 1 along each axis.
void restrict_residual(const Level& fine, const Level& coarse) {
  parallel_for(fine.inside, [&](auto z, auto y, auto x) { fine.spare(z, y, x) = fine.residual(fine.u, z, y, x); });
  parallel_for(coarse.inside, [&](auto z, auto y, auto x) {
    const auto weighed = [](auto at, auto value) { return value(2 * at - 1) + 2 * value(2 * at) + value(2 * at + 1); };
    const auto row = [&](auto k, auto j) { return weighed(x, [&](auto i) { return fine.spare(k, j, i); }); };
    const auto plane = [&](auto k) { return weighed(y, [&](auto j) { return row(k, j); }); };
    coarse.f(z, y, x) = weighed(z, plane) / 16;  // The weights add up to 64, and the spacing's square grows 4 times.
  });
  parallel_for(coarse.inside, [&](auto z, auto y, auto x) { coarse.u(z, y, x) = 0; });
}

/// Adds the coarse level's solution, interpolated. An even index takes one coarse vertex twice.
void correct(const Level& fine, const Level& coarse) {
  parallel_for(fine.inside, [&](auto z, auto y, auto x) {
    const auto row = [&](auto k, auto j) { return coarse.u(k, j, x / 2) + coarse.u(k, j, (x + 1) / 2); };
    const auto plane = [&](auto k) { return row(k, y / 2) + row(k, (y + 1) / 2); };
    fine.u(z, y, x) += (plane(z / 2) + plane((z + 1) / 2)) / 8;
  });
}

void v_cycle(std::span<const Level> levels, const Parameter<float>& damping) {
  smooth(levels[0], damping);
  if (levels.size() > 1) {
    restrict_residual(levels[0], levels[1]);
    v_cycle(levels.subspan(1), damping);
    correct(levels[0], levels[1]);
  }
  smooth(levels[0], damping);
}

void solve(std::int64_t n, const std::string& drawing) {
  sample::require(n <= 512 && std::has_single_bit(static_cast<std::uint64_t>(n)),
                  "the size must be a power of two, up to 512");
  std::vector<Level> levels;
  for (std::int64_t cells = n; cells >= 2; cells /= 2) levels.emplace_back(cells);
  const Level& top = levels[0];

  // This wave is an eigenvector of the grid's Laplacian, so it is the exact solution of the discrete problem.
  const double angle = std::numbers::pi / static_cast<double>(n);
  const auto wave = [&](auto z, auto y, auto x) {
    const auto along = [&](auto k) { return sin(static_cast<float>(angle) * cast<float>(k)); };
    return along(z) * along(y) * along(x);
  };
  const auto eigenvalue = static_cast<float>(6 * (1 - std::cos(angle)));
  parallel_for(top.inside, [&](auto z, auto y, auto x) { top.f(z, y, x) = eigenvalue * wave(z, y, x); });

  const Parameter<float> damping(6.0f / 7);
  const Array<float> worst(1);
  const Graph cycle = capture([&] {
    v_cycle(levels, damping);
    reduce(
        top.inside, 0.0f, [&](auto z, auto y, auto x) { return abs(top.u(z, y, x) - wave(z, y, x)); },
        [](auto a, auto b) { return max(a, b); }, into(worst));
  });
  if (!drawing.empty())
    sample::require(static_cast<bool>(std::ofstream(drawing) << cycle << std::flush), "could not write " + drawing);

  // Rounding limits a float's accuracy on a fine grid.
  const float goal = std::max(1e-4f, 1e-7f / eigenvalue);
  const std::int64_t cycles = cycle.run_until([&] { return worst[0] < goal; }, 30);
  const float error = worst[0];
  fmt::print("device: {}\nlevels: {}\nlaunches_per_cycle: {}\ncycles: {}\nerror: {:.3e}\n", worst.device().name(),
             levels.size(), cycle.launches(), cycles, error);
  sample::require(error < goal, "the cycles did not converge");
}

}  // namespace

int main(int argc, char** argv) {
  std::int64_t size = 32;
  std::string drawing;
  return sample::run(argc, argv, "Solves Poisson's equation by multigrid, and compares with the exact solution.",
                     {{"--size", &size, "Cells along each edge: a power of two", 2},
                      {"--graph", &drawing, "Where to write a V-cycle's graph, for Graphviz"}},
                     [&] { solve(size, drawing); });
}
