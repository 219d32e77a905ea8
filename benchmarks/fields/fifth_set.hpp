/// \file
/// Loops from audio, chemistry, text search, video coding, quantum computing and route planning.
#pragma once

#include "fields/language.hpp"
#include "fields/loop.hpp"

namespace bench::fields::LANGUAGE {

/// A second-order recursive filter on each of many interleaved channels.
struct Biquad {
  static constexpr const char* name = "biquad filter";
  bool gpu = false;
  int channels = gpu ? 400'000 : 20'000;
  int samples = 480;
  float gain = 0.2929f;
  float first = 0.25f;
  float second = 0.1716f;

  constexpr auto space() const { return whole(channels); }
  constexpr auto arrays() const {
    return std::tuple{input<float>(between(-1.0, 1.0), samples, channels), output<float>(samples, channels)};
  }
  FORMULA void point(auto channel, const auto& in, const auto& out) const {
    Var<float> near = 0.0f;
    Var<float> far = 0.0f;
    for_(samples, [&](auto t) {
      const auto x = gain * in(t, channel);
      const auto y = x + near;
      near = 2.0f * x - first * y + far;
      far = x - second * y;
      out(t, channel) = y;
    });
  }
};

struct Charge {
  float x, y, z, amount;
};
GRIDLOOM_STRUCT(Charge, x, y, z, amount);

/// The potential of a molecule's atoms at each node of a grid.
struct CoulombPotential {
  static constexpr const char* name = "Coulomb potential";
  bool gpu = false;
  int n = gpu ? 160 : 44;
  int atoms = 500;
  float spacing = 0.3f;

  constexpr auto space() const { return whole(n, n, n); }
  constexpr auto arrays() const {
    const auto atom = [](Random& r) {
      return Charge{r.between(0.0f, 13.0f), r.between(0.0f, 13.0f), r.between(0.0f, 13.0f), r.between(-1.0f, 1.0f)};
    };
    return std::tuple{input<Charge>(atom, atoms), output<float>(n, n, n)};
  }
  FORMULA void point(auto z, auto y, auto x, const auto& charges, const auto& potential) const {
    Var<float> total = 0.0f;
    for_(atoms, [&](auto a) {
      const auto charge = charges[a];
      const auto dx = spacing * cast<float>(x) - charge.x;
      const auto dy = spacing * cast<float>(y) - charge.y;
      const auto dz = spacing * cast<float>(z) - charge.z;
      total += charge.amount / sqrt(dx * dx + dy * dy + dz * dz);
    });
    potential(z, y, x) = total;
  }
};

/// Runs an automaton over each line of a text, and counts its matches.
struct Automaton {
  static constexpr const char* name = "automaton";
  bool gpu = false;
  int lines = gpu ? 4'000'000 : 200'000;
  int length = 80;
  int states = 48;
  int accepting = 3;

  constexpr auto space() const { return whole(lines); }
  constexpr auto arrays() const {
    return std::tuple{input<std::uint8_t>(between(32, 127), lines, length),
                      input<std::uint8_t>(between(0, states), states, 256), output<int>(lines)};
  }
  FORMULA void point(auto line, const auto& text, const auto& next, const auto& matches) const {
    Var<int> state = 0;
    Var<int> count = 0;
    for_(length, [&](auto k) {
      state = next(state, text(line, k));
      if_(state < accepting, [&] { count += 1; });
    });
    matches[line] = count;
  }
};

/// The sum of absolute differences between each block of a frame and each of its shifts along the row in the next.
struct BlockMatching {
  static constexpr const char* name = "block matching";
  bool gpu = false;
  int rows = gpu ? 4320 : 1080;
  int columns = gpu ? 7680 : 1920;
  int block = 8;
  int shifts = 32;

  constexpr auto space() const { return whole(rows / block, (columns - shifts) / block, shifts); }
  constexpr auto arrays() const {
    return std::tuple{input<std::uint8_t>(between(0, 256), rows, columns),
                      input<std::uint8_t>(between(0, 256), rows, columns),
                      output<int>(rows / block, (columns - shifts) / block, shifts)};
  }
  FORMULA void point(auto down, auto across, auto shift, const auto& now, const auto& next, const auto& costs) const {
    Var<int> total = 0;
    for_(block, [&](auto dy) {
      for_(block, [&](auto dx) {
        const auto y = down * block + dy;
        const auto x = across * block + dx;
        const auto difference = now(y, x) - next(y, x + shift);
        total += max(difference, -difference);
      });
    });
    costs(down, across, shift) = total;
  }
};

struct Amplitude {
  double re, im;
};
GRIDLOOM_STRUCT(Amplitude, re, im);

/// Rotates one qubit of a state vector about the x axis. A point takes the two amplitudes that differ in that bit.
struct QubitGate {
  static constexpr const char* name = "qubit gate";
  bool gpu = false;
  int size = gpu ? 1 << 26 : 1 << 22;
  int qubit = 9;
  double cosine = 0.6;
  double sine = 0.8;

  constexpr auto space() const { return whole(size / 2); }
  constexpr auto arrays() const {
    const auto amplitude = [](Random& r) { return Amplitude{r.between(-1.0, 1.0), r.between(-1.0, 1.0)}; };
    return std::tuple{input<Amplitude>(amplitude, size), output<Amplitude>(size)};
  }
  FORMULA void point(auto pair, const auto& in, const auto& out) const {
    const auto zero = pair >> qubit << (qubit + 1) | (pair & ((1 << qubit) - 1));
    const auto one = zero | 1 << qubit;
    const auto a = in[zero];
    const auto b = in[one];
    out[zero] = make<Amplitude>(cosine * a.re + sine * b.im, cosine * a.im - sine * b.re);
    out[one] = make<Amplitude>(cosine * b.re + sine * a.im, cosine * b.im - sine * a.re);
  }
};

/// One step of Floyd and Warshall's method: each route may now go by way of one more town.
struct ShortestPaths {
  static constexpr const char* name = "shortest paths";
  bool gpu = false;
  int n = gpu ? 14000 : 3500;
  int via = 1234;
  int unreachable = 900;

  constexpr auto space() const { return whole(n, n); }
  constexpr auto arrays() const {
    return std::tuple{input<int>(between(1, 1000), n, n), output<int>(n, n), output<std::int16_t>(n, n)};
  }
  FORMULA void point(auto from, auto to, const auto& before, const auto& after, const auto& ways) const {
    const auto detour = before(from, via) + before(via, to);
    if_(before(from, via) < unreachable && detour < before(from, to), [&] {
      after(from, to) = detour;
      ways(from, to) = cast<std::int16_t>(via);
    }).else_([&] { after(from, to) = before(from, to); });
  }
};

template <>
inline constexpr std::tuple<Biquad, CoulombPotential, Automaton, BlockMatching, QubitGate, ShortestPaths> loop_set<5>{};

}  // namespace bench::fields::LANGUAGE
