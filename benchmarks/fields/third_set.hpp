/// \file
/// Loops from reactor physics, deep learning, tomography, cellular automata, hydrology and databases.
#pragma once

#include <numbers>

#include "fields/language.hpp"
#include "fields/loop.hpp"

namespace bench::fields::LANGUAGE {

/// Finds each energy in an uneven grid by bisection, and interpolates a cross section.
struct TableLookup {
  static constexpr const char* name = "table lookup";
  bool gpu = false;
  int n = gpu ? 40'000'000 : 1'500'000;
  int entries = 10'000;

  constexpr auto space() const { return whole(n); }
  constexpr auto arrays() const {
    const auto rising = [total = 0.0](Random& random) mutable { return total += random.between(0.1, 1.9); };
    return std::tuple{input<double>(between(0.0, 1.0 * entries), n), input<double>(rising, entries),
                      input<double>(between(1.0, 100.0), entries), output<double>(n)};
  }
  FORMULA void point(auto i, const auto& energies, const auto& grid, const auto& table, const auto& out) const {
    const auto energy = energies[i];
    Var<int> low = 0;
    Var<int> high = entries - 1;
    while_([&] { return high - low > 1; },
           [&] {
             const auto middle = (low + high) / 2;
             if_(grid[middle] > energy, [&] { high = middle; }).else_([&] { low = middle; });
           });
    const auto share = (energy - grid[low]) / (grid[high] - grid[low]);
    out[i] = table[low] + share * (table[high] - table[low]);
  }
};

/// Overlapping windows on padded planes, as after ResNet's first convolution.
struct MaxPooling {
  static constexpr const char* name = "max pooling";
  bool gpu = false;
  int planes = gpu ? 256 * 64 : 32 * 64;
  int side = 112;
  int window = 3;
  int stride = 2;
  int padding = 1;
  int pooled = (side + 2 * padding - window) / stride + 1;

  constexpr auto space() const { return whole(planes, pooled, pooled); }
  constexpr auto arrays() const {
    return std::tuple{input<float>(between(-1.0, 1.0), planes, side, side), output<float>(planes, pooled, pooled)};
  }
  FORMULA void point(auto plane, auto y, auto x, const auto& in, const auto& out) const {
    Var<float> most = -1e30f;
    for_(window, [&](auto dy) {
      for_(window, [&](auto dx) {
        const auto row = y * stride - padding + dy;
        const auto col = x * stride - padding + dx;
        if_(row >= 0 && row < side && col >= 0 && col < side, [&] { most = max(most, in(plane, row, col)); });
      });
    });
    out(plane, y, x) = most;
  }
};

/// Sums a parallel-beam sinogram over its angles, interpolating between detectors.
struct BackProjection {
  static constexpr const char* name = "back-projection";
  bool gpu = false;
  int n = gpu ? 2048 : 512;
  int angles = gpu ? 360 : 180;
  int detectors = n;

  constexpr auto space() const { return whole(n, n); }
  constexpr auto arrays() const {
    const auto turning = [step = std::numbers::pi / angles](double phase) {
      return [step, phase, k = 0](Random&) mutable { return std::cos(step * k++ - phase); };
    };
    return std::tuple{input<float>(between(0.0, 1.0), angles, detectors), input<float>(turning(0), angles),
                      input<float>(turning(std::numbers::pi / 2), angles), output<float>(n, n)};
  }
  FORMULA void point(auto row, auto col, const auto& sinogram, const auto& cosines, const auto& sines,
                     const auto& image) const {
    const auto x = cast<float>(col - n / 2);
    const auto y = cast<float>(row - n / 2);
    Var<float> total = 0.0f;
    for_(angles, [&](auto a) {
      const auto t = x * cosines[a] + y * sines[a] + 0.5f * cast<float>(detectors);
      if_(t >= 0.0f && t < cast<float>(detectors - 1), [&] {
        const auto d = cast<int>(t);
        const auto share = t - cast<float>(d);
        total += (1.0f - share) * sinogram(a, d) + share * sinogram(a, d + 1);
      });
    });
    image(row, col) = total;
  }
};

/// Conway's game on a torus.
struct Life {
  static constexpr const char* name = "Life";
  bool gpu = false;
  int n = gpu ? 14000 : 5000;

