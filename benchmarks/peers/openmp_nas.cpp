/// \file
/// The five NAS kernels in OpenMP, by the methods of NASA's reports. The compiler may fuse multiplies and adds.
#include <omp.h>

#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>

#include "peers/host_buffer.hpp"
#include "peers/nas_peers.hpp"

namespace bench::openmp {
namespace {

using Index = std::int64_t;

template <class T>
HostArray<T> zeros(Index count) {
  return HostArray<T>(static_cast<std::size_t>(count));
}

/// NASA's random numbers, from any place in a sequence on.
class Draws {
 public:
  explicit Draws(Index skipped, std::uint64_t seed = 314'159'265) : state_(seed) {
    for (std::uint64_t power = multiplier; skipped != 0; skipped /= 2, power *= power) {
      if (skipped % 2 != 0) state_ *= power;
    }
  }

  double next() {
    state_ = state_ * multiplier & ((std::uint64_t{1} << 46) - 1);
    return static_cast<double>(static_cast<Index>(state_)) * 0x1p-46;
  }

 private:
  static constexpr std::uint64_t multiplier = 1'220'703'125;

  std::uint64_t state_;
};

void fill_with_draws(double* values, Index count) {
  constexpr Index stretch = 4096;
#pragma omp parallel for
  for (Index first = 0; first < count; first += stretch) {
    Draws draws(first);
    for (Index k = first; k < std::min(first + stretch, count); ++k) values[k] = draws.next();
  }
}

/// Sets `ranks[v]` to the number of keys that are at most v. Keys are dealt into buckets, whose counters fit a cache.
void rank_keys(const HostArray<int>& keys, int low_bits, int* dealt, int* ranks) {
  constexpr int buckets = 1024;
  const int* key = keys.data();
  const Index count = keys.size();
  std::vector<std::array<int, buckets>> counts(static_cast<std::size_t>(omp_get_max_threads()));
  std::array<int, buckets + 1> starts{};
#pragma omp parallel
  {
    int* next = counts[static_cast<std::size_t>(omp_get_thread_num())].data();
#pragma omp for schedule(static)
    for (Index i = 0; i < count; ++i) ++next[key[i] >> low_bits];
#pragma omp single
    for (std::size_t bucket = 0; bucket < buckets; ++bucket) {
      int& end = starts[bucket + 1] = starts[bucket];
      for (auto& own : counts) end += std::exchange(own[bucket], end);
    }
#pragma omp for schedule(static)
    for (Index i = 0; i < count; ++i) dealt[next[key[i] >> low_bits]++] = key[i];
#pragma omp for schedule(dynamic)
    for (std::size_t bucket = 0; bucket < buckets; ++bucket) {
      int* own = ranks + (bucket << low_bits);
      std::fill_n(own, 1 << low_bits, 0);
      for (int k = starts[bucket]; k < starts[bucket + 1]; ++k) ++ranks[dealt[k]];
      own[0] += starts[bucket];
      std::partial_sum(own, own + (1 << low_bits), own);
    }
  }
}

class Gradient {
 public:
  Gradient(const Sparsity& matrix, std::span<const double> values)
      : starts_(matrix.starts), columns_(matrix.columns), values_(values) {}

