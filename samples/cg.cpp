/// \file
/// Jacobi-preconditioned conjugate gradient. An iteration is a graph, which the device repeats until it has converged.
#include <fmt/core.h>

#include <gridloom/gridloom.hpp>

#include "support/command_line.hpp"
#include "support/matrix_market.hpp"

namespace {

using namespace gridloom;

using Matrix = CsrMatrix<double>;

/// r . z and r . r, from one pass.
struct Products {
  double rz;
  double rr;
};
GRIDLOOM_STRUCT(Products, rz, rr);

/// Improves x until the residual's norm is down to `goal`, or `limit` iterations are done. Gives how many were.
std::int64_t iterate(const Matrix& a, const Array<double>& diagonal, const Array<double>& x, const Array<double>& r,
                     double goal, std::int64_t limit) {
  const std::int64_t n = a.extent(0);
  const Array<double> p(n);
  const Array<Products> before(1);
  const Array<Products> now(1);
  const auto update_products = [&] {
    reduce(
        n, Products{}, [&](auto i) { return make<Products>(r[i] * r[i] / diagonal[i], r[i] * r[i]); },
        [](auto u, auto v) { return make<Products>(u.rz + v.rz, u.rr + v.rr); }, into(now));
  };
  // The two updates and the reduction after them become one kernel. For a small matrix, so does everything.
  const Graph iteration = capture([&] {
    parallel_for(
        n, [&](auto i) { p[i] = r[i] / diagonal[i] + select(before[0].rz != 0, now[0].rz / before[0].rz, 0) * p[i]; });
    const Array<double> q = matmul(a, p);
    const Array<double> pq = dot(p, q, on_device);
    copy(now, before);
    parallel_for(n, [&](auto i) { x[i] += before[0].rz / pq[0] * p[i]; });
    parallel_for(n, [&](auto i) { r[i] -= before[0].rz / pq[0] * q[i]; });
    update_products();
  });
  update_products();
  // A NaN ends the iteration too.
  return iteration.run_until([&] { return !(now[0].rr > goal * goal); }, limit);
}

/// The same system with entries near 1, so that squares neither overflow nor underflow. A power of two loses no bits.
sample::SparseMatrix rescaled(sample::SparseMatrix matrix) {
  double largest = 0;
  for (const double value : matrix.values) largest = std::max(largest, std::abs(value));
  int exponent = 0;
  std::frexp(largest, &exponent);
  for (double& value : matrix.values) value = std::ldexp(value, -exponent);
  return matrix;
}

void solve(const std::string& file, double tolerance, std::int64_t limit) {
  const sample::SparseMatrix rows = rescaled(sample::read_matrix_market(file));
  const std::int64_t n = std::ssize(rows.starts) - 1;
  const Matrix a({n, n}, rows.starts, rows.columns, rows.values);
  if (limit == 0) limit = std::max<std::int64_t>(1000, 10 * n);
  const Array<double> diagonal(n);
  parallel_for(n, [&](auto i) {
    for (auto k : range(a.starts()[i], a.starts()[i + 1])) {
      if (a.columns()[k] == i) diagonal[i] = a.values()[k];
    }
  });
  const Array<double> ones(n);
  ones.fill(1);
  const Array<double> b = matmul(a, ones);
  const Extremum<double> least = *argmin(diagonal);
  sample::require(least.value > 0, fmt::format("the diagonal entry of row {} is not positive, so the matrix is not "
                                               "positive definite, and conjugate gradient does not converge",
                                               least.index + 1));
  const double scale = norm(b);
  sample::require(scale > 0, "every row sums to 0, so the matrix is singular");

  // The residual that the iteration updates drifts from the true one. Where that matters, start again from the latter.
  const Array<double> x(n);
  const Array<double> r = b.clone();
  std::int64_t iterations = 0;
  double residual = 1;
  for (bool improving = true; improving && residual > tolerance && iterations < limit;) {
    iterations += iterate(a, diagonal, x, r, tolerance * scale, limit - iterations);
    matmul(a, x, r);
    parallel_for(n, [&](auto i) { r[i] = b[i] - r[i]; });
    const double previous = std::exchange(residual, norm(r) / scale);
    improving = residual < previous;
  }

  parallel_for(n, [&](auto i) { r[i] = abs(x[i] - 1); });
  fmt::print("device: {}\nrows: {}\niterations: {}\nresidual: {:.3e}\nerror: {:.3e}\n", x.device().name(), n,
             iterations, residual, max_value(r));
  sample::require(
      residual <= tolerance,
      fmt::format("did not converge to {} in {} iterations; the matrix must be symmetric and positive definite",
                  tolerance, iterations));
}

}  // namespace

int main(int argc, char** argv) {
  std::string file;
  double tolerance = 1e-10;
  std::int64_t limit = 0;
  return sample::run(argc, argv, "Solves A x = A 1 by conjugate gradient, and compares x with 1.",
                     {{"MATRIX.mtx", &file, "A symmetric positive definite matrix, as a Matrix Market file"},
                      {"--tolerance", &tolerance, "The residual to reach, relative to the right-hand side"},
                      {"--max-iterations", &limit, "0 stands for ten times the rows, and at least 1000"}},
                     [&] { solve(file, tolerance, limit); });
}
