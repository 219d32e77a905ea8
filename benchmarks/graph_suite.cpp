/// \file
/// Graphs against the calls that they captured, against loops that are fused by hand, and against CUDA's graphs.
#include <fmt/core.h>

#include <numeric>

#include <gridloom/gridloom.hpp>

#include "loop_jobs.hpp"
#include "peers/graph_peers.hpp"

namespace bench {
namespace {

using namespace gridloom;

/// A job that makes the calls, or replays them, and then waits. Its result is the samples of `out`.
template <class T>
Prepared made(bool replayed, const Array<T>& out, const std::function<void()>& calls) {
  const auto result = [out] { return device_samples(out); };
  if (replayed) return {[graph = capture(calls)] { graph.run().wait(); }, result};
  return {[calls] {
            calls();
            current_stream().wait();
          },
          result};
}

void chains(const std::string& name, Chain chain) {
  if (!wanted(name)) return;
  const auto ours = [&](bool replayed) {
    const auto x = device_input<float>(0, Chain::points);
    const Array<float> y(Chain::points);
    const auto step = [chain](const Array<float>& from, const Array<float>& to) {
      parallel_for(Chain::points,
                   [&](auto i) { to[i] = Chain::factor * from[chain.neighbours ? (i + 1) % Chain::points : i] + 1; });
    };
    return made(replayed, x, [=] {
      for (int k = 0; k < Chain::steps; k += 2) {
        step(x, y);
        step(y, x);
      }
    });
  };
  const double decay = std::pow(double{Chain::factor}, Chain::steps);
  const Judge judge = sample_judge(Chain::points, [&](int i) {
    return decay * input_at(0, chain.neighbours ? (i + Chain::steps) % Chain::points : i) +
           (1 - decay) / (1 - double{Chain::factor});
  });
  compare({.name = name, .tolerance = 1e-5},
          {contender("graph", ours(true), judge), contender("direct calls", ours(false), judge),
           contender("CUDA graph", CUDA(chain(chain, true)), judge, 1.2)});
  if (const Prepared stream = CUDA(chain(chain, false)); stream.run) {
    compare({.name = name + ", not captured", .tolerance = 1e-5},
            {contender("direct calls", ours(false), judge), contender("CUDA stream", stream, judge, 0.9)});
  }
}

/// Power iteration on a ring of springs: two loops and two reductions for each step.
void small_steps(int n) {
  const std::string name = fmt::format("graph small steps, {}", n);
  if (!wanted(name)) return;
  constexpr int steps = 25;
  const auto ours = [&](bool replayed) {
    const auto x = device_input<float>(0, n);
    return made(replayed, x, [n, x, y = Array<float>(n), total = Array<float>(1), length = Array<float>(1)] {
      for (int k = 0; k < steps; ++k) {
        sum(x, into(total));
        parallel_for(n, [&](auto i) { y[i] = x[(i + 1) % n] + 2 * x[i] + x[(i + n - 1) % n] - total[0] / n; });
        norm(y, into(length));
        parallel_for(n, [&](auto i) { x[i] = y[i] / length[0]; });
      }
    });
  };
  const auto size = static_cast<std::size_t>(n);
  std::vector<double> x(size);
  std::vector<double> y(size);
  for (std::size_t i = 0; i < size; ++i) x[i] = input_at(0, static_cast<int>(i));
  for (int k = 0; k < steps; ++k) {
    const double mean = std::accumulate(x.begin(), x.end(), 0.0) / n;
    for (std::size_t i = 0; i < size; ++i) y[i] = x[(i + 1) % size] + 2 * x[i] + x[(i + size - 1) % size] - mean;
    const double length = std::sqrt(std::inner_product(y.begin(), y.end(), y.begin(), 0.0));
    for (std::size_t i = 0; i < size; ++i) x[i] = y[i] / length;
  }
  const Judge judge = sample_judge(n, [&](int i) { return x[static_cast<std::size_t>(i)]; });
  compare({.name = name, .tolerance = 1e-5},
          {contender("graph", ours(true), judge), contender("direct calls", ours(false), judge, on_gpu() ? 0 : 4)});
}

void five_loops() {
  const std::string name = "graph five large loops";
  if (!wanted(name)) return;
  const std::int64_t n = large_size() / 4;
  const auto x = device_input<float>(0, n);
  const auto y = device_input<float>(1, n);
  const auto apart = [&](bool replayed) {
    const Array<float> out(n);
    return made(replayed, out, [=] {
      const Array<float> mean(n);
      parallel_for(n, [&](auto i) { mean[i] = 0.5f * (x[i] + y[i]); });
      const Array<float> gap(n);
      parallel_for(n, [&](auto i) { gap[i] = x[i] - mean[i]; });
      parallel_for(n, [&](auto i) { gap[i] = gap[i] * gap[i] + 1; });
      parallel_for(n, [&](auto i) { out[i] = mean[i] / gap[i]; });
      parallel_for(n, [&](auto i) { out[i] = max(out[i], 0.25f); });
    });
  };
  const Array<float> out(n);
  const Prepared by_hand = made(false, out, [=] {
    parallel_for(n, [&](auto i) {
      const auto mean = 0.5f * (x[i] + y[i]);
      const auto gap = x[i] - mean;
      out[i] = max(mean / (gap * gap + 1), 0.25f);
    });
  });
  const Judge judge = sample_judge(n, [](int i) {
    const double gap = (double{input_at(0, i)} - input_at(1, i)) / 2;
    return std::max((input_at(0, i) - gap) / (gap * gap + 1), 0.25);
  });
  compare({name, 12.0 * static_cast<double>(n)},
          {contender("graph", apart(true), judge), contender("fused by hand", by_hand, judge, 0.95),
           contender("direct calls", apart(false), judge)});
}

/// Poisson's equation with five points on a square.
LinearSystem poisson(int side) {
  LinearSystem system{{{0}, {}}, {}};
  for (int row = 0; row < side * side; ++row) {
    for (const int step : {-side, -1, 0, 1, side}) {
      const int column = row + step;
      if (column < 0 || column >= side * side || (std::abs(step) == 1 && column / side != row / side)) continue;
      system.pattern.columns.push_back(column);
      system.values.push_back(step == 0 ? 4 : -1);
    }
    system.pattern.starts.push_back(static_cast<int>(system.values.size()));
  }
  return system;
}

std::vector<double> solve_on_host(const LinearSystem& system, int iterations) {
  const std::size_t n = system.pattern.starts.size() - 1;
  std::vector<double> x(n);
  std::vector<double> r(n);
  std::vector<double> q(n);
  for (std::size_t i = 0; i < n; ++i) r[i] = input_at(0, static_cast<int>(i));
  std::vector<double> p = r;
  const auto inner = [](const auto& a, const auto& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  };
  for (int k = 0; k < iterations; ++k) {
    for (std::size_t i = 0, at = 0; i < n; ++i) {
      for (q[i] = 0; std::cmp_less(at, system.pattern.starts[i + 1]); ++at)
        q[i] += system.values[at] * p[static_cast<std::size_t>(system.pattern.columns[at])];
    }
    const double squares = inner(r, r);
    const double step = squares / inner(p, q);
    for (std::size_t i = 0; i < n; ++i) {
      x[i] += step * p[i];
      r[i] -= step * q[i];
    }
    const double turn = inner(r, r) / squares;
    for (std::size_t i = 0; i < n; ++i) p[i] = r[i] + turn * p[i];
  }
  return x;
}

void conjugate_gradient(int digits) {
  const std::string name = fmt::format("graph CG 10^{}", digits);
  if (!wanted(name)) return;
  constexpr int iterations = 20;
  const int side = static_cast<int>(std::pow(10.0, digits / 2.0));
  const int n = side * side;
  const LinearSystem system = poisson(side);
  const CsrMatrix<double> a({n, n}, system.pattern.starts, system.pattern.columns, system.values);
  const auto b = device_input<double>(0, n);
  const auto ours = [&](bool replayed) {
    const Array<double> x(n);
    return made(replayed, x, [=, r = Array<double>(n), p = Array<double>(n), q = Array<double>(n)] {
      parallel_for(n, [&](auto i) {
        x[i] = 0;
        p[i] = r[i] = b[i];
      });
      Array<double> squares = dot(r, r, on_device);
      for (int k = 0; k < iterations; ++k) {
        matmul(a, p, q);
        const Array<double> curvature = dot(p, q, on_device);
        parallel_for(n, [&](auto i) { x[i] += squares[0] / curvature[0] * p[i]; });
        parallel_for(n, [&](auto i) { r[i] -= squares[0] / curvature[0] * q[i]; });
        const Array<double> before = std::exchange(squares, dot(r, r, on_device));
        parallel_for(n, [&](auto i) { p[i] = r[i] + squares[0] / before[0] * p[i]; });
      }
    });
  };
  const std::vector<double> exact = solve_on_host(system, iterations);
  const Judge judge = sample_judge(n, [&](int i) { return exact[static_cast<std::size_t>(i)]; });
  compare({.name = name, .operations = iterations},
          {contender("graph", ours(true), judge), contender("direct calls", ours(false), judge),
           contender("cuSPARSE, cuBLAS and a CUDA graph", CUDA(conjugate_gradient(system, iterations)), judge, 1.2)});
}

const Suite graph_suite([] {
  chains("graph chain", {.neighbours = false});
  chains("graph chain of neighbours", {.neighbours = true});
  for (const int n : {256, 4096, 65536}) small_steps(n);
  five_loops();
  for (int digits = 4; digits <= 7; ++digits) conjugate_gradient(digits);
});

}  // namespace
}  // namespace bench