  /// One inverse iteration on x. Gives the product of x with the solution.
  double iterate(double* x) const {
    double* z = z_.data();
    double* r = r_.data();
    double* p = p_.data();
    double* q = q_.data();
    double rho = 0;
#pragma omp parallel for simd reduction(+ : rho)
    for (Index i = 0; i < n_; ++i) {
      z[i] = 0;
      r[i] = p[i] = x[i];
      rho += x[i] * x[i];
    }
    for (int step = 0; step < 25; ++step) {
      const double alpha = rho / multiply(p, q);
      double next_rho = 0;
#pragma omp parallel for simd reduction(+ : next_rho)
      for (Index i = 0; i < n_; ++i) {
        z[i] += alpha * p[i];
        r[i] -= alpha * q[i];
        next_rho += r[i] * r[i];
      }
      const double beta = next_rho / std::exchange(rho, next_rho);
#pragma omp parallel for simd
      for (Index i = 0; i < n_; ++i) p[i] = r[i] + beta * p[i];
    }
    multiply(z, q);
    double xz = 0;
    double zz = 0;
#pragma omp parallel for simd reduction(+ : xz, zz)
    for (Index i = 0; i < n_; ++i) {
      r[i] = x[i] - q[i];
      xz += x[i] * z[i];
      zz += z[i] * z[i];
    }
#pragma omp parallel for simd
    for (Index i = 0; i < n_; ++i) x[i] = z[i] / std::sqrt(zz);
    return xz;
  }

 private:
  /// Gives the product of the two vectors too.
  double multiply(const double* in, double* out) const {
    const int* start = starts_.data();
    const int* column = columns_.data();
    const double* value = values_.data();
    double both = 0;
#pragma omp parallel for reduction(+ : both)
    for (Index row = 0; row < n_; ++row) {
      double total = 0;
#pragma omp simd reduction(+ : total)
      for (int k = start[row]; k < start[row + 1]; ++k) total += value[k] * in[column[k]];
      out[row] = total;
      both += total * in[row];
    }
    return both;
  }

  HostArray<int> starts_;
  HostArray<int> columns_;
  HostArray<double> values_;
  Index n_ = starts_.size() - 1;
  HostArray<double> z_ = zeros<double>(n_);
  HostArray<double> r_ = zeros<double>(n_);
  HostArray<double> p_ = zeros<double>(n_);
  HostArray<double> q_ = zeros<double>(n_);
};

/// A periodic cube.
struct NasGrid {
  [[nodiscard]] double* row(Index z, Index y) const { return cells.data() + ((z & (n - 1)) * n + (y & (n - 1))) * n; }

