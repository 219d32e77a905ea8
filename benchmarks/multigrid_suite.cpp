/// \file
/// A whole program on a CPU: multigrid V-cycles, each followed by the residual's norm. The small grid is mostly
/// launches.
#include <fmt/core.h>

#include <gridloom/gridloom.hpp>

#include "loop_jobs.hpp"
#include "multigrid.hpp"

namespace bench::multigrid {
namespace {

using namespace gridloom;

/// A serial V-cycle on flat indices, which shares no formula with the program.
class Reference {
 public:
  explicit Reference(int n) : n_(n), side_(n + 1), u_(static_cast<std::size_t>(side_ * side_ * side_)), f_(u_) {}

  [[nodiscard]] double& u(int i) { return u_[static_cast<std::size_t>(i)]; }
  [[nodiscard]] double& f(int i) { return f_[static_cast<std::size_t>(i)]; }

  [[nodiscard]] std::vector<double> defects() {
    std::vector<double> all(u_.size());
    inside([&](int i) {
      double defect = f(i);
      for (const int stride : {1, side_, side_ * side_}) defect += u(i - stride) - 2 * u(i) + u(i + stride);
      all[static_cast<std::size_t>(i)] = defect;
    });
    return all;
  }

  void cycle() {
    smooth();
    if (n_ > 2) {
      Reference coarse(n_ / 2);
      const std::vector<double> defect = defects();
      links(coarse,
            [&](int i, int c, double weight) { coarse.f(c) += weight / 2 * defect[static_cast<std::size_t>(i)]; });
      coarse.cycle();
      links(coarse, [&](int i, int c, double weight) { u(i) += weight * coarse.u(c); });
    }
    smooth();
  }

 private:
  void inside(const auto& visit) const {
    for (int z = 1; z < n_; ++z) {
      for (int y = 1; y < n_; ++y) {
        for (int x = 1; x < n_; ++x) visit((z * side_ + y) * side_ + x);
      }
    }
  }

  /// Visits each entry of the interpolation matrix: a fine point, a coarse one, and a weight.
  void links(const Reference& coarse, const auto& visit) const {
    const std::array<std::pair<int, double>, 3> hat{{{-1, 0.5}, {0, 1.0}, {1, 0.5}}};
    coarse.inside([&, m = coarse.side_](int c) {
      const int centre = 2 * ((c / m / m * side_ + c / m % m) * side_ + c % m);
      for (const auto& [dz, wz] : hat) {
        for (const auto& [dy, wy] : hat) {
          for (const auto& [dx, wx] : hat) visit(centre + (dz * side_ + dy) * side_ + dx, c, wz * wy * wx);
        }
      }
    });
  }

  void smooth() {
    for (int sweep = 0; sweep < 2; ++sweep) {
      const std::vector<double> defect = defects();
      for (std::size_t i = 0; i < u_.size(); ++i) u_[i] += defect[i] / 7;
    }
  }

  int n_;
  int side_;
  std::vector<double> u_;
  std::vector<double> f_;
};

Judge reference_judge(int n, int cycles) {
  const int size = (n + 1) * (n + 1) * (n + 1);
  Reference exact(n);
  for (int i = 0; i < size; ++i) exact.f(i) = input_at(0, i);
  for (int cycle = 0; cycle < cycles; ++cycle) exact.cycle();
  double squares = 0;
  for (const double defect : exact.defects()) squares += defect * defect;
  return sample_judge(size, [&](int i) { return exact.u(i); }, {std::sqrt(squares)});
}

Space inner_vertices(int n) { return {Range{1, n}, Range{1, n}, Range{1, n}}; }

/// Each run carries on from the one before, and the first is checked.
Prepared with_lambdas(int n, int cycles, bool replayed) {
  using Field = Array<double, 3>;
  std::vector<Level<Field>> levels;
  for (int cells = n; cells >= 2; cells /= 2) {
    const Shape shape{cells + 1, cells + 1, cells + 1};
    levels.push_back({cells, Field(shape), device_input<double, 3>(0, shape), Field(shape)});
  }
  const Array<double> squares(1);
  std::function<void()> cycle = [=] {
    const auto squared_residual = [&](auto z, auto y, auto x) {
      const auto r = residual(levels[0].u, levels[0].f, z, y, x);
      return r * r;
    };
    v_cycle(levels, [](int cells, const auto& body) { parallel_for(inner_vertices(cells), body); });
    reduce(
        inner_vertices(n), 0.0, squared_residual, [](auto a, auto b) { return a + b; }, into(squares));
  };
  if (replayed) cycle = [graph = capture(cycle)] { graph.run(); };
  const auto left = std::make_shared<double>();
  return {[=] {
            for (int k = 0; k < cycles; ++k) {
              cycle();
              *left = std::sqrt(squares.to_vector()[0]);
            }
          },
          [=] {
            std::vector<float> values = device_samples(levels[0].u);
            values.push_back(static_cast<float>(*left));
            return values;
          }};
}

void v_cycles(int n, bool replayed) {
  const std::string name = fmt::format("{} multigrid {}^3", replayed ? "graph" : "program", n);
  if (!wanted(name) || on_gpu()) return;
  const int cycles = 2;
  const Judge judge = reference_judge(n, cycles);
  compare({.name = name, .tolerance = 2e-7, .rounds = 5},
          {contender(replayed ? "graph" : "lambdas", with_lambdas(n, cycles, replayed), judge),
           contender("OpenMP", OPENMP(multigrid(n, cycles)), judge, 0.9)});
}

const Suite multigrid_suite([] {
  for (const bool replayed : {false, true}) {
    v_cycles(256, replayed);
    v_cycles(32, replayed);
  }
});

}  // namespace
}  // namespace bench::multigrid
