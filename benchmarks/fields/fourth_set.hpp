/// \file
/// Loops from finance, cryptography, cartography, meteorology, finite elements and photography.
#pragma once

#include <numbers>

#include "fields/language.hpp"
#include "fields/loop.hpp"

namespace bench::fields::LANGUAGE {

/// Each bond's yield from its price, by Newton's method. Bonds differ in their number of coupons.
struct BondYield {
  static constexpr const char* name = "bond yield";
  bool gpu = false;
  int n = gpu ? 4'000'000 : 200'000;
  int steps = 5;

  constexpr auto space() const { return whole(n); }
  constexpr auto arrays() const {
    return std::tuple{input<double>(between(80.0, 120.0), n), input<double>(between(1.0, 4.0), n),
                      input<int>(between(4, 41), n), output<double>(n)};
  }
  FORMULA void point(auto i, const auto& prices, const auto& coupons, const auto& periods, const auto& yields) const {
    const auto coupon = coupons[i];
    Var<double> discount = 0.97;
    for_(steps, [&](auto) {
      Var<double> value = 100.0 + coupon;
      Var<double> slope = 0.0;
      for_(periods[i] - 1, [&](auto) {
        slope = slope * discount + value;
        value = value * discount + coupon;
      });
      discount -= (value * discount - prices[i]) / (slope * discount + value);
    });
    yields[i] = 1.0 / discount - 1.0;
  }
};

/// Encrypts blocks of two words with Needham and Wheeler's XTEA.
struct BlockCipher {
  static constexpr const char* name = "block cipher";
  bool gpu = false;
  int n = gpu ? 30'000'000 : 1'000'000;
  int rounds = 32;

  constexpr auto space() const { return whole(n); }
  constexpr auto arrays() const {
    return std::tuple{input<std::uint32_t>(any_bits, n, 2), input<std::uint32_t>(any_bits, 4),
                      output<std::uint32_t>(n, 2)};
  }
  FORMULA void point(auto i, const auto& plain, const auto& key, const auto& cipher) const {
    Var<std::uint32_t> left = plain(i, 0);
    Var<std::uint32_t> right = plain(i, 1);
    Var<std::uint32_t> total = 0U;
    for_(rounds, [&](auto) {
      left += (((right << 4) ^ (right >> 5)) + right) ^ (total + key[cast<int>(total & 3U)]);
      total += 0x9e3779b9U;
      right += (((left << 4) ^ (left >> 5)) + left) ^ (total + key[cast<int>(total >> 11 & 3U)]);
    });
    cipher(i, 0) = left;
    cipher(i, 1) = right;
  }
};

/// Whether each place lies within a ragged border, by counting the edges that a ray from it crosses.
struct PointInPolygon {
  static constexpr const char* name = "point in polygon";
  bool gpu = false;
  int n = gpu ? 10'000'000 : 200'000;
  int corners = 200;

  constexpr auto space() const { return whole(n); }
  constexpr auto arrays() const {
    const auto around = [step = 2 * std::numbers::pi / corners](double phase) {
      return [step, phase, k = 0](Random& random) mutable {
        return random.between(0.7, 1.0) * std::cos(step * k++ - phase);
      };
    };
    return std::tuple{input<float>(between(-1.0, 1.0), n), input<float>(between(-1.0, 1.0), n),
                      input<float>(around(0), corners), input<float>(around(std::numbers::pi / 2), corners),
                      output<std::uint8_t>(n)};
  }
  FORMULA void point(auto i, const auto& xs, const auto& ys, const auto& east, const auto& north,
                     const auto& inside) const {
    const auto x = xs[i];
    const auto y = ys[i];
    Var<int> crossings = 0;
    for_(corners, [&](auto a) {
      const auto b = (a + 1) % corners;
      if_((north[a] > y) != (north[b] > y), [&] {
        if_(x < east[a] + (y - north[a]) * (east[b] - east[a]) / (north[b] - north[a]), [&] { crossings += 1; });
      });
    });
    inside[i] = cast<std::uint8_t>(crossings & 1);
  }
};

/// A semi-Lagrangian step: each cell takes the value at the place that its wind comes from.
struct Advection {
  static constexpr const char* name = "advection";
  bool gpu = false;
  int levels = gpu ? 100 : 12;
  int rows = 721;
  int columns = 1440;

