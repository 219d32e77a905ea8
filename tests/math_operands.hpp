/// \file
/// Operands for the tests of math functions.
#pragma once

#include <limits>
#include <numbers>
#include <sstream>

#include "support/test.hpp"

namespace test {

template <class T>
struct MathOperands {
  std::vector<T> x, y;

  void add(T at_x, T at_y) {
    x.push_back(at_x);
    y.push_back(at_y);
  }

  [[nodiscard]] std::string describe(std::size_t at, T result) const {
    std::ostringstream text;
    text << std::hexfloat << "x = " << x[at] << " and y = " << y[at] << " give " << result;
    return text.str();
  }
};

template <class T>
bool is_same_number(T a, T b) {
  return bits(a) == bits(b) || (std::isnan(a) && std::isnan(b));
}

/// Of both signs, and NaN.
template <class T>
std::vector<T> special_values() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> values{Limits::quiet_NaN()};
  for (const T size :
       std::initializer_list<T>{0, Limits::denorm_min(), Limits::min() / 3, Limits::min(), T{1e-5f}, 0.5, 1, 2, 2.5, 3,
                                100, 1e7, 0x1p32, 0x1p70, Limits::max(), Limits::infinity()})
    values.insert(values.end(), {size, -size});
  return values;
}

/// Where a function changes its method, leaves the range or cancels, with the neighbours on either side.
template <class T>
std::vector<T> hard_values() {
  using Limits = std::numeric_limits<T>;
  const double top = std::log(double{Limits::max()});
  const double pi = std::numbers::pi;
  std::vector<double> places{0x1p-54, 0x1p-27, 0x1p-26, 0x1p-13, 0x1.56p-1, 0x1.6ap-1, 0.5, 0.9375, 1, 1.5, 2, 4, 6, 8};
  places.insert(places.end(), {0x1p13, 0x1p17, 0x1p27, 0x1p40, 1 / Limits::epsilon(), 2 / Limits::epsilon()});
  places.insert(places.end(), {top, top + std::log(2.0), std::log(double{Limits::min()}), std::log(2.0) / 2,
                               std::log(double{Limits::denorm_min()}) - std::log(2.0), Limits::max_exponent,
                               Limits::min_exponent - Limits::digits - 1});
  // lgamma and tgamma overflow, erfc underflows, and lgamma is 0.
  places.insert(places.end(),
                {0x1.895f1cp121, 2.5599833278516383e305, 35.040096, 171.6243769563027, 10.054195, 27.226017111108366,
                 2.4570247382208006, 2.7476826467274127, 3.14358088834998, 3.955294284858598});
  for (const double quarters : {0.5, 1.0, 2.0, 3.0, 29.0, 161.0, 33433.0, 204551.0})
    places.push_back(quarters * pi / 2);
  // No number of the type is nearer to a multiple of pi / 2.
  places.push_back(sizeof(T) == 4 ? 16367173 * 0x1p72 : 6381956970095103 * 0x1p797);
  std::vector<T> values;
  for (const double place : places) {
    const T at = static_cast<T>(place);
    for (const T near : {std::nextafter(at, T{0}), at, std::nextafter(at, 2 * at)})
      values.insert(values.end(), {near, -near});
  }
  return values;
}

/// Any bits at all, numbers near 1, and numbers of everyday sizes. Every other y keeps x^y within the range, and
/// some pairs share any one size.
template <class T>
void add_random_operands(MathOperands<T>& operands, int count, std::uint64_t seed) {
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  std::mt19937_64 random(seed);
  const auto fraction = [&] { return static_cast<double>(static_cast<std::int64_t>(random())) * 0x1p-63; };
  const auto power = [&](unsigned choices) { return static_cast<int>(random() % choices); };
  const auto draw = [&] {
    const int kind = power(8);
    if (kind == 0) {
      const T any = std::bit_cast<T>(static_cast<Bits>(random()));
      return std::isnan(any) ? std::numeric_limits<T>::quiet_NaN() : any;
    }
    const int exponent = kind == 1   ? -power(std::numeric_limits<T>::digits)
                         : kind == 2 ? power(100) - 50
                                     : power(kind < 6 ? 3 : 11);
    return static_cast<T>((kind == 1 ? 1 : 0) + std::ldexp(fraction(), exponent));
  };
  const double widest = std::log(double{std::numeric_limits<T>::denorm_min()});
  for (int k = 0; k < count; ++k) {
    const T x = draw();
    if (k % 8 == 0) {
      const int exponent = static_cast<int>(fraction() * widest / std::numbers::ln2);
      operands.add(static_cast<T>(std::ldexp(fraction(), exponent)), static_cast<T>(std::ldexp(fraction(), exponent)));
    } else {
      operands.add(x, k % 2 == 0 ? draw() : static_cast<T>(fraction() * widest / std::log(std::abs(x))));
    }
  }
}

/// Each pair of special values, the hard values, and so many random ones.
template <class T>
MathOperands<T> math_operands(int random_count, std::uint64_t seed) {
  MathOperands<T> operands;
  const std::vector<T> special = special_values<T>();
  for (const T x : special) {
    for (const T y : special) operands.add(x, y);
  }
  for (const T x : hard_values<T>()) operands.add(x, T{1.3f});
  add_random_operands(operands, random_count, seed);
  return operands;
}

}  // namespace test