  Index n;
  HostArray<double> cells = zeros<double>(n * n * n);
};

/// Of the centre, and of the points across a face, an edge and a corner.
using NasWeights = std::array<double, 4>;

/// Calls `use(z, y, at)` for each row of `in`, or with a step of 2 for the odd ones, where `at(x)` is the weighted sum
/// around a point. Neighbouring points share their sums over nine rows.
void for_weighed_rows(const NasGrid& in, NasWeights weights, Index step, const auto& use) {
  const Index n = in.n;
#pragma omp parallel if (n > 8)
  {
    std::vector<double> sums(static_cast<std::size_t>(2 * n + 2));
    double* centre = sums.data();
    double* side = centre + n + 1;
#pragma omp for collapse(2)
    for (Index z = step - 1; z < n; z += step) {
      for (Index y = step - 1; y < n; y += step) {
        const double* own = in.row(z, y);
        const std::array faces{in.row(z - 1, y), in.row(z + 1, y), in.row(z, y - 1), in.row(z, y + 1)};
        const std::array edges{in.row(z - 1, y - 1), in.row(z - 1, y + 1), in.row(z + 1, y - 1), in.row(z + 1, y + 1)};
#pragma omp simd
        for (Index x = 0; x < n; ++x) {
          const double near = faces[0][x] + faces[1][x] + faces[2][x] + faces[3][x];
          const double far = edges[0][x] + edges[1][x] + edges[2][x] + edges[3][x];
          centre[x] = weights[0] * own[x] + weights[1] * near + weights[2] * far;
          side[x] = weights[1] * own[x] + weights[2] * near + weights[3] * far;
        }
        side[-1] = side[n - 1];
        side[n] = side[0];
        use(z, y, [=](Index x) { return centre[x] + side[x - 1] + side[x + 1]; });
      }
    }
  }
}

/// out = base + the weighted sums of `in`.
void add_weighed(const NasGrid& base, const NasWeights& weights, const NasGrid& in, const NasGrid& out) {
  for_weighed_rows(in, weights, 1, [&, n = in.n](Index z, Index y, const auto& at) {
    const double* from = base.row(z, y);
    double* to = out.row(z, y);
#pragma omp simd
    for (Index x = 0; x < n; ++x) to[x] = from[x] + at(x);
  });
}

void find_nas_residual(const NasGrid& u, const NasGrid& v, const NasGrid& r) {
  add_weighed(v, {8.0 / 3, 0, -1.0 / 6, -1.0 / 12}, u, r);
}

void interpolate_rows(const NasGrid& coarse, const NasGrid& fine, bool adds) {
  const Index n = coarse.n;
#pragma omp parallel if (n > 4)
  {
    std::vector<double> sums(static_cast<std::size_t>(n + 1));
    double* mean = sums.data() + 1;
#pragma omp for collapse(2)
    for (Index z = 0; z < 2 * n; ++z) {
      for (Index y = 0; y < 2 * n; ++y) {
        const std::array rows{coarse.row((z - 1) >> 1, (y - 1) >> 1), coarse.row((z - 1) >> 1, y >> 1),
                              coarse.row(z >> 1, (y - 1) >> 1), coarse.row(z >> 1, y >> 1)};
#pragma omp simd
        for (Index x = 0; x < n; ++x) mean[x] = (rows[0][x] + rows[1][x] + rows[2][x] + rows[3][x]) / 4;
        mean[-1] = mean[n - 1];
        double* to = fine.row(z, y);
        if (!adds) std::fill_n(to, 2 * n, 0);
#pragma omp simd
        for (Index x = 0; x < n; ++x) {
          to[2 * x] += (mean[x - 1] + mean[x]) / 2;
          to[2 * x + 1] += mean[x];
        }
      }
    }
  }
}

struct NasLevel {
  NasGrid u;
  NasGrid r;
};

/// Improves the first level's u, which is taken for zeros unless `adds`. The level's r must be its residual for v.
void nas_cycle(std::span<const NasLevel> levels, const NasGrid& v, const NasWeights& smoother, bool adds) {
  const NasGrid& u = levels[0].u;
  const NasGrid& r = levels[0].r;
  if (levels.size() == 1) {
    std::fill_n(u.cells.data(), u.cells.size(), 0);
  } else {
    const NasGrid& coarse = levels[1].r;
    for_weighed_rows(r, {1.0 / 2, 1.0 / 4, 1.0 / 8, 1.0 / 16}, 2, [&](Index z, Index y, const auto& at) {
      double* to = coarse.row(z / 2, y / 2);
#pragma omp simd
      for (Index x = 0; x < coarse.n; ++x) to[x] = at(2 * x + 1);
    });
    nas_cycle(levels.subspan(1), coarse, smoother, false);
    interpolate_rows(levels[1].u, u, adds);
    find_nas_residual(u, v, r);
  }
  add_weighed(u, smoother, r, u);
}

double root_mean_square(const HostArray<double>& values) {
  const double* value = values.data();
  const Index count = values.size();
  double squares = 0;
#pragma omp parallel for simd reduction(+ : squares)
  for (Index i = 0; i < count; ++i) squares += value[i] * value[i];
  return std::sqrt(squares / static_cast<double>(count));
}

using NasComplex = std::complex<double>;

/// One element of each of several lines, which are transformed side by side.
struct Abreast {
  static constexpr std::size_t lines = 16;