  constexpr auto space() const { return whole(levels, rows, columns); }
  constexpr auto arrays() const {
    return std::tuple{input<float>(between(0.0, 1.0), levels, rows, columns),
                      input<float>(between(-3.0, 3.0), levels, rows, columns),
                      input<float>(between(-1.5, 1.5), levels, rows, columns), output<float>(levels, rows, columns)};
  }
  FORMULA void point(auto z, auto y, auto x, const auto& in, const auto& u, const auto& v, const auto& out) const {
    const auto from_x = clamp(cast<float>(x) - u(z, y, x), 0.0f, cast<float>(columns) - 1.5f);
    const auto from_y = clamp(cast<float>(y) - v(z, y, x), 0.0f, cast<float>(rows) - 1.5f);
    const auto c = cast<int>(from_x);
    const auto r = cast<int>(from_y);
    const auto s = from_x - cast<float>(c);
    const auto t = from_y - cast<float>(r);
    out(z, y, x) = (1.0f - t) * ((1.0f - s) * in(z, r, c) + s * in(z, r, c + 1)) +
                   t * ((1.0f - s) * in(z, r + 1, c) + s * in(z, r + 1, c + 1));
  }
};

/// The volume of each tetrahedron of a mesh, from the numbers of its nodes.
struct TetrahedronVolume {
  static constexpr const char* name = "tetrahedra";
  bool gpu = false;
  int n = gpu ? 20'000'000 : 2'000'000;
  int nodes = 60'000;

  constexpr auto space() const { return whole(n); }
  constexpr auto arrays() const {
    // As in a mesh that is numbered well, an element's nodes lie near each other.
    const auto near = [last = nodes - 500, k = 0](Random& random) mutable {
      return k++ / 4 * 3 % last + random.between(0, 500);
    };
    return std::tuple{input<int>(near, n, 4), input<double>(between(0.0, 1.0), nodes, 3), output<double>(n)};
  }
  FORMULA void point(auto e, const auto& corners, const auto& places, const auto& volumes) const {
    const auto edge = [&](int corner, int axis) {
      return places(corners(e, corner), axis) - places(corners(e, 0), axis);
    };
    volumes[e] = fabs(edge(1, 0) * (edge(2, 1) * edge(3, 2) - edge(2, 2) * edge(3, 1)) -
                      edge(1, 1) * (edge(2, 0) * edge(3, 2) - edge(2, 2) * edge(3, 0)) +
                      edge(1, 2) * (edge(2, 0) * edge(3, 1) - edge(2, 1) * edge(3, 0))) /
                 6.0;
  }
};

/// The median of each 3 x 3 window of a 16-bit image.
struct MedianFilter {
  static constexpr const char* name = "median filter";
  bool gpu = false;
  int n = gpu ? 14000 : 5000;

  constexpr auto space() const { return interior(1, n, n); }
  constexpr auto arrays() const {
    return std::tuple{input<std::uint16_t>(between(0, 65536), n, n), output<std::uint16_t>(n, n)};
  }
  FORMULA void point(auto y, auto x, const auto& in, const auto& out) const {
    const auto middle = [](auto a, auto b, auto c) { return max(min(a, b), min(max(a, b), c)); };
    const auto least_of = [&](int dy) { return min(min(in(y + dy, x - 1), in(y + dy, x)), in(y + dy, x + 1)); };
    const auto most_of = [&](int dy) { return max(max(in(y + dy, x - 1), in(y + dy, x)), in(y + dy, x + 1)); };
    const auto middle_of = [&](int dy) { return middle(in(y + dy, x - 1), in(y + dy, x), in(y + dy, x + 1)); };
    out(y, x) =
        middle(max(max(least_of(-1), least_of(0)), least_of(1)), middle(middle_of(-1), middle_of(0), middle_of(1)),
               min(min(most_of(-1), most_of(0)), most_of(1)));
  }
};

template <>
inline constexpr std::tuple<BondYield, BlockCipher, PointInPolygon, Advection, TetrahedronVolume, MedianFilter>
    loop_set<4>{};

}  // namespace bench::fields::LANGUAGE
