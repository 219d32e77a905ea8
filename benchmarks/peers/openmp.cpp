/// \file
/// Built with -O3 -march=native -ffast-math.
#include <bit>

#include "peers/host_buffer.hpp"
#include "peers/openmp_loops.hpp"
#include "peers/peers.hpp"

namespace bench::openmp {

Prepared sum(Floats x) {
  return scalar_job([xs = HostBuffer(x)] {
    const float* values = xs.data();
    float total = 0;
#pragma omp parallel for reduction(+ : total)
    for (std::int64_t i = 0; i < xs.size(); ++i) total += values[i];
    return total;
  });
}

Prepared dot(Floats x, Floats y) {
  return scalar_job([xs = HostBuffer(x), ys = HostBuffer(y)] {
    const float* a = xs.data();
    const float* b = ys.data();
    float total = 0;
#pragma omp parallel for reduction(+ : total)
    for (std::int64_t i = 0; i < xs.size(); ++i) total += a[i] * b[i];
    return total;
  });
}

Prepared min(Floats x) {
  return scalar_job([xs = HostBuffer(x)] {
    const float* values = xs.data();
    float least = values[0];
#pragma omp parallel for reduction(min : least)
    for (std::int64_t i = 0; i < xs.size(); ++i) least = std::min(least, values[i]);
    return least;
  });
}

Prepared argmin(Floats x) {
  return scalar_job([xs = HostBuffer(x)] {
    const float* values = xs.data();
    std::int64_t best = 0;
#pragma omp parallel
    {
      std::int64_t mine = 0;
      float least = values[0];
#pragma omp for nowait
      for (std::int64_t i = 0; i < xs.size(); ++i) {
        if (values[i] < least) least = values[mine = i];
      }
#pragma omp critical
      if (std::pair(least, mine) < std::pair(values[best], best)) best = mine;
    }
    return static_cast<float>(best);
  });
}

// From raw squares, which is the fastest way and not a stable one.
Prepared variance(Floats x) {
  return scalar_job([xs = HostBuffer(x)] {
    const float* values = xs.data();
    float total = 0;
    float squares = 0;
    float least = values[0];
    float greatest = values[0];
#pragma omp parallel for reduction(+ : total, squares) reduction(min : least) reduction(max : greatest)
    for (std::int64_t i = 0; i < xs.size(); ++i) {
      total += values[i];
      squares += values[i] * values[i];
      least = std::min(least, values[i]);
      greatest = std::max(greatest, values[i]);
    }
    const auto count = static_cast<float>(xs.size());
    return least == greatest ? 0 : (squares - total * total / count) / count;
  });
}

Prepared hash(Floats x) {
  return scalar_job([xs = HostBuffer(x)] {
    constexpr std::int64_t run = 1 << 16;
    std::vector<std::uint32_t> hashes(static_cast<std::size_t>(xs.size() / run));
#pragma omp parallel for
    for (std::size_t part = 0; part < hashes.size(); ++part) {
      const float* values = xs.data() + part * run;
      std::uint32_t value = 0;
      for (std::int64_t i = 0; i < run; ++i) value = value * 31 + std::bit_cast<std::uint32_t>(values[i]);
      hashes[part] = value;
    }
    std::uint32_t power = 31;
    for (std::int64_t exponent = 1; exponent < run; exponent *= 2) power *= power;
    std::uint32_t whole = 0;
    for (const std::uint32_t part : hashes) whole = whole * power + part;
    return static_cast<float>(whole);
  });
}

namespace {

/// Line k starts at start(k).
template <class Start>
Prepared line_sums(Floats x, std::size_t lines, const Start& start) {
  const HostBuffer out(lines);
  return {[out, start, xs = HostBuffer(x)] {
#pragma omp parallel for schedule(guided)
            for (std::int64_t line = 0; line < out.size(); ++line) {
              float total = 0;
              for (std::int64_t i = start(line), end = start(line + 1); i < end; ++i) total += xs.data()[i];
              out.data()[line] = total;
            }
          },
          out};
}

}  // namespace

Prepared row_sums(Floats x, std::int64_t columns) {
  return line_sums(x, x.size() / static_cast<std::size_t>(columns), [=](std::int64_t row) { return row * columns; });
}

Prepared segment_sums(Floats x, const std::vector<int>& offsets) {
  return line_sums(x, offsets.size() - 1,
                   [=](std::int64_t segment) { return offsets[static_cast<std::size_t>(segment)]; });
}

Prepared column_sums(Floats x, std::int64_t columns) {
  const HostBuffer out(static_cast<std::size_t>(columns));
  return {[out, columns, xs = HostBuffer(x)] {
            float* totals = out.data();
            std::fill_n(totals, columns, 0.0f);
#pragma omp parallel for reduction(+ : totals[:columns])
            for (std::int64_t row = 0; row < xs.size() / columns; ++row) {
              const float* values = xs.data() + row * columns;
#pragma omp simd
              for (std::int64_t c = 0; c < columns; ++c) totals[c] += values[c];
            }
          },
          out};
}

// In bands of rows, so that a band's nine planes stay in the cache. A row is padded first, and then all of it
// vectorizes.
Prepared star(Floats x, std::int64_t side, std::array<float, 5> weights) {
  const HostBuffer out(x.size());
  return {[out, side, weights, in = HostBuffer(x)] {
            constexpr std::int64_t band = 16;
            const auto inside = [=](std::int64_t index) { return std::clamp<std::int64_t>(index, 0, side - 1); };
            const auto row = [&](std::int64_t z, std::int64_t y) {
              return in.data() + (inside(z) * side + inside(y)) * side;
            };
#pragma omp parallel for schedule(dynamic)
            for (std::int64_t top = 0; top < side; top += band) {
              std::vector<float> padded(static_cast<std::size_t>(side + 8));
              float* const own = padded.data() + 4;
              for (std::int64_t z = 0; z < side; ++z) {
                for (std::int64_t y = top; y < std::min(top + band, side); ++y) {
                  std::copy_n(row(z, y), side, own);
                  std::fill_n(own - 4, 4, own[0]);
                  std::fill_n(own + side, 4, own[side - 1]);
                  std::array<std::array<const float*, 4>, 4> near{};
                  for (std::size_t k = 0; k < 4; ++k) {
                    const auto d = static_cast<std::int64_t>(k + 1);
                    near[k] = {row(z - d, y), row(z + d, y), row(z, y - d), row(z, y + d)};
                  }
                  float* const to = out.data() + (z * side + y) * side;
#pragma omp simd
                  for (std::int64_t i = 0; i < side; ++i) {
                    float total = weights[0] * own[i];
#pragma GCC unroll 4
                    for (std::size_t k = 0; k < 4; ++k) {
                      const auto d = static_cast<std::int64_t>(k + 1);
                      total += weights[k + 1] * (near[k][0][i] + near[k][1][i] + near[k][2][i] + near[k][3][i] +
                                                 own[i - d] + own[i + d]);
                    }
                    to[i] = total;
                  }
                }
              }
            }
          },
          out};
}

LoopPeers fast_loops() { return loops; }

}  // namespace bench::openmp
