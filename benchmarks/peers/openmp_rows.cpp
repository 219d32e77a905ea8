/// \file
/// The jobs of group loops and of sparse products. Sums may be reordered, as `omp simd` allows, but nothing else.
#include <cmath>

#include "formulas.hpp"
#include "peers/host_buffer.hpp"
#include "peers/matrix_peers.hpp"

namespace bench::openmp {
namespace {

void softmax(const float* x, float* y, int n) {
  float largest = -INFINITY;
#pragma omp simd reduction(max : largest)
  for (int c = 0; c < n; ++c) largest = x[c] > largest ? x[c] : largest;
  float total = 0;
#pragma omp simd reduction(+ : total)
  for (int c = 0; c < n; ++c) total += y[c] = std::exp(x[c] - largest);
  const float scale = 1 / total;
#pragma omp simd
  for (int c = 0; c < n; ++c) y[c] *= scale;
}

void layer_norm(const float* x, const float* gain, float* y, int n) {
  float total = 0;
#pragma omp simd reduction(+ : total)
  for (int c = 0; c < n; ++c) total += x[c];
  const float mean = total / static_cast<float>(n);
  float squares = 0;
#pragma omp simd reduction(+ : squares)
  for (int c = 0; c < n; ++c) squares += (x[c] - mean) * (x[c] - mean);
  const float scale = 1 / std::sqrt(squares / static_cast<float>(n) + layer_norm_epsilon);
#pragma omp simd
  for (int c = 0; c < n; ++c) y[c] = (x[c] - mean) * scale * gain[c];
}

}  // namespace

Prepared rows(RowJob job, int rows, int columns) {
  const std::int64_t size = std::int64_t{rows} * columns;
  const HostBuffer y(static_cast<std::size_t>(size));
  return {[=, x = host_input<float>(0, size), gain = host_input<float>(1, columns)] {
#pragma omp parallel for
            for (std::int64_t at = 0; at < size; at += columns) {
              job == RowJob::softmax ? softmax(x.data() + at, y.data() + at, columns)
                                     : layer_norm(x.data() + at, gain.data(), y.data() + at, columns);
            }
          },
          host_samples(y)};
}

Prepared tiled_n_body(int n) {
  const std::int64_t size = std::int64_t{4} * n;
  const HostBuffer forces(static_cast<std::size_t>(size));
  return {[=, all = host_input<float>(0, size)] {
            constexpr std::size_t width = 32;
            using Lanes = std::array<std::array<float, width>, 3>;
#pragma omp parallel for
            for (std::int64_t first = 0; first < size; first += 4 * width) {
              Lanes own{};
              Lanes totals{};
              for (std::size_t k = 0; k < 3 * width; ++k) own[k % 3][k / 3] = (all.data() + first)[k / 3 * 4 + k % 3];
              for (const float* other = all.data(); other != all.data() + size; other += 4) {
#pragma omp simd
                for (std::size_t k = 0; k < width; ++k) {
                  const float dx = other[0] - own[0][k];
                  const float dy = other[1] - own[1][k];
                  const float dz = other[2] - own[2][k];
                  const float factor = pull(dx, dy, dz, other[3]);
                  totals[0][k] += factor * dx;
                  totals[1][k] += factor * dy;
                  totals[2][k] += factor * dz;
                }
              }
              for (std::size_t k = 0; k < 3 * width; ++k)
                (forces.data() + first)[k / 3 * 4 + k % 3] = totals[k % 3][k / 3];
            }
          },
          host_samples(forces)};
}

Prepared sparse_product(const Sparsity& matrix, int columns) {
  const std::int64_t rows = std::ssize(matrix.starts) - 1;
  const HostBuffer y(static_cast<std::size_t>(rows * columns));
  return {[=, starts = HostArray<int>(matrix.starts), places = HostArray<int>(matrix.columns),
           values = host_input<float>(0, std::ssize(matrix.columns)), x = host_input<float>(1, y.size())] {
#pragma omp parallel for schedule(dynamic, 2048)
            for (std::int64_t row = 0; row < rows; ++row) {
              const int* bounds = starts.data() + row;
              float* out = y.data() + row * columns;
              if (columns == 1) {
                float total = 0;
                for (int k = bounds[0]; k < bounds[1]; ++k) total += values.data()[k] * x.data()[places.data()[k]];
                *out = total;
                continue;
              }
              std::fill_n(out, columns, 0.0f);
              for (int k = bounds[0]; k < bounds[1]; ++k) {
                const float* in = x.data() + std::int64_t{places.data()[k]} * columns;
                const float value = values.data()[k];
#pragma omp simd
                for (int c = 0; c < columns; ++c) out[c] += value * in[c];
              }
            }
          },
          host_samples(y)};
}

}  // namespace bench::openmp
