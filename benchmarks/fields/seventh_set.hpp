/// \file
/// Loops from text search, compression, textiles, tracking, databases and hydrology.
#pragma once

#include "fields/language.hpp"
#include "fields/loop.hpp"

namespace bench::fields::LANGUAGE {

/// Myers's bit-parallel edit distance from one pattern of 64 letters to each of many words.
struct EditDistance {
  static constexpr const char* name = "edit distance";
  bool gpu = false;
  int words = gpu ? 5'000'000 : 200'000;
  int length = 48;

  constexpr auto space() const { return whole(words); }
  constexpr auto arrays() const {
    return std::tuple{input<std::uint8_t>(between(0, 26), words, length), input<std::uint64_t>(any_bits, 26),
                      output<int>(words)};
  }
  FORMULA void point(auto word, const auto& letters, const auto& matches, const auto& distance) const {
    Var<std::uint64_t> rising = ~std::uint64_t{0};
    Var<std::uint64_t> falling = std::uint64_t{0};
    Var<int> score = 64;
    for_(length, [&](auto k) {
      const auto equal = matches[letters(word, k)] | falling;
      const auto diagonal = (((equal & rising) + rising) ^ rising) | equal;
      const auto up = falling | ~(diagonal | rising);
      const auto down = rising & diagonal;
      score += cast<int>(up >> 63) - cast<int>(down >> 63);
      const auto shifted = up << 1 | 1U;
      rising = down << 1 | ~(diagonal | shifted);
      falling = shifted & diagonal;
    });
    distance[word] = score;
  }
};

/// One level of the Haar transform, which leaves its four bands in the quarters of an image.
struct HaarWavelet {
  static constexpr const char* name = "Haar wavelet";
  bool gpu = false;
  int n = gpu ? 8000 : 2400;

  constexpr auto space() const { return whole(n, n); }
  constexpr auto arrays() const {
    return std::tuple{input<float>(between(0.0, 1.0), 2 * n, 2 * n), output<float>(2 * n, 2 * n)};
  }
  FORMULA void point(auto y, auto x, const auto& image, const auto& bands) const {
    const auto a = image(2 * y, 2 * x);
    const auto b = image(2 * y, 2 * x + 1);
    const auto c = image(2 * y + 1, 2 * x);
    const auto d = image(2 * y + 1, 2 * x + 1);
    bands(y, x) = 0.5f * (a + b + c + d);
    bands(y, n + x) = 0.5f * (a - b + c - d);
    bands(n + y, x) = 0.5f * (a + b - c - d);
    bands(n + y, n + x) = 0.5f * (a - b - c + d);
  }
};

struct Knot {
  float x, y, z;
};
GRIDLOOM_STRUCT(Knot, x, y, z);

/// A Verlet step of a cloth, whose knots have springs to their eight neighbours.
struct Cloth {
  static constexpr const char* name = "cloth";
  bool gpu = false;
  int n = gpu ? 5000 : 1200;
  float spacing = 0.3f;
  float stiffness = 0.02f;

  constexpr auto space() const { return interior(1, n, n); }
  constexpr auto arrays() const {
    const auto knot = [](Random& r) {
      return Knot{r.between(0.0f, 1.0f), r.between(0.0f, 1.0f), r.between(0.0f, 1.0f)};
    };
    return std::tuple{input<Knot>(knot, n, n), input<Knot>(knot, n, n), output<Knot>(n, n)};
  }
  FORMULA void point(auto row, auto column, const auto& now, const auto& before, const auto& next) const {
    const auto own = now(row, column);
    const auto old = before(row, column);
    Var<float> x = 2.0f * own.x - old.x;
    Var<float> y = 2.0f * own.y - old.y;
    Var<float> z = 2.0f * own.z - old.z - 0.001f;
    for (int k = 0; k < 9; ++k) {
      if (k == 4) continue;
      const auto other = now(row + (k / 3 - 1), column + (k % 3 - 1));
      const auto dx = other.x - own.x;
      const auto dy = other.y - own.y;
      const auto dz = other.z - own.z;
      const float rest = k % 2 == 0 ? 1.4142135f * spacing : spacing;
      const auto pull = stiffness * (1.0f - rest / sqrt(dx * dx + dy * dy + dz * dz + 1e-9f));
      x += pull * dx;
      y += pull * dy;
      z += pull * dz;
    }
    next(row, column) = make<Knot>(x, y, z);
  }
};

/// Follows many targets of steady speed through their readings, and ignores those that lie too far off.
struct KalmanFilter {
  static constexpr const char* name = "Kalman filter";
  bool gpu = false;
  int tracks = gpu ? 3'000'000 : 120'000;
  int steps = 60;
  double drift = 0.01;
  double noise = 0.04;

