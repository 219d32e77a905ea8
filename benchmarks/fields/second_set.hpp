/// \file
/// Loops from data mining, video, seismology, weather, search and rendering.
#pragma once

#include "fields/language.hpp"
#include "fields/loop.hpp"

namespace bench::fields::LANGUAGE {

/// Labels each sample with its nearest centre.
struct KMeans {
  static constexpr const char* name = "k-means";
  bool gpu = false;
  int n = gpu ? 8'000'000 : 600'000;
  int clusters = 20;
  int features = 12;

  constexpr auto space() const { return whole(n); }
  constexpr auto arrays() const {
    return std::tuple{input<float>(between(0.0, 1.0), n, features), input<float>(between(0.0, 1.0), clusters, features),
                      output<int>(n)};
  }
  FORMULA void point(auto i, const auto& samples, const auto& centres, const auto& labels) const {
    Var<float> least = 1e30f;
    Var<int> nearest = 0;
    for_(clusters, [&](auto c) {
      Var<float> distance = 0.0f;
      for_(features, [&](auto f) {
        const auto gap = samples(i, f) - centres(c, f);
        distance += gap * gap;
      });
      if_(distance < least, [&] {
        least = distance;
        nearest = c;
      });
    });
    labels[i] = nearest;
  }
};

/// From NV12 to interleaved RGB, by BT.601 in fixed point.
struct YuvToRgb {
  static constexpr const char* name = "YUV to RGB";
  bool gpu = false;
  int rows = gpu ? 12960 : 4320;
  int cols = gpu ? 15360 : 7680;

  constexpr auto space() const { return whole(rows, cols); }
  constexpr auto arrays() const {
    return std::tuple{input<std::uint8_t>(between(16, 236), rows, cols),
                      input<std::uint8_t>(between(16, 241), rows / 2, cols / 2, 2),
                      output<std::uint8_t>(rows, cols, 3)};
  }
  FORMULA static void point(auto y, auto x, const auto& luma, const auto& chroma, const auto& rgb) {
    const auto c = 298 * (luma(y, x) - 16) + 128;
    const auto u = chroma(y / 2, x / 2, 0) - 128;
    const auto v = chroma(y / 2, x / 2, 1) - 128;
    rgb(y, x, 0) = cast<std::uint8_t>(clamp((c + 409 * v) >> 8, 0, 255));
    rgb(y, x, 1) = cast<std::uint8_t>(clamp((c - 100 * u - 208 * v) >> 8, 0, 255));
    rgb(y, x, 2) = cast<std::uint8_t>(clamp((c + 516 * u) >> 8, 0, 255));
  }
};

/// A step of the acoustic wave equation, of eighth order in space.
struct SeismicWave {
  static constexpr const char* name = "seismic wave";
  bool gpu = false;
  int n = gpu ? 500 : 260;
  float dt_over_dx = 1e-4f;

  constexpr auto space() const { return interior(4, n, n, n); }
  constexpr auto arrays() const {
    auto pressure = input<float>(between(-1.0, 1.0), n, n, n);
    return std::tuple{pressure, pressure, input<float>(between(1500.0, 4500.0), n, n, n), output<float>(n, n, n)};
  }
  FORMULA void point(auto z, auto y, auto x, const auto& before, const auto& p, const auto& speed,
                     const auto& after) const {
    const auto ring = [&](int r) {
      return p(z, y, x - r) + p(z, y, x + r) + p(z, y - r, x) + p(z, y + r, x) + p(z - r, y, x) + p(z + r, y, x);
    };
    const auto laplacian =
        -205.0f / 24 * p(z, y, x) + 1.6f * ring(1) - 0.2f * ring(2) + 8.0f / 315 * ring(3) - 1.0f / 560 * ring(4);
    const auto courant = speed(z, y, x) * dt_over_dx;
    after(z, y, x) = 2.0f * p(z, y, x) - before(z, y, x) + courant * courant * laplacian;
  }
};

/// Solves a tridiagonal system in each column of air, as implicit vertical diffusion does.
struct Thomas {
  static constexpr const char* name = "Thomas solver";
  bool gpu = false;
  int columns = gpu ? 600'000 : 80'000;
  int levels = 60;

