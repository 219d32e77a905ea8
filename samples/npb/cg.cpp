/// \file
/// CG: an eigenvalue of a random sparse matrix by inverse iteration, which solves each system by conjugate gradient.
/// Every scalar stays on the device, so an iteration is one graph, and with one rank the host never waits.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "npb/npb.hpp"
#include "npb/random.hpp"

namespace npb {
namespace {

using namespace gridloom;

struct CgClass {
  std::size_t rows;
  std::size_t nonzeros;  ///< The random entries of each vector that the matrix is made from.
  int iterations;
  double shift;
  double zeta;  ///< As published.
};
constexpr std::array<CgClass, 5> cg_classes{{{1400, 7, 15, 10, 8.5971775078648},
                                             {7000, 8, 15, 12, 10.362595087124},
                                             {14000, 11, 15, 20, 17.130235054029},
                                             {75000, 13, 75, 60, 22.712745482631},
                                             {150000, 15, 75, 110, 28.973605592845}}};

constexpr int gradient_steps = 25;

struct Entry {
  std::size_t index;
  double value;
};
using SparseVector = std::vector<Entry>;

/// Vector i has random values at random places, and a half at place i.
std::vector<SparseVector> random_vectors(const CgClass& problem) {
  std::uint64_t state = usual_seed;
  draw(state);  // The benchmark leaves the first number out.
  const auto span = static_cast<double>(std::bit_ceil(problem.rows));
  std::vector<SparseVector> vectors(problem.rows);
  for (std::size_t i = 0; i < problem.rows; ++i) {
    SparseVector& entries = vectors[i];
    const auto find = [&](std::size_t index) {
      return std::find_if(entries.begin(), entries.end(), [&](const Entry& entry) { return entry.index == index; });
    };
    while (entries.size() < problem.nonzeros) {
      const double value = draw(state);
      const auto index = static_cast<std::size_t>(draw(state) * span);
      if (index < problem.rows && find(index) == entries.end()) entries.push_back({index, value});
    }
    if (find(i) == entries.end()) entries.push_back({i, 0});
    find(i)->value = 0.5;
  }
  return vectors;
}

/// Some rows of the sum of the vectors' outer products, whose weights fall geometrically from 1 to a tenth, with a
/// tenth less the shift added to the diagonal.
CsrMatrix<double> random_rows(const CgClass& problem, const Range& rows) {
  constexpr double least = 0.1;
  const std::vector<SparseVector> vectors = random_vectors(problem);
  // For each row: the vectors that it is a sum of, with their factors.
  std::vector<SparseVector> terms(problem.rows);
  const double ratio = gridloom::pow(least, 1 / static_cast<double>(problem.rows));
  double weight = 1;
  for (std::size_t i = 0; i < problem.rows; ++i) {
    for (const Entry& entry : vectors[i]) terms[entry.index].push_back({i, weight * entry.value});
    weight *= ratio;
  }

  std::vector<int> starts{0};
  std::vector<int> columns;
  std::vector<double> values;
  for (auto row = static_cast<std::size_t>(rows.begin); row < static_cast<std::size_t>(rows.end); ++row) {
    SparseVector parts{{row, least - problem.shift}};
    for (const Entry& term : terms[row]) {
      for (const Entry& entry : vectors[term.index]) parts.push_back({entry.index, term.value * entry.value});
    }
    std::stable_sort(parts.begin(), parts.end(), [](const Entry& a, const Entry& b) { return a.index < b.index; });
    for (std::size_t k = 0; k < parts.size(); ++k) {
      if (k == 0 || parts[k].index != parts[k - 1].index) {
        columns.push_back(static_cast<int>(parts[k].index));
        values.push_back(0);
      }
      values.back() += parts[k].value;
    }
    starts.push_back(static_cast<int>(columns.size()));
  }
  return {{rows.size(), problem.rows}, starts, columns, values};
}

using Vector = PartitionedArray<double>;

/// Roughly the z for which a z = x. It leaves the square of the residual's norm in `miss`.
Vector solve(const PartitionedCsrMatrix<double>& a, const Vector& x, const Array<double>& miss) {
  const std::int64_t n = x.size();
  const Vector z(a.group(), n);
  const Vector r(a.group(), n);
  const Vector p(a.group(), n);
  const Vector q(a.group(), n);
  parallel_for(n, [&](auto i) {
    r[i] = x[i];
    p[i] = x[i];
  });
  Array<double> rho = dot(r, r, on_device);
  for (int step = 0; step < gradient_steps; ++step) {
    matmul(a, p, q);
    const Array<double> pq = dot(p, q, on_device);
    parallel_for(n, [&](auto i) {
      const auto alpha = rho[0] / pq[0];
      z[i] += alpha * p[i];
      r[i] -= alpha * q[i];
    });
    const Array<double> next_rho = dot(r, r, on_device);  // On one device, fused with the loop before it.
    parallel_for(n, [&](auto i) { p[i] = r[i] + next_rho[0] / rho[0] * p[i]; });
    rho = next_rho;
  }
  matmul(a, z, q);
  parallel_for(n, [&](auto i) { r[i] = x[i] - q[i]; });
  dot(r, r, into(miss));
  return z;
}

}  // namespace

CsrMatrix<double> cg_rows(ProblemClass size, const Range& rows) { return random_rows(cg_classes.at(size), rows); }

Result cg(const DeviceGroup& group, ProblemClass size) {
  const CgClass& problem = cg_classes.at(size);
  const auto n = static_cast<std::int64_t>(problem.rows);
  const auto nonzeros = static_cast<std::int64_t>(problem.nonzeros);
  const std::int64_t most_entries = n * (nonzeros + 1) * (nonzeros + 1);
  require_room(group, 13 * most_entries + 40 * n, 8 * most_entries);
  const PartitionedCsrMatrix<double> a(group, {n, n}, [&](const Range& rows) { return cg_rows(size, rows); });
  const Vector x(group, n);
  const Array<double> xz(1);
  const Array<double> miss(1);
  const Graph iteration = capture([&] {
    const Vector z = solve(a, x, miss);
    dot(x, z, into(xz));
    const Array<double> zz = dot(z, z, on_device);
    parallel_for(n, [&](auto i) { x[i] = z[i] / sqrt(zz[0]); });
  });
  x.fill(1);
  iteration.run();
  x.fill(1);
  const double seconds = seconds_for(group, [&] { iteration.run(problem.iterations); });

  const double zeta = problem.shift + 1 / host_value(xz[0]);
  const std::int64_t in_product = nonzeros * (nonzeros + 1);
  const std::int64_t in_row = 2 * (6 + in_product + gradient_steps * (5 + in_product));
  return {.value = zeta,
          .verified = agrees(zeta, problem.zeta, 1e-10),
          .seconds = seconds,
          .operations = static_cast<double>(problem.iterations * n * in_row),
          .details = fmt::format("residual: {:.3e}\n", std::sqrt(host_value(miss[0])))};
}

}  // namespace npb
