/// \file
/// Each file that includes this gets loops of its own, compiled with its own options.
#pragma once

#include "boltzmann.hpp"
#include "formulas.hpp"
#include "peers/host_buffer.hpp"
#include "peers/peers.hpp"

namespace bench::openmp {

static Prepared saxpy(float a, Floats x, Floats y) {
  const HostBuffer ys(y);
  return {[a, xs = HostBuffer(x), ys] {
            const float* in = xs.data();
            float* out = ys.data();
#pragma omp parallel for simd
            for (std::int64_t i = 0; i < xs.size(); ++i) out[i] += a * in[i];
          },
          ys};
}

static Prepared five_point(Floats image, std::int64_t side) {
  const HostBuffer result(image.size());
  return {[side, from = HostBuffer(image), result] {
#pragma omp parallel for
            for (std::int64_t r = 1; r < side - 1; ++r) {
              const float* in = from.data() + r * side;
              float* out = result.data() + r * side;
#pragma omp simd
              for (std::int64_t c = 1; c < side - 1; ++c)
                out[c] = 0.2f * (in[c] + in[c - 1] + in[c + 1] + in[c - side] + in[c + side]);
            }
          },
          result};
}

static Prepared black_scholes(Floats x, Floats y) {
  const HostBuffer result(x.size());
  return {[xs = HostBuffer(x), ys = HostBuffer(y), result] {
            const float* a = xs.data();
            const float* b = ys.data();
            float* out = result.data();
#pragma omp parallel for simd
            for (std::int64_t i = 0; i < xs.size(); ++i) out[i] = call_price(a[i], b[i]);
          },
          result};
}

static Prepared mandelbrot(std::int64_t side, int limit) {
  const HostBuffer result(static_cast<std::size_t>(side * side));
  return {[=] {
            const float step = 2.5f / static_cast<float>(side);
#pragma omp parallel for schedule(dynamic)
            for (std::int64_t r = 0; r < side; ++r) {
              for (std::int64_t c = 0; c < side; ++c) {
                const float re = static_cast<float>(c) * step - 2.0f;
                const float im = static_cast<float>(r) * step - 1.25f;
                float x = 0;
                float y = 0;
                int n = 0;
                for (; n < limit && x * x + y * y <= 4.0f; ++n) {
                  const float next = x * x - y * y + re;
                  y = 2.0f * x * y + im;
                  x = next;
                }
                result.data()[r * side + c] = static_cast<float>(n);
              }
            }
          },
          result};
}

static Prepared n_body(Floats bodies) {
  const HostBuffer result(bodies.size() / 4 * 3);
  return {[all = HostBuffer(bodies), result] {
            const std::int64_t n = all.size() / 4;
            const float* x = all.data();
            const float* y = x + n;
            const float* z = y + n;
            const float* mass = z + n;
            // A vector of bodies at a time, since exact arithmetic forbids a vector of one body's terms.
            constexpr std::size_t width = 32;
#pragma omp parallel for
            for (std::int64_t first = 0; first < n; first += width) {
              std::array<std::array<float, width>, 3> totals{};
              for (std::int64_t j = 0; j < n; ++j) {
#pragma omp simd
                for (std::size_t k = 0; k < width; ++k) {
                  const float dx = x[j] - (x + first)[k];
                  const float dy = y[j] - (y + first)[k];
                  const float dz = z[j] - (z + first)[k];
                  const float factor = pull(dx, dy, dz, mass[j]);
                  totals[0][k] += factor * dx;
                  totals[1][k] += factor * dy;
                  totals[2][k] += factor * dz;
                }
              }
              for (std::size_t axis = 0; axis < 3; ++axis)
                std::copy_n(totals[axis].data(), width, result.data() + static_cast<std::int64_t>(axis) * n + first);
            }
          },
          result};
}

template <class Formula>
static Prepared stream_of(int n, const Formula& formula) {
  const HostArray<double> result(static_cast<std::size_t>(n));
  return {[=, xs = host_input<double>(0, n), ys = host_input<double>(1, n)] {
            const double* x = xs.data();
            const double* y = ys.data();
            double* out = result.data();
#pragma omp parallel for simd
            for (int i = 0; i < n; ++i) out[i] = formula(x[i], y[i]);
          },
          host_samples(result)};
}

static Prepared stream(StreamLoop loop, double scalar, int n) {
  if (loop == StreamLoop::copy) return stream_of(n, [](double x, double) { return x; });
  if (loop == StreamLoop::mul) return stream_of(n, [=](double x, double) { return scalar * x; });
  if (loop == StreamLoop::add) return stream_of(n, [](double x, double y) { return x + y; });
  return stream_of(n, [=](double x, double y) { return x + scalar * y; });
}

static Prepared stream_dot(int n) {
  return scalar_job([n, xs = host_input<double>(0, n), ys = host_input<double>(1, n)] {
    const double* x = xs.data();
    const double* y = ys.data();
    double total = 0;
#pragma omp parallel for simd reduction(+ : total)
    for (int i = 0; i < n; ++i) total += x[i] * y[i];
    return static_cast<float>(total);
  });
}

static Prepared jacobi(int n) {
  const HostArray<double> result(static_cast<std::size_t>(n * n * n));
  return {[=, from = host_input<double>(0, result.size())] {
#pragma omp parallel for collapse(2)
            for (int z = 1; z < n - 1; ++z) {
              for (int y = 1; y < n - 1; ++y) {
                const double* in = from.data() + (z * n + y) * n;
                double* out = result.data() + (z * n + y) * n;
#pragma omp simd
                for (int x = 1; x < n - 1; ++x)
                  out[x] = (in[x] + in[x - 1] + in[x + 1] + in[x - n] + in[x + n] + in[x - n * n] + in[x + n * n]) *
                           (1.0 / 7);
              }
            }
          },
          host_samples(result)};
}

static Prepared boltzmann(int n, float omega) {
  const HostBuffer result(d3q19.size() * static_cast<std::size_t>(n * n * n));
  return {[=, from = host_input<float>(0, result.size())] {
            const Cube<const float> in(from.data(), n);
            const Cube<float> out(result.data(), n);
#pragma omp parallel for collapse(2) firstprivate(in, out, n, omega)
            for (int z = 0; z < n; ++z) {
              for (int y = 0; y < n; ++y) {
                for (int x = 0; x < n; ++x) periodic_step<float>(in, out, n, omega, z, y, x);
              }
            }
          },
          host_samples(result)};
}

static Prepared matrix_product(int n) {
  const HostBuffer result(static_cast<std::size_t>(n * n));
  return {[=, left = host_input<float>(0, n * n), right = host_input<float>(1, n * n)] {
            const float* a = left.data();
            const float* b = right.data();
            float* out = result.data();
#pragma omp parallel for
            for (int r = 0; r < n; ++r) {
              for (int c = 0; c < n; ++c) {
                float total = 0;
                for (int k = 0; k < n; ++k) total += a[r * n + k] * b[k * n + c];
                out[r * n + c] = total;
              }
            }
          },
          host_samples(result)};
}

static Prepared csr_product(const Sparsity& matrix) {
  const HostBuffer result(matrix.starts.size() - 1);
  return {[result, starts = HostArray<int>(matrix.starts), columns = HostArray<int>(matrix.columns),
           values = host_input<float>(0, std::ssize(matrix.columns)), x = host_input<float>(1, result.size())] {
#pragma omp parallel for
            for (std::int64_t row = 0; row < result.size(); ++row) {
              float total = 0;
              for (int k = starts.data()[row]; k < starts.data()[row + 1]; ++k)
                total += values.data()[k] * x.data()[columns.data()[k]];
              result.data()[row] = total;
            }
          },
          host_samples(result)};
}

static constexpr LoopPeers loops{saxpy,      five_point, black_scholes, mandelbrot,     n_body,     stream,
                                 stream_dot, jacobi,     boltzmann,     matrix_product, csr_product};

}  // namespace bench::openmp