  alignas(64) std::array<double, lines> re;
  alignas(64) std::array<double, lines> im;
};

/// Stockham's transform of radix 2. Gives whichever of the two buffers has the result.
Abreast* stockham(Abreast* from, Abreast* to, Index n, const NasComplex* roots) {
  for (Index half = n / 2, run = 1; half >= 1; half /= 2, run *= 2) {
    for (Index j = 0; j < half; ++j) {
      const NasComplex root = roots[j * run];
      for (Index k = 0; k < run; ++k) {
        const Abreast& a = from[j * run + k];
        const Abreast& b = from[(j + half) * run + k];
        Abreast& sum = to[2 * j * run + k];
        Abreast& rest = to[(2 * j + 1) * run + k];
#pragma omp simd
        for (std::size_t line = 0; line < Abreast::lines; ++line) {
          const double re = a.re[line] - b.re[line];
          const double im = a.im[line] - b.im[line];
          sum.re[line] = a.re[line] + b.re[line];
          sum.im[line] = a.im[line] + b.im[line];
          rest.re[line] = re * root.real() - im * root.imag();
          rest.im[line] = re * root.imag() + im * root.real();
        }
      }
    }
    std::swap(from, to);
  }
  return from;
}

/// Transforms, in place and unscaled, along the middle axis of [outer][n][inner].
void transform_lines(const HostArray<NasComplex>& box, Index n, Index inner, double sign) {
  std::vector<NasComplex> roots;
  for (Index k = 0; k < n / 2; ++k)
    roots.push_back(std::polar(1.0, sign * 2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(n)));
  const auto line_step = static_cast<std::size_t>(inner == 1 ? n : 1);
  const Index lines = box.size() / n;
#pragma omp parallel
  {
    std::vector<Abreast> buffers(static_cast<std::size_t>(2 * n));
    Abreast* in = buffers.data();
#pragma omp for
    for (Index first = 0; first < lines; first += Index{Abreast::lines}) {
      NasComplex* start = box.data() + first / inner * n * inner + first % inner;
      for (Index k = 0; k < n; ++k) {
        for (std::size_t line = 0; line < Abreast::lines; ++line) {
          const NasComplex value = (start + k * inner)[line * line_step];
          in[k].re[line] = value.real();
          in[k].im[line] = value.imag();
        }
      }
      const Abreast* out = stockham(in, in + n, n, roots.data());
      for (Index k = 0; k < n; ++k) {
        for (std::size_t line = 0; line < Abreast::lines; ++line)
          (start + k * inner)[line * line_step] = {out[k].re[line], out[k].im[line]};
      }
    }
  }
}

}  // namespace

Prepared nas_ep(int log_pairs) {
  return scalar_job([=] {
    constexpr Index batch = 1 << 16;
    double x = 0;
    double y = 0;
    std::array<Index, 10> rings{};
    Index* ring = rings.data();
#pragma omp parallel for reduction(+ : x, y, ring[:10])
    for (Index first = 0; first < Index{1} << log_pairs; first += batch) {
      Draws draws(2 * first, 271'828'183);
      for (Index pair = 0; pair < batch; ++pair) {
        const double u = 2 * draws.next() - 1;
        const double v = 2 * draws.next() - 1;
        const double square = u * u + v * v;
        if (square > 1) continue;
        const double scale = std::sqrt(-2 * std::log(square) / square);
        x += u * scale;
        y += v * scale;
        ++ring[static_cast<int>(std::max(std::abs(u), std::abs(v)) * scale)];
      }
    }
    return static_cast<float>(std::isfinite(y) && rings[0] > rings[1] ? x : 0);
  });
}

Prepared nas_is(int log_keys, int key_bits, const std::array<int, 5>& places) {
  const auto keys = zeros<int>(Index{1} << log_keys);
  const auto dealt = zeros<int>(keys.size());
  const auto ranks = zeros<int>(Index{1} << key_bits);
  const int bound = 1 << key_bits;
  constexpr Index stretch = 4096;
#pragma omp parallel for
  for (Index first = 0; first < keys.size(); first += stretch) {
    Draws draws(4 * first);
    for (Index i = first; i < first + stretch; ++i) {
      double total = 0;
      for (int k = 0; k < 4; ++k) total += draws.next();
      keys.data()[i] = static_cast<int>(total * bound / 4);
    }
  }
  return scalar_job([=] {
    for (int iteration = 1; iteration <= 10; ++iteration) {
      keys.data()[iteration] = iteration;
      keys.data()[iteration + 10] = bound - iteration;
      rank_keys(keys, key_bits - 10, dealt.data(), ranks.data());
    }
    double total = 0;
    for (const int place : places) total += ranks.data()[keys.data()[place] - 1];
    return static_cast<float>(total);
  });
}

Prepared nas_cg(const Sparsity& matrix, std::span<const double> values, int iterations, double shift) {
  return scalar_job([=, gradient = Gradient(matrix, values), n = matrix.starts.size() - 1] {
    std::vector<double> x(n, 1);
    double xz = 0;
    for (int k = 0; k < iterations; ++k) xz = gradient.iterate(x.data());
    return static_cast<float>(shift + 1 / xz);
  });
}

Prepared nas_mg(int side, int cycles, const std::array<double, 4>& smoother) {
  const NasGrid v{side};
  double* charge = v.cells.data();
  fill_with_draws(charge, v.cells.size());
  std::array<double, 10> high{};
  std::array<double, 10> low{};
  std::partial_sort_copy(charge, charge + v.cells.size(), high.begin(), high.end(), std::greater());
  std::partial_sort_copy(charge, charge + v.cells.size(), low.begin(), low.end());
  for (double& each : std::span(charge, static_cast<std::size_t>(v.cells.size())))
    each = (each >= high.back() ? 1 : 0) - (each <= low.back() ? 1 : 0);
  std::vector<NasLevel> levels;
  for (Index n = side; n >= 2; n /= 2) levels.push_back({{n}, {n}});
  return scalar_job([=] {
    const auto& [u, r] = levels[0];
    find_nas_residual(u, v, r);
    const double first = root_mean_square(r.cells);
    for (int k = 0; k < cycles; ++k) {
      nas_cycle(levels, v, smoother, true);
      find_nas_residual(u, v, r);
    }
    return static_cast<float>(std::min(first, root_mean_square(r.cells)));
  });
}

Prepared nas_ft(const std::array<int, 3>& extents, int steps) {
  const Index nz = extents[0];
  const Index ny = extents[1];
  const Index nx = extents[2];
  const auto spectrum = zeros<NasComplex>(nz * ny * nx);
  const auto u = zeros<NasComplex>(spectrum.size());
  return scalar_job([=] {
    const auto transform = [&](const HostArray<NasComplex>& box, double sign) {
      transform_lines(box, nx, 1, sign);
      transform_lines(box, ny, nx, sign);
      transform_lines(box, nz, ny * nx, sign);
    };
    fill_with_draws(reinterpret_cast<double*>(spectrum.data()), 2 * spectrum.size());
    transform(spectrum, -1);
    NasComplex checksum;
    for (int time = 1; time <= steps; ++time) {
      std::vector<double> factors;
      for (Index k = 0; k <= std::max({nz, ny, nx}) / 2; ++k)
        factors.push_back(std::exp(-4e-6 * std::numbers::pi * std::numbers::pi * static_cast<double>(k * k * time)));
      const double* left = factors.data();
#pragma omp parallel for
      for (Index row = 0; row < nz * ny; ++row) {
        const double factor = left[std::min(row / ny, nz - row / ny)] * left[std::min(row % ny, ny - row % ny)];
        for (Index x = 0; x < nx; ++x)
          u.data()[row * nx + x] = spectrum.data()[row * nx + x] * (factor * left[std::min(x, nx - x)]);
      }
      transform(u, 1);
      checksum = 0;
      for (Index j = 1; j <= 1024; ++j) checksum += u.data()[(5 * j % nz * ny + 3 * j % ny) * nx + j % nx];
    }
    return static_cast<float>(checksum.real() / static_cast<double>(u.size()));
  });
}

}  // namespace bench::openmp
