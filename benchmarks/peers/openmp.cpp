/// \file
/// Built with -ffast-math.
#include <bit>
#include <numeric>

#include "peers/host_buffer.hpp"
#include "peers/openmp_loops.hpp"
#include "peers/peers.hpp"

namespace bench::openmp {
namespace {

/// Inputs are multiples of this many floats.
constexpr std::int64_t stretch = 1 << 12;

/// Partial results for several vectors, since with one each step would wait for the one before.
constexpr std::size_t lane_count = 64;

template <class T, class Step>
std::array<T, lane_count> in_lanes(std::int64_t begin, T start, const Step& step) {
  std::array<T, lane_count> lanes;
  lanes.fill(start);
  for (auto i = static_cast<std::size_t>(begin); i < static_cast<std::size_t>(begin + stretch); i += lane_count) {
    for (std::size_t k = 0; k < lane_count; ++k) lanes[k] = step(lanes[k], i + k);
  }
  return lanes;
}

template <class Term>
float add_terms(std::int64_t count, const Term& term) {
  float total = 0;
#pragma omp parallel for reduction(+ : total)
  for (std::int64_t begin = 0; begin < count; begin += stretch) {
    const auto lanes = in_lanes(begin, 0.0f, [=](float lane, std::size_t i) { return lane + term(i); });
    total += std::accumulate(lanes.begin(), lanes.end(), 0.0f);
  }
  return total;
}

/// The least value, and the start of the first stretch that holds it.
std::pair<float, std::int64_t> least_of(const HostBuffer& xs) {
  const float* values = xs.data();
  std::pair<float, std::int64_t> best{values[0], 0};
#pragma omp parallel
  {
    std::pair<float, std::int64_t> mine{values[0], 0};
#pragma omp for nowait
    for (std::int64_t begin = 0; begin < xs.size(); begin += stretch) {
      float least = mine.first;
      for (const float lane :
           in_lanes(begin, least, [=](float old, std::size_t i) { return std::fmin(old, values[i]); }))
        least = std::fmin(least, lane);
      if (least < mine.first) mine = {least, begin};
    }
#pragma omp critical
    best = std::min(best, mine);
  }
  return best;
}

constexpr std::uint32_t power_of_31(std::int64_t exponent) {
  std::uint32_t power = 1;
  while (exponent-- > 0) power *= 31;
  return power;
}

}  // namespace

Prepared sum(Floats x) {
  return scalar_job(
      [xs = HostBuffer(x)] { return add_terms(xs.size(), [a = xs.data()](std::size_t i) { return a[i]; }); });
}

Prepared dot(Floats x, Floats y) {
  return scalar_job([xs = HostBuffer(x), ys = HostBuffer(y)] {
    return add_terms(xs.size(), [a = xs.data(), b = ys.data()](std::size_t i) { return a[i] * b[i]; });
  });
}

Prepared min(Floats x) {
  return scalar_job([xs = HostBuffer(x)] { return least_of(xs).first; });
}

Prepared argmin(Floats x) {
  return scalar_job([xs = HostBuffer(x)] {
    const auto [least, begin] = least_of(xs);
    return static_cast<float>(std::find(xs.data() + begin, xs.data() + xs.size(), least) - xs.data());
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
    std::vector<std::uint32_t> hashes(static_cast<std::size_t>(xs.size() / stretch));
#pragma omp parallel for
    for (std::int64_t begin = 0; begin < xs.size(); begin += stretch) {
      const auto step = [values = xs.data()](std::uint32_t lane, std::size_t i) {
        constexpr std::uint32_t factor = power_of_31(lane_count);
        return lane * factor + std::bit_cast<std::uint32_t>(values[i]);
      };
      std::uint32_t value = 0;
      for (const std::uint32_t lane : in_lanes(begin, 0U, step)) value = value * 31 + lane;
      hashes[static_cast<std::size_t>(begin / stretch)] = value;
    }
    constexpr std::uint32_t power = power_of_31(stretch);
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

// Through a buffer, a square at a time, so that both arrays are walked along their rows.
Prepared transpose(Floats x, std::int64_t columns) {
  const HostBuffer out(x.size());
  return {[out, columns, in = HostBuffer(x)] {
            constexpr std::int64_t side = 64;
            const std::int64_t rows = in.size() / columns;
#pragma omp parallel for collapse(2)
            for (std::int64_t top = 0; top < rows; top += side) {
              for (std::int64_t left = 0; left < columns; left += side) {
                std::array<float, side * side> square;
                float* const kept = square.data();
                const std::int64_t height = std::min(side, rows - top);
                const std::int64_t width = std::min(side, columns - left);
                for (std::int64_t r = 0; r < height; ++r)
                  std::copy_n(in.data() + (top + r) * columns + left, width, kept + r * side);
                for (std::int64_t c = 0; c < width; ++c) {
                  float* const to = out.data() + (left + c) * rows + top;
                  for (std::int64_t r = 0; r < height; ++r) to[r] = kept[r * side + c];
                }
              }
            }
          },
          out};
}

Prepared gemv(Floats a, std::int64_t columns, Floats x, bool transposed) {
  const HostBuffer out(a.size() / x.size());
  const HostBuffer matrix(a);
  const HostBuffer xs(x);
  const std::int64_t rows = matrix.size() / columns;
  const auto by_rows = [=] {
#pragma omp parallel for
    for (std::int64_t row = 0; row < rows; ++row) {
      float total = 0;
      for (std::int64_t c = 0; c < columns; ++c) total += matrix.data()[row * columns + c] * xs.data()[c];
      out.data()[row] = total;
    }
  };
  const auto by_columns = [=] {
    float* totals = out.data();
    std::fill_n(totals, columns, 0.0f);
#pragma omp parallel for reduction(+ : totals[:columns])
    for (std::int64_t row = 0; row < rows; ++row) {
      const float* values = matrix.data() + row * columns;
      const float weight = xs.data()[row];
#pragma omp simd
      for (std::int64_t c = 0; c < columns; ++c) totals[c] += values[c] * weight;
    }
  };
  const auto by_strips = [=] {
    constexpr std::int64_t strip = 4096;
#pragma omp parallel for
    for (std::int64_t left = 0; left < columns; left += strip) {
      float* totals = out.data() + left;
      const std::int64_t width = std::min(strip, columns - left);
      std::fill_n(totals, width, 0.0f);
      for (std::int64_t row = 0; row < rows; ++row) {
        const float* values = matrix.data() + row * columns + left;
        const float weight = xs.data()[row];
#pragma omp simd
        for (std::int64_t c = 0; c < width; ++c) totals[c] += values[c] * weight;
      }
    }
  };
  if (!transposed) return {by_rows, out};
  return columns > rows ? Prepared{by_strips, out} : Prepared{by_columns, out};
}

// Bins are found a vector at a time. Neighbours go to different copies of the counters, so that equal values do not
// wait for each other, and values out of range go to a last bin.
Prepared histogram(Floats x, int bins, float high) {
  const HostBuffer out(static_cast<std::size_t>(bins));
  return {[out, bins, high, xs = HostBuffer(x)] {
            constexpr int copies = 4;
            const int counters = copies * (bins + 1);
            std::vector<std::uint32_t> all(static_cast<std::size_t>(counters));
            std::uint32_t* counts = all.data();
#pragma omp parallel for reduction(+ : counts[:counters])
            for (std::int64_t begin = 0; begin < xs.size(); begin += 256) {
              std::array<int, 256> places;
              const float* values = xs.data() + begin;
              const float top = high;
              const int outside = bins;
              const float scale = static_cast<float>(outside) / top;
#pragma omp simd
              for (int k = 0; k < 256; ++k) {
                const float value = values[k];
                const int bin = std::min(static_cast<int>(value * scale), outside - 1);
                places[static_cast<std::size_t>(k)] =
                    (value >= 0 && value <= top ? bin : outside) * copies + (k & (copies - 1));
              }
#pragma GCC unroll 8
              for (const int place : places) ++counts[place];
            }
            for (std::int64_t bin = 0; bin < bins; ++bin)
              out.data()[bin] = static_cast<float>(std::reduce(counts + bin * copies, counts + (bin + 1) * copies));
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
