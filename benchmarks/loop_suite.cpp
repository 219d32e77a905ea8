/// \file
/// Loops as users write them, with no constant(), hints or tuning, against the same loops in CUDA and OpenMP.
/// The 5-point stencil and the n-body loop are in lambda_suite.cpp.
#include <gridloom/gridloom.hpp>

#include "boltzmann.hpp"
#include "boltzmann_reference.hpp"
#include "loop_jobs.hpp"

namespace bench {
namespace {

using namespace gridloom;

/// A double's samples are rounded to float, which sets the least tolerance.
Job loop_job(const std::string& name, double bytes, double tolerance = 1e-7) {
  return {.name = name, .bytes = bytes, .tolerance = tolerance, .rounds = 3};
}

template <class Out, class Body>
Prepared lambda_loop(const Space& space, const Out& out, const Body& body, bool fast = false) {
  return {[=] { parallel_for(space, body, {.fast_math = fast}).wait(); }, [out] { return device_samples(out); }};
}

template <class Member, class... Args>
void against_loops(const Job& what, bool fast, const Prepared& lambda, const Judge& judge, Member member,
                   const Args&... arguments) {
  std::vector<Contender> contenders = cuda_loops(fast, judge, member, arguments...);
  contenders.insert(contenders.begin(), contender("lambda", lambda, judge));
  contenders.push_back(contender("OpenMP", openmp_loop(fast, member, arguments...), judge, 0.9));
  compare(what, contenders);
}

int stream_length() { return on_gpu() ? 1 << 27 : 1 << 25; }

void babel_stream(const std::string& name, StreamLoop loop) {
  if (!wanted(name)) return;
  const int n = stream_length();
  const double scalar = 0.4;
  const auto x = device_input<double>(0, n);
  const auto y = device_input<double>(1, n);
  const Array<double> out(n);
  const auto measure = [&](double of_x, double of_y, const auto& body) {
    const Judge judge = sample_judge(n, [&](int i) { return of_x * input_at(0, i) + of_y * input_at(1, i); });
    against_loops(loop_job(name, (of_y == 0 ? 16.0 : 24.0) * n), false, lambda_loop(n, out, body), judge,
                  &LoopPeers::stream, loop, scalar, n);
  };
  switch (loop) {
    case StreamLoop::copy: return measure(1, 0, [&](auto i) { out[i] = x[i]; });
    case StreamLoop::mul: return measure(scalar, 0, [&](auto i) { out[i] = scalar * x[i]; });
    case StreamLoop::add: return measure(1, 1, [&](auto i) { out[i] = x[i] + y[i]; });
    case StreamLoop::triad: return measure(1, scalar, [&](auto i) { out[i] = x[i] + scalar * y[i]; });
  }
}

void babel_dot() {
  const std::string name = "loop dot";
  if (!wanted(name)) return;
  const int n = stream_length();
  const auto x = device_input<double>(0, n);
  const auto y = device_input<double>(1, n);
  const Prepared lambda = scalar_job([&] {
    return static_cast<float>(reduce(
        n, 0.0, [&](auto i) { return x[i] * y[i]; }, [](auto a, auto b) { return a + b; }));
  });
  double exact = 0;
  for (std::int64_t i = 0; i < input_period; ++i) {
    const std::int64_t repeats = (n - i + input_period - 1) / input_period;
    exact += static_cast<double>(repeats) * input_at(0, i) * input_at(1, i);
  }
  against_loops(
      loop_job(name, 16.0 * n), false, lambda, [&](Floats result) { return relative_error(result[0], exact); },
      &LoopPeers::stream_dot, n);
}

void jacobi_sweep() {
  const std::string name = "loop Jacobi";
  if (!wanted(name)) return;
  const int n = on_gpu() ? 512 : 320;
  const auto in = device_input<double, 3>(0, {n, n, n});
  const Array<double, 3> out(in.shape());
  const Range inner{1, n - 1};
  const Prepared lambda = lambda_loop({inner, inner, inner}, out, [&](auto z, auto y, auto x) {
    out(z, y, x) = (in(z, y, x) + in(z, y, x - 1) + in(z, y, x + 1) + in(z, y - 1, x) + in(z, y + 1, x) +
                    in(z - 1, y, x) + in(z + 1, y, x)) *
                   (1.0 / 7);
  });
  const Judge judge = sample_judge(out.size(), [&](int i) {
    double total = input_at(0, i);
    for (const int stride : {1, n, n * n}) {
      if (i / stride % n % (n - 1) == 0) return 0.0;
      total += double{input_at(0, i - stride)} + input_at(0, i + stride);
    }
    return total / 7;
  });
  against_loops(loop_job(name, 16.0 * n * n * n), false, lambda, judge, &LoopPeers::jacobi, n);
}

void periodic_boltzmann(bool fast) {
  const std::string name = fast ? "loop fast Boltzmann" : "loop Boltzmann";
  if (!wanted(name)) return;
  const int n = on_gpu() ? 256 : 132;
  const int points = n * n * n;
  const float omega = 1.25f;
  const auto in = device_input<float, 3>(0, {19 * n, n, n});
  const Array<float, 3> out(in.shape());
  const Prepared lambda = lambda_loop(
      Shape{n, n, n}, out, [&](auto z, auto y, auto x) { periodic_step<Value<float>>(in, out, n, omega, z, y, x); },
      fast);
  const Judge judge = sample_judge(out.size(), [&](int i) {
    const auto behind = [&](int stride, int step) { return (i / stride + n - step) % n * stride; };
    std::array<double, 19> f{};
    for (std::size_t q = 0; q < f.size(); ++q) {
      const Direction c = d3q19[q];
      f[q] = input_at(0, static_cast<int>(q) * points + behind(n * n, c.z) + behind(n, c.y) + behind(1, c.x));
    }
    return reference_collision(f, omega)[static_cast<std::size_t>(i / points)];
  });
  against_loops(loop_job(name, 8.0 * 19 * points, 1e-5), fast, lambda, judge, &LoopPeers::boltzmann, n, omega);
}

void dense_product(bool fast) {
  const std::string name = fast ? "loop fast matrix product" : "loop matrix product";
  if (!wanted(name)) return;
  const int n = on_gpu() ? 4096 : 600;
  const auto a = device_input<float, 2>(0, {n, n});
  const auto b = device_input<float, 2>(1, {n, n});
  const Array<float, 2> out(a.shape());
  const auto body = [&](auto r, auto c) {
    Var<float> total = 0.0f;
    for_(n, [&](auto k) { total += a(r, k) * b(k, c); });
    out(r, c) = total;
  };
  const Judge judge = sample_judge(out.size(), [&](int i) {
    double total = 0;
    for (int k = 0; k < n; ++k) total += double{input_at(0, i / n * n + k)} * input_at(1, k * n + i % n);
    return total;
  });
  against_loops(loop_job(name, 0, 2e-5), fast, lambda_loop(out.shape(), out, body, fast), judge,
                &LoopPeers::matrix_product, n);
}

void sparse_product() {
  const std::string name = "loop CSR product";
  if (!wanted(name)) return;
  const Sparsity matrix = banded_matrix(on_gpu() ? 200 : 128);
  const Array<int> starts(matrix.starts);
  const Array<int> columns(matrix.columns);
  const std::int64_t rows = starts.size() - 1;
  const auto values = device_input<float>(0, columns.size());
  const auto x = device_input<float>(1, rows);
  const Array<float> out(rows);
  const Prepared lambda = lambda_loop(rows, out, [&](auto row) {
    Var<float> total = 0.0f;
    for_(starts[row], starts[row + 1], [&](auto k) { total += values[k] * x[columns[k]]; });
    out[row] = total;
  });
  const Judge judge = sample_judge(rows, [&](int row) {
    double total = 0;
    for (int k = 27 * row; k < 27 * (row + 1); ++k)
      total += double{input_at(0, k)} * input_at(1, matrix.columns[static_cast<std::size_t>(k)]);
    return total;
  });
  against_loops(loop_job(name, static_cast<double>(8 * columns.size() + 12 * rows), 1e-6), false, lambda, judge,
                &LoopPeers::csr_product, matrix);
}

const Suite loop_suite([] {
  babel_stream("loop copy", StreamLoop::copy);
  babel_stream("loop mul", StreamLoop::mul);
  babel_stream("loop add", StreamLoop::add);
  babel_stream("loop triad", StreamLoop::triad);
  babel_dot();
  jacobi_sweep();
  sparse_product();
  for (const bool fast : {false, true}) {
    dense_product(fast);
    periodic_boltzmann(fast);
  }
});

}  // namespace
}  // namespace bench
