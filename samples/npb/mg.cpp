/// \file
/// MG: V-cycles of multigrid for Poisson's equation in a periodic cube. Each rank holds a slab of every grid, and
/// the library wraps around and exchanges the halos.
#include <array>
#include <span>

#include "npb/npb.hpp"
#include "npb/random.hpp"

namespace npb {
namespace {

using namespace gridloom;

using Cube = PartitionedArray<double, 3>;

Cube cube_of(const DeviceGroup& group, std::int64_t side) { return {group, {side, side, side}, Halo{1}}; }

/// An operator on 3 x 3 x 3 points: the weight of the centre, and of those across a face, an edge and a corner.
using Weights = std::array<double, 4>;
constexpr Weights laplacian{-8.0 / 3, 0, 1.0 / 6, 1.0 / 12};
constexpr Weights restriction{1.0 / 2, 1.0 / 4, 1.0 / 8, 1.0 / 16};
constexpr Weights smoother_a{-3.0 / 8, 1.0 / 32, -1.0 / 64, 0};
constexpr Weights smoother_b{-3.0 / 17, 1.0 / 33, -1.0 / 61, 0};

struct MgClass {
  std::int64_t side;
  int cycles;
  Weights smoother;
  double norm;  ///< As published.
};
constexpr std::array<MgClass, 5> mg_classes{{{32, 4, smoother_a, 0.5307707005734e-4},
                                             {128, 4, smoother_a, 0.6467329375339e-5},
                                             {256, 4, smoother_a, 0.2433365309069e-5},
                                             {256, 20, smoother_b, 0.1800564401355e-5},
                                             {512, 20, smoother_b, 0.5706732285740e-6}}};

/// Applies an operator to the points `at(dz, dy, dx)`. Those with a weight of 0 are not even loaded.
auto weighed(const Weights& weights, const auto& at) {
  // The points of one plane that lie 0, 1 or 2 steps from its middle.
  const auto ring = [&](int dz, std::size_t steps) -> Value<double> {
    if (steps == 0) return at(dz, 0, 0);
    if (steps == 1) return (at(dz, 0, -1) + at(dz, 0, 1)) + (at(dz, -1, 0) + at(dz, 1, 0));
    return (at(dz, -1, -1) + at(dz, -1, 1)) + (at(dz, 1, -1) + at(dz, 1, 1));
  };
  auto total = weights[0] * ring(0, 0);
  for (std::size_t steps = 1; steps < weights.size(); ++steps) {
    if (weights[steps] == 0) continue;
    auto points = ring(-1, steps - 1) + ring(1, steps - 1);
    if (steps < 3) points += ring(0, steps);
    total = fma(weights[steps], points, total);
  }
  return total;
}

/// r = v - A u. v may be r itself.
void find_residual(const Cube& u, const Cube& v, const Cube& r) {
  stencil(u, r, 1, Boundary::wrap,
          [&](auto window, auto z, auto y, auto x) { return v(z, y, x) - weighed(laplacian, window); });
}

/// u += S r.
void smooth(const Weights& smoother, const Cube& r, const Cube& u) {
  stencil(r, u, 1, Boundary::wrap,
          [&](auto window, auto z, auto y, auto x) { return u(z, y, x) + weighed(smoother, window); });
}

/// Coarse point i lies at fine point 2 i + 1.
void restrict_to(const Cube& fine, const Cube& coarse) {
  const auto planes = fine.anywhere(Boundary::wrap);
  const std::int64_t last = fine.extent(0) - 1;
  parallel_for(coarse.shape(), [&](auto z, auto y, auto x) {
    // Only a point's later neighbour can lie beyond the end.
    const auto place = [&](auto i, int offset) { return offset == 1 ? (2 * i + 2) & last : 2 * i + (1 + offset); };
    coarse(z, y, x) = weighed(
        restriction, [&](int dz, int dy, int dx) { return planes(2 * z + (1 + dz), place(y, dy), place(x, dx)); });
  });
}

/// Sets the fine grid to the interpolated coarse one, or adds that. A point takes two by two of a fine plane.
void interpolate(const Cube& coarse, const Cube& fine, bool adds) {
  const auto planes = coarse.anywhere(Boundary::wrap);
  const std::int64_t n = coarse.extent(0);
  parallel_for({2 * n, n, n}, [&](auto z, auto y, auto x) {
    // Fine plane z lies between these two coarse ones, which for an odd z are the same.
    const auto mean = [&](auto j, auto i) { return (planes((z - 1) >> 1, j, i) + planes(z >> 1, j, i)) / 2; };
    const auto up = (y - 1) & (n - 1);
    const auto left = (x - 1) & (n - 1);
    const auto own = mean(y, x);
    const auto beside = mean(y, left);
    const auto above = (mean(up, x) + own) / 2;
    const auto at = [&](int k) { return fine(z, 2 * y + k / 2, 2 * x + k % 2); };
    const auto result = [&](int k, const auto& value) { return adds ? at(k) + value : value; };
    // With every load before the first store, they can all be under way at once.
    const std::array results{result(0, ((mean(up, left) + beside) / 2 + above) / 2), result(1, above),
                             result(2, (beside + own) / 2), result(3, own)};
    for (int k = 0; const auto& each : results) at(k++) = each;
  });
}

/// The grids of one level: the unknowns, and their residual.
struct Level {
  Cube u;
  Cube r;
};

/// What a V-cycle makes of the error on the first of the `coarser` levels, given the residual on the one above.
const Cube& coarse_correction(const Weights& smoother, const Cube& fine_residual, std::span<const Level> coarser) {
  const auto& [u, r] = coarser.front();
  restrict_to(fine_residual, r);
  if (coarser.size() > 1) {
    interpolate(coarse_correction(smoother, r, coarser.subspan(1)), u, false);
    find_residual(u, r, r);
  } else {
    u.fill(0);
  }
  smooth(smoother, r, u);
  return u;
}

/// 1 where a cube of random numbers has its ten largest, -1 at its ten smallest, and otherwise 0.
Cube point_charges(const DeviceGroup& group, std::int64_t side) {
  const Cube v = cube_of(group, side);
  const Sequence sequence(usual_seed, v.size(), 1);
  parallel_for(v.shape(), [&](auto z, auto y, auto x) {
    auto state = sequence.start_of((z * side + y) * side + x);
    v(z, y, x) = draw(state);
  });
  // No number occurs twice, so each pass finds the next largest.
  const auto tenth_largest = [&](double sign) {
    double found = 1;
    for (int k = 0; k < 10; ++k) {
      const auto candidate = [&](auto z, auto y, auto x) {
        return select(sign * v(z, y, x) < found, sign * v(z, y, x), -1.0);
      };
      found = reduce(v.shape(), -1.0, candidate, [](auto a, auto b) { return max(a, b); });
    }
    return found;
  };
  const double high = tenth_largest(1);
  const double low = -tenth_largest(-1);
  parallel_for(v.shape(), [&](auto z, auto y, auto x) {
    v(z, y, x) = cast<double>(v(z, y, x) >= high) - cast<double>(v(z, y, x) <= low);
  });
  return v;
}

}  // namespace

Result mg(const DeviceGroup& group, ProblemClass size) {
  const MgClass& problem = mg_classes.at(size);
  const std::int64_t points = problem.side * problem.side * problem.side;
  require_room(group, 27 * points, 8 * points);
  const Cube v = point_charges(group, problem.side);
  const Cube u = cube_of(group, problem.side);
  const Cube r = cube_of(group, problem.side);
  std::vector<Level> coarser;
  for (std::int64_t side = problem.side / 2; side >= 2; side /= 2)
    coarser.push_back({cube_of(group, side), cube_of(group, side)});
  const Array<double> squares(1);
  const Graph cycle = capture([&] {
    interpolate(coarse_correction(problem.smoother, r, coarser), u, true);
    find_residual(u, v, r);
    smooth(problem.smoother, r, u);
    find_residual(u, v, r);
  });
  // The benchmark times the norm at the start too.
  const auto run = [&](int cycles) {
    find_residual(u, v, r);
    dot(r, r, into(squares));
    cycle.run(cycles);
    dot(r, r, into(squares));
  };
  run(1);
  u.fill(0);
  const double seconds = seconds_for(group, [&] { run(problem.cycles); });

  const double norm = std::sqrt(host_value(squares[0]) / static_cast<double>(points));
  return {.value = norm,
          .verified = agrees(norm, problem.norm, 1e-8),
          .seconds = seconds,
          .operations = static_cast<double>(58 * problem.cycles * points),
          .details = {}};
}

}  // namespace npb
