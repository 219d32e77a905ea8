/// \file
/// Each file that includes this gets loops of its own, compiled with its own options.
#pragma once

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

static constexpr LoopPeers loops{saxpy, five_point, black_scholes, mandelbrot, n_body};

}  // namespace bench::openmp
