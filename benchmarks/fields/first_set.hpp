/// \file
/// Loops from audio, vision, electromagnetics, graphs, genomics and plasma physics.
#pragma once

#include "fields/language.hpp"
#include "fields/loop.hpp"

namespace bench::fields::LANGUAGE {

struct FirFilter {
  static constexpr const char* name = "FIR filter";
  bool gpu = false;
  int n = gpu ? 1 << 26 : 1 << 22;
  int taps = 63;

  constexpr auto space() const { return whole(n); }
  constexpr auto arrays() const {
    return std::tuple{input<float>(between(-1.0, 1.0), n + taps - 1), input<float>(between(-0.1, 0.1), taps),
                      output<float>(n)};
  }
  FORMULA void point(auto i, const auto& signal, const auto& weights, const auto& out) const {
    Var<float> total = 0.0f;
    for_(taps, [&](auto k) { total += weights[k] * signal[i + taps - 1 - k]; });
    out[i] = total;
  }
};

/// The size of a grey image's gradient.
struct Sobel {
  static constexpr const char* name = "Sobel";
  bool gpu = false;
  int rows = gpu ? 12000 : 6000;
  int cols = gpu ? 16000 : 8000;

  constexpr auto space() const { return interior(1, rows, cols); }
  constexpr auto arrays() const {
    return std::tuple{input<std::uint8_t>(between(64, 192), rows, cols), output<std::uint8_t>(rows, cols)};
  }
  FORMULA static void point(auto y, auto x, const auto& in, const auto& out) {
    const auto gx =
        in(y - 1, x + 1) + 2 * in(y, x + 1) + in(y + 1, x + 1) - in(y - 1, x - 1) - 2 * in(y, x - 1) - in(y + 1, x - 1);
    const auto gy =
        in(y + 1, x - 1) + 2 * in(y + 1, x) + in(y + 1, x + 1) - in(y - 1, x - 1) - 2 * in(y - 1, x) - in(y - 1, x + 1);
    out(y, x) = cast<std::uint8_t>(min(sqrt(cast<float>(gx * gx + gy * gy)), 255.0f));
  }
};

/// The magnetic half of a step on Yee's grid.
struct Fdtd {
  static constexpr const char* name = "FDTD";
  bool gpu = false;
  int n = gpu ? 400 : 220;
  float courant = 0.55f;

  constexpr auto space() const { return interior(1, n, n, n); }
  constexpr auto arrays() const {
    auto in = input<float>(between(-1.0, 1.0), n, n, n);
    auto out = output<float>(n, n, n);
    return std::tuple{in, in, in, in, in, in, out, out, out};
  }
  // nvcc 13.0 crashes on this many auto parameters.
  template <class I, class In, class Out>
  FORMULA void point(I z, I y, I x, const In& ex, const In& ey, const In& ez, const In& hx, const In& hy, const In& hz,
                     const Out& new_hx, const Out& new_hy, const Out& new_hz) const {
    new_hx(z, y, x) = hx(z, y, x) + courant * (ey(z + 1, y, x) - ey(z, y, x) - ez(z, y + 1, x) + ez(z, y, x));
    new_hy(z, y, x) = hy(z, y, x) + courant * (ez(z, y, x + 1) - ez(z, y, x) - ex(z + 1, y, x) + ex(z, y, x));
    new_hz(z, y, x) = hz(z, y, x) + courant * (ex(z, y + 1, x) - ex(z, y, x) - ey(z, y, x + 1) + ey(z, y, x));
  }
};

/// Each page pulls rank along its incoming links. Their number follows a power law, from 4 to 400.
struct PageRank {
  static constexpr const char* name = "PageRank";
  bool gpu = false;
  int pages = gpu ? 6'000'000 : 1'500'000;
  float damping = 0.85f;

