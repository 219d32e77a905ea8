/// \file
/// A whole program on a CPU: steps of a lattice Boltzmann cavity, with bounce-back at its walls.
#include <gridloom/gridloom.hpp>

#include "boltzmann_reference.hpp"
#include "cavity.hpp"
#include "loop_jobs.hpp"

namespace bench::cavity {
namespace {

using namespace gridloom;

Event advance(const Array<std::uint8_t, 3>& kind, const Array<double, 3>& in, const Array<double, 3>& out, int n) {
  const Range inner{1, n - 1};
  return parallel_for({inner, inner, inner}, [&](auto z, auto y, auto x) {
    std::array<Value<double>, 19> f{};
    for (std::size_t q = 0; q < f.size(); ++q) {
      const Direction c = d3q19[q];
      const auto source = kind(z - c.z, y - c.y, x - c.x);
      Var<double> arriving;
      if_(source == fluid, [&] { arriving = in(static_cast<int>(q) * n + z - c.z, y - c.y, x - c.x); }).else_([&] {
        arriving = in(opposite(q) * n + z, y, x) + select(source == lid, lid_push(c), 0.0);
      });
      f[q] = arriving;
    }
    collide(f, out, n, omega, z, y, x);
  });
}

/// One step that pushes each population to where it goes, whereas the program pulls.
void reference_step(std::vector<double>& populations, const std::vector<std::uint8_t>& kind, int n) {
  const std::size_t points = kind.size();
  std::vector<double> moved = populations;
  for (std::size_t q = 0; q < d3q19.size(); ++q) {
    const Direction c = d3q19[q];
    const auto is_reverse = [&](const Direction& d) { return d.z == -c.z && d.y == -c.y && d.x == -c.x; };
    const auto back = static_cast<std::size_t>(std::find_if(d3q19.begin(), d3q19.end(), is_reverse) - d3q19.begin());
    const std::int64_t offset = (c.z * n + c.y) * n + c.x;
    for (std::size_t i = 0; i < points; ++i) {
      if (kind[i] != fluid) continue;
      const std::size_t to = i + static_cast<std::size_t>(offset);
      const double loss = kind[to] == lid ? 6 * c.weight * c.x * lid_speed : 0;
      moved[kind[to] == fluid ? q * points + to : back * points + i] = populations[q * points + i] - loss;
    }
  }
  for (std::size_t i = 0; i < points; ++i) {
    if (kind[i] != fluid) continue;
    std::array<double, 19> f{};
    for (std::size_t q = 0; q < f.size(); ++q) f[q] = moved[q * points + i];
    f = reference_collision(f, omega);
    for (std::size_t q = 0; q < f.size(); ++q) populations[q * points + i] = f[q];
  }
}

// Each run carries the flow on from the one before, and the first is checked.
const Suite cavity_suite([] {
  const std::string name = "program cavity";
  if (!wanted(name) || on_gpu()) return;
  const int n = 130;
  const int steps = 4;
  const std::vector<std::uint8_t> host_kind = kinds(n);
  std::vector<double> exact = start(n);
  const Array<std::uint8_t, 3> kind(Shape{n, n, n}, host_kind);
  Array<double, 3> now(Shape{19 * n, n, n}, exact);
  Array<double, 3> next = now.clone();
  const auto run = [&] {
    Event last;
    for (int step = 0; step < steps; ++step) {
      last = advance(kind, now, next, n);
      std::swap(now, next);
    }
    last.wait();
  };
  for (int step = 0; step < steps; ++step) reference_step(exact, host_kind, n);
  const Judge judge = sample_judge(now.size(), [&](int i) { return exact[static_cast<std::size_t>(i)]; });
  compare({.name = name, .tolerance = 1e-7, .rounds = 5},
          {contender("lambdas", {run, [&] { return device_samples(now); }}, judge),
           contender("OpenMP", OPENMP(cavity(n, steps)), judge, 0.9)});
});

}  // namespace
}  // namespace bench::cavity