  constexpr auto space() const { return whole(tracks); }
  constexpr auto arrays() const {
    return std::tuple{input<double>(between(0.0, 1.0), steps, tracks), output<double>(tracks), output<double>(tracks)};
  }
  FORMULA void point(auto track, const auto& reading, const auto& last_place, const auto& last_speed) const {
    Var<double> place = 0.5;
    Var<double> speed = 0.0;
    Var<double> pp = 1.0;
    Var<double> ps = 0.0;
    Var<double> ss = 1.0;
    for_(steps, [&](auto step) {
      place += speed;
      pp += 2.0 * ps + ss;
      ps += ss;
      ss += drift;
      const auto surprise = reading(step, track) - place;
      const auto weight = 1.0 / (pp + noise);
      if_(surprise * surprise * weight < 9.0, [&] {
        place += pp * weight * surprise;
        speed += ps * weight * surprise;
        ss -= ps * ps * weight;
        ps *= noise * weight;
        pp *= noise * weight;
      });
    });
    last_place[track] = place;
    last_speed[track] = speed;
  }
};

/// Looks each key up in a hash table with linear probing, of which about half the cells are empty.
struct HashJoin {
  static constexpr const char* name = "hash join";
  bool gpu = false;
  int rows = gpu ? 50'000'000 : 3'000'000;
  int bits = 18;

  constexpr auto space() const { return whole(rows); }
  constexpr auto arrays() const {
    return std::tuple{input<int>(between(0, 8), rows), input<std::uint32_t>(any_bits, rows),
                      input<int>(between(-9, 8), 1 << bits), input<float>(between(0.0, 1.0), 1 << bits),
                      output<float>(rows)};
  }
  FORMULA void point(auto row, const auto& key, const auto& hash, const auto& cells, const auto& prices,
                     const auto& price) const {
    Var<int> cell = cast<int>(hash[row] * 2654435761U >> (32 - bits));
    while_([&] { return cells[cell] >= 0 && cells[cell] != key[row]; }, [&] { cell = (cell + 1) & ((1 << bits) - 1); });
    price[row] = select(cells[cell] >= 0, prices[cell], -1.0f);
  }
};

/// Water leaves each cell of a terrain towards the steepest of its eight neighbours, which one bit names.
struct FlowDirection {
  static constexpr const char* name = "flow direction";
  bool gpu = false;
  int n = gpu ? 13000 : 4000;

  constexpr auto space() const { return interior(1, n, n); }
  constexpr auto arrays() const {
    return std::tuple{input<float>(between(0.0, 900.0), n, n), output<std::uint8_t>(n, n)};
  }
  FORMULA void point(auto y, auto x, const auto& height, const auto& direction) const {
    Var<float> steepest = 0.0f;
    Var<int> way = 0;
    for (int k = 0; k < 9; ++k) {
      if (k == 4) continue;
      const auto slope = (height(y, x) - height(y + (k / 3 - 1), x + (k % 3 - 1))) * (k % 2 == 0 ? 0.70710677f : 1.0f);
      if_(slope > steepest, [&] {
        steepest = slope;
        way = 1 << (k < 4 ? k : k - 1);
      });
    }
    direction(y, x) = cast<std::uint8_t>(way);
  }
};

template <>
inline constexpr std::tuple<EditDistance, HaarWavelet, Cloth, KalmanFilter, HashJoin, FlowDirection> loop_set<7>{};

}  // namespace bench::fields::LANGUAGE