  constexpr auto space() const { return whole(pages); }
  constexpr auto arrays() const {
    const auto next_start = [total = 0](Random& random) mutable {
      return std::exchange(total, total + static_cast<int>(4 / std::sqrt(random.between(1e-4, 1.0))));
    };
    return std::tuple{input<int>(next_start, pages + 1).with_period(pages + 1),
                      input<int>(between(0, pages), 8 * pages).with_period(pages), input<int>(between(1, 16), pages),
                      input<float>(between(0.0, 1e-6), pages), output<float>(pages)};
  }
  FORMULA void point(auto page, const auto& starts, const auto& sources, const auto& links_out, const auto& rank,
                     const auto& new_rank) const {
    Var<float> total = 0.0f;
    for_(starts[page], starts[page + 1], [&](auto link) {
      const auto source = sources[link];
      total += rank[source] / cast<float>(links_out[source]);
    });
    new_rank[page] = (1.0f - damping) / cast<float>(pages) + damping * total;
  }
};

/// Hashes the lesser of each k-mer and its reverse complement, with MurmurHash3's finalizer.
struct KmerHash {
  static constexpr const char* name = "k-mer hash";
  bool gpu = false;
  int n = gpu ? 1 << 26 : 1 << 22;
  int k = 21;

  constexpr auto space() const { return whole(n); }
  constexpr auto arrays() const {
    return std::tuple{input<std::uint8_t>(between(0, 4), n + k - 1), output<std::uint64_t>(n)};
  }
  FORMULA void point(auto i, const auto& bases, const auto& hashes) const {
    Var<std::uint64_t> forward = 0;
    Var<std::uint64_t> reverse = 0;
    for_(k, [&](auto j) {
      const auto base = cast<std::uint64_t>(bases[i + j]);
      forward = forward << 2 | base;
      reverse |= (3 - base) << (2 * j);
    });
    auto hash = min(forward, reverse);
    hash = (hash ^ hash >> 33) * 0xff51afd7ed558ccd;
    hash = (hash ^ hash >> 33) * 0xc4ceb9fe1a85ec53;
    hashes[i] = hash ^ hash >> 33;
  }
};

struct Particle {
  double x, y, z, vx, vy, vz;
};
GRIDLOOM_STRUCT(Particle, x, y, z, vx, vy, vz);

/// Boris's push, in an electric field along x that is given by cell and a uniform magnetic field along z. The walls at
/// x = 0 and x = 1 reflect.
struct ParticlePush {
  static constexpr const char* name = "particle push";
  bool gpu = false;
  int n = gpu ? 20'000'000 : 4'000'000;
  int cells = 1000;
  double dt = 0.05;
  double bz = 1.5;

  constexpr auto space() const { return whole(n); }
  constexpr auto arrays() const {
    const auto particle = [](Random& r) {
      return Particle{r.between(0.0, 1.0),  r.between(0.0, 1.0),  r.between(0.0, 1.0),
                      r.between(-1.0, 1.0), r.between(-1.0, 1.0), r.between(-1.0, 1.0)};
    };
    return std::tuple{input<Particle>(particle, n), input<double>(between(-1.0, 1.0), cells), output<Particle>(n)};
  }
  FORMULA void point(auto i, const auto& in, const auto& ex, const auto& out) const {
    Var<Particle> p = in[i];
    const auto kick = 0.5 * dt * ex[cast<int>(p.x * cells)];
    const double t = 0.5 * dt * bz;
    const double s = 2 * t / (1 + t * t);
    p.vx += kick;
    const auto half_x = p.vx + t * p.vy;
    const auto half_y = p.vy - t * p.vx;
    p.vx += s * half_y + kick;
    p.vy -= s * half_x;
    p.x += dt * p.vx;
    p.y += dt * p.vy;
    p.z += dt * p.vz;
    if_(p.x < 0.0 || p.x > 1.0, [&] {
      p.x = select(p.x < 0.0, -p.x, 2.0 - p.x);
      p.vx = -p.vx;
    });
    out[i] = p;
  }
};

template <>
inline constexpr std::tuple<FirFilter, Sobel, Fdtd, PageRank, KmerHash, ParticlePush> loop_set<1>{};

}  // namespace bench::fields::LANGUAGE