  constexpr auto space() const { return whole(columns); }
  constexpr auto arrays() const {
    auto side = input<double>(between(-1.0, 0.0), levels, columns);
    auto positive = input<double>(between(3.0, 4.0), levels, columns);
    auto out = output<double>(levels, columns);
    return std::tuple{side, positive, side, positive, out, out};
  }
  FORMULA void point(auto i, const auto& lower, const auto& diagonal, const auto& upper, const auto& right,
                     const auto& scratch, const auto& x) const {
    scratch(0, i) = upper(0, i) / diagonal(0, i);
    x(0, i) = right(0, i) / diagonal(0, i);
    for_(1, levels, [&](auto k) {
      const auto pivot = diagonal(k, i) - lower(k, i) * scratch(k - 1, i);
      scratch(k, i) = upper(k, i) / pivot;
      x(k, i) = (right(k, i) - lower(k, i) * x(k - 1, i)) / pivot;
    });
    for_(levels - 2, -1, -1, [&](auto k) { x(k, i) -= scratch(k, i) * x(k + 1, i); });
  }
};

/// The distance from each query to each stored binary code.
struct Hamming {
  static constexpr const char* name = "Hamming";
  bool gpu = false;
  int queries = gpu ? 1000 : 200;
  int codes = 100'000;
  int words = 4;

  constexpr auto space() const { return whole(queries, codes); }
  constexpr auto arrays() const {
    return std::tuple{input<std::uint64_t>(any_bits, queries, words), input<std::uint64_t>(any_bits, codes, words),
                      output<int>(queries, codes)};
  }
  FORMULA void point(auto q, auto c, const auto& asked, const auto& stored, const auto& distances) const {
    Var<int> distance = 0;
    for_(words, [&](auto w) { distance += popcount(asked(q, w) ^ stored(c, w)); });
    distances(q, c) = distance;
  }
};

struct Sphere {
  float x, y, z, radius;
};
GRIDLOOM_STRUCT(Sphere, x, y, z, radius);

/// Casts a ray from the origin through each pixel, and lights the nearest sphere from above.
struct RaySpheres {
  static constexpr const char* name = "ray casting";
  bool gpu = false;
  int rows = gpu ? 4320 : 900;
  int cols = gpu ? 7680 : 1600;
  int count = 50;

  constexpr auto space() const { return whole(rows, cols); }
  constexpr auto arrays() const {
    const auto sphere = [](Random& r) {
      return Sphere{r.between(-8.0f, 8.0f), r.between(-5.0f, 5.0f), r.between(10.0f, 20.0f), r.between(0.5f, 1.5f)};
    };
    return std::tuple{input<Sphere>(sphere, count), output<float>(rows, cols)};
  }
  FORMULA void point(auto row, auto col, const auto& spheres, const auto& image) const {
    const auto u = cast<float>(col - cols / 2) / cast<float>(cols);
    const auto v = cast<float>(rows / 2 - row) / cast<float>(cols);
    const auto dz = 1.0f / sqrt(u * u + v * v + 1.0f);
    const auto dx = u * dz;
    const auto dy = v * dz;
    Var<float> nearest = 1e30f;
    Var<int> hit = -1;
    for_(count, [&](auto k) {
      auto s = spheres[k];
      const auto along = s.x * dx + s.y * dy + s.z * dz;
      const auto discriminant = along * along - (s.x * s.x + s.y * s.y + s.z * s.z) + s.radius * s.radius;
      if_(discriminant > 0.0f, [&] {
        const auto t = along - sqrt(discriminant);
        if_(t > 0.0f && t < nearest, [&] {
          nearest = t;
          hit = k;
        });
      });
    });
    if_(hit >= 0, [&] {
      auto s = spheres[hit];
      image(row, col) = 0.1f + max((nearest * dy - s.y) / s.radius, 0.0f);
    }).else_([&] { image(row, col) = 0.5f + 0.5f * dy; });
  }
};

template <>
inline constexpr std::tuple<KMeans, YuvToRgb, SeismicWave, Thomas, Hamming, RaySpheres> loop_set<2>{};

}  // namespace bench::fields::LANGUAGE
