/// \file
/// Loops from photography, networking, forecasting, spatial indexing, recommendation and chemistry.
#pragma once

#include "fields/language.hpp"
#include "fields/loop.hpp"

namespace bench::fields::LANGUAGE {

/// Fills in the green that a Bayer sensor lacks at every second pixel, along the smoother direction.
struct Demosaic {
  static constexpr const char* name = "demosaic";
  bool gpu = false;
  int n = gpu ? 16000 : 5000;

  constexpr auto space() const { return interior(2, n, n); }
  constexpr auto arrays() const {
    return std::tuple{input<std::uint16_t>(between(0, 16384), n, n), output<std::uint16_t>(n, n)};
  }
  FORMULA void point(auto y, auto x, const auto& raw, const auto& green) const {
    const auto gap = [](const auto& a, const auto& b) { return max(a - b, b - a); };
    const auto across = gap(raw(y, x - 1), raw(y, x + 1)) + gap(raw(y, x - 2) + raw(y, x + 2), 2 * raw(y, x));
    const auto down = gap(raw(y - 1, x), raw(y + 1, x)) + gap(raw(y - 2, x) + raw(y + 2, x), 2 * raw(y, x));
    const auto twice = select(across < down, raw(y, x - 1) + raw(y, x + 1), raw(y - 1, x) + raw(y + 1, x));
    green(y, x) = cast<std::uint16_t>(select(((x ^ y) & 1) == 0, twice >> 1, cast<int>(raw(y, x))));
  }
};

/// A table-driven cyclic redundancy check of packets of differing lengths.
struct PacketChecksum {
  static constexpr const char* name = "checksum";
  bool gpu = false;
  int packets = gpu ? 4'000'000 : 200'000;
  int room = 96;

  constexpr auto space() const { return whole(packets); }
  constexpr auto arrays() const {
    return std::tuple{input<std::uint8_t>(any_bits, packets, room), input<int>(between(40, room), packets),
                      input<std::uint32_t>(any_bits, 256), output<std::uint32_t>(packets)};
  }
  FORMULA void point(auto packet, const auto& bytes, const auto& length, const auto& table, const auto& check) const {
    Var<std::uint32_t> state = ~0U;
    for_(length[packet], [&](auto k) { state = table[cast<int>((state ^ bytes(packet, k)) & 255U)] ^ state >> 8; });
    check[packet] = ~state;
  }
};

/// An ensemble of Lorenz's systems, each through many steps of the midpoint rule.
struct LorenzEnsemble {
  static constexpr const char* name = "ensemble";
  bool gpu = false;
  int members = gpu ? 2'000'000 : 60'000;
  int steps = 200;
  double dt = 0.005;

  constexpr auto space() const { return whole(members); }
  constexpr auto arrays() const {
    return std::tuple{input<double>(between(-10.0, 10.0), members, 3), input<double>(between(20.0, 35.0), members),
                      output<double>(members, 3)};
  }
  FORMULA void point(auto member, const auto& start, const auto& heating, const auto& end) const {
    Var<double> x = start(member, 0);
    Var<double> y = start(member, 1);
    Var<double> z = start(member, 2);
    for_(steps, [&](auto) {
      const auto a = x + 0.5 * dt * 10.0 * (y - x);
      const auto b = y + 0.5 * dt * (x * (heating[member] - z) - y);
      const auto c = z + 0.5 * dt * (x * y - 8.0 / 3 * z);
      x += dt * 10.0 * (b - a);
      y += dt * (a * (heating[member] - c) - b);
      z += dt * (a * b - 8.0 / 3 * c);
    });
    end(member, 0) = x;
    end(member, 1) = y;
    end(member, 2) = z;
  }
};

/// Interleaves ten bits of each of a point's coordinates, as a tree's builder does before it sorts.
struct MortonCodes {
  static constexpr const char* name = "Morton codes";
  bool gpu = false;
  int points = gpu ? 100'000'000 : 12'000'000;

  constexpr auto space() const { return whole(points); }
  constexpr auto arrays() const {
    return std::tuple{input<float>(between(-0.1, 1.1), points, 3), output<std::uint32_t>(points)};
  }
  FORMULA void point(auto i, const auto& place, const auto& code) const {
    const auto spread = [&](int axis) {
      const auto whole_part = cast<std::uint32_t>(cast<int>(clamp(place(i, axis) * 1024.0f, 0.0f, 1023.0f)));
      const auto bytes = (whole_part | whole_part << 16) & 0x030000ffU;
      const auto fours = (bytes | bytes << 8) & 0x0300f00fU;
      const auto pairs = (fours | fours << 4) & 0x030c30c3U;
      return (pairs | pairs << 2) & 0x09249249U;
    };
    code[i] = spread(0) << 2 | spread(1) << 1 | spread(2);
  }
};

/// Adds up the quantized vectors of the items that each user has chosen.
struct EmbeddingBags {
  static constexpr const char* name = "embedding bags";
  bool gpu = false;
  int users = gpu ? 64'000 : 40'000;
  int chosen = 20;
  int items = 50'000;
  int width = gpu ? 768 : 96;

  constexpr auto space() const { return whole(users, width); }
  constexpr auto arrays() const {
    return std::tuple{input<int>(between(0, items), users, chosen), input<std::int8_t>(any_bits, items, width),
                      input<float>(between(0.0, 0.01), items), output<float>(users, width)};
  }
  FORMULA void point(auto user, auto axis, const auto& choices, const auto& vectors, const auto& scales,
                     const auto& taste) const {
    Var<float> total = 0.0f;
    for_(chosen, [&](auto k) {
      const auto item = choices(user, k);
      total += scales[item] * cast<float>(vectors(item, axis));
    });
    taste(user, axis) = total;
  }
};

/// A step of Gray and Scott's two reagents, which diffuse and react in a dish with closed walls.
struct ReactionDiffusion {
  static constexpr const char* name = "reaction-diffusion";
  bool gpu = false;
  int n = gpu ? 11000 : 3500;
  float feed = 0.037f;
  float removal = 0.06f;

  constexpr auto space() const { return whole(n, n); }
  constexpr auto arrays() const {
    auto amount = input<float>(between(0.0, 1.0), n, n);
    return std::tuple{amount, amount, output<float>(n, n), output<float>(n, n)};
  }
  FORMULA void point(auto y, auto x, const auto& u, const auto& v, const auto& next_u, const auto& next_v) const {
    const auto inflow = [&](const auto& of) {
      return of(max(y - 1, 0), x) + of(min(y + 1, n - 1), x) + of(y, max(x - 1, 0)) + of(y, min(x + 1, n - 1)) -
             4.0f * of(y, x);
    };
    const auto reacted = u(y, x) * v(y, x) * v(y, x);
    next_u(y, x) = u(y, x) + 0.2f * inflow(u) - reacted + feed * (1.0f - u(y, x));
    next_v(y, x) = v(y, x) + 0.1f * inflow(v) + reacted - (feed + removal) * v(y, x);
  }
};

template <>
inline constexpr std::tuple<Demosaic, PacketChecksum, LorenzEnsemble, MortonCodes, EmbeddingBags, ReactionDiffusion>
    loop_set<8>{};

}  // namespace bench::fields::LANGUAGE