  constexpr auto space() const { return whole(n, n); }
  constexpr auto arrays() const {
    return std::tuple{input<std::uint8_t>(between(0, 2), n, n), output<std::uint8_t>(n, n)};
  }
  FORMULA void point(auto y, auto x, const auto& in, const auto& out) const {
    const auto up = (y + n - 1) % n;
    const auto down = (y + 1) % n;
    const auto left = (x + n - 1) % n;
    const auto right = (x + 1) % n;
    const auto neighbours = in(up, left) + in(up, x) + in(up, right) + in(y, left) + in(y, right) + in(down, left) +
                            in(down, x) + in(down, right);
    out(y, x) = cast<std::uint8_t>(neighbours == 3 || (neighbours == 2 && in(y, x) == 1));
  }
};

/// Depth and momenta.
struct Water {
  double h, hu, hv;
};
GRIDLOOM_STRUCT(Water, h, hu, hv);

/// Rusanov's flux through each cell's eastern face. Some cells are dry.
struct ShallowWater {
  static constexpr const char* name = "shallow water";
  bool gpu = false;
  int n = gpu ? 6000 : 2400;
  double gravity = 9.81;
  double dry = 1e-6;

  constexpr auto space() const { return interior(1, n, n); }
  constexpr auto arrays() const {
    const auto water = [](Random& r) {
      const double h = std::max(r.between(-0.2, 2.0), 0.0);
      return Water{h, h * r.between(-1.0, 1.0), h * r.between(-1.0, 1.0)};
    };
    return std::tuple{input<Water>(water, n, n), output<Water>(n, n)};
  }
  FORMULA void point(auto y, auto x, const auto& cells, const auto& flux) const {
    auto l = cells(y, x);
    auto r = cells(y, x + 1);
    Var<double> ul = 0.0;
    Var<double> ur = 0.0;
    if_(l.h > dry, [&] { ul = l.hu / l.h; });
    if_(r.h > dry, [&] { ur = r.hu / r.h; });
    const auto speed = max(fabs(ul) + sqrt(gravity * l.h), fabs(ur) + sqrt(gravity * r.h));
    const auto pressure = 0.5 * gravity * (l.h * l.h + r.h * r.h);
    flux(y, x) = make<Water>(0.5 * (l.hu + r.hu - speed * (r.h - l.h)),
                             0.5 * (l.hu * ul + r.hu * ur + pressure - speed * (r.hu - l.hu)),
                             0.5 * (l.hv * ul + r.hv * ur - speed * (r.hv - l.hv)));
  }
};

/// Adds a column's keys to a Bloom filter, by double hashing.
struct BloomFilter {
  static constexpr const char* name = "Bloom filter";
  static constexpr bool scatters = true;
  bool gpu = false;
  int n = gpu ? 30'000'000 : 1'500'000;
  int hashes = 3;
  std::uint32_t bits = 2'000'000;

  constexpr auto space() const { return whole(n); }
  constexpr auto arrays() const {
    return std::tuple{input<std::uint64_t>(any_bits, n), output<std::uint32_t>(static_cast<int>(bits / 32))};
  }
  FORMULA void point(auto i, const auto& keys, const auto& filter) const {
    const auto mixed = keys[i] * 0x9e3779b97f4a7c15;
    const auto first = cast<std::uint32_t>(mixed >> 32);
    const auto step = cast<std::uint32_t>(mixed) | 1U;
    for_(hashes, [&](auto k) {
      const auto bit = (first + cast<std::uint32_t>(k) * step) % bits;
      atomic_or(filter[cast<int>(bit / 32)], 1U << bit % 32);
    });
  }
};

template <>
inline constexpr std::tuple<TableLookup, MaxPooling, BackProjection, Life, ShallowWater, BloomFilter> loop_set<3>{};

}  // namespace bench::fields::LANGUAGE
