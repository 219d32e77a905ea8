/// \file
/// The jobs of math_suite.cpp, for it and for its peers.
#pragma once

#include "formulas.hpp"
#include "peers/peers.hpp"

// X(name, least x, greatest x, operands). y is in [1, 4].
// clang-format off
#define MATH_FUNCTIONS(X)                                                                               \
  X(exp, -20, 20, x) X(exp2, -20, 20, x) X(expm1, -5, 5, x) X(log, 0.1, 100, x)                         \
  X(log2, 0.1, 100, x) X(log10, 0.1, 100, x) X(log1p, 0.1, 100, x) X(pow, 0.1, 100, x, y)               \
  X(cbrt, 0.1, 100, x) X(hypot, -10, 10, x, y) X(sin, -100, 100, x) X(cos, -100, 100, x)                \
  X(tan, -1.5, 1.5, x) X(asin, -0.99, 0.99, x) X(acos, -0.99, 0.99, x) X(atan, -10, 10, x)              \
  X(atan2, -10, 10, x, y) X(sinh, -5, 5, x) X(cosh, -5, 5, x) X(tanh, -5, 5, x)                         \
  X(asinh, -10, 10, x) X(erf, -3, 3, x) X(erfc, -3, 3, x) X(tgamma, 0.1, 20, x)                         \
  X(lgamma, 0.1, 20, x)
// clang-format on

namespace bench {

#define MATH_NAME(name, ...) name,
enum class MathFunction : std::uint8_t { MATH_FUNCTIONS(MATH_NAME) };
#undef MATH_NAME

/// Each point adds up a function at so many operands, which keeps the loop bound by arithmetic.
struct MathJob {
  MathFunction function;
  bool in_double;
  Floats x, y;  ///< The first operands of each point. Their number is a multiple of 16.
  int passes;
  float step;  ///< What each pass adds to both.
};

/// A peer's loop for one point, or for a vector of them.
template <class T, class Function>
FORMULA T sum_of_passes(T x, T y, int passes, T step, const Function& function) {
  T total{};
  for (int pass = 0; pass < passes; ++pass, x += step, y += step) total += function(x, y);
  return total;
}

/// call_price() with the true normal distribution.
template <class T>
FORMULA auto call_price_by_erfc(const auto& x, const auto& y) {
  using std::erfc, std::log;
  const auto below = [](const auto& d) { return T(0.5) * erfc(T(-0.7071067811865476) * d); };
  const auto spot = T{50} + T{100} * x;
  const auto strike = T{50} + T{100} * y;
  const auto d = (log(spot / strike) + T(0.065)) / T(0.3);
  return spot * below(d) - T(0.98019867) * strike * below(d - T(0.3));
}

enum class Pricing : std::uint8_t { by_polynomial, by_erfc, by_erfc_in_double };

template <Pricing How>
FORMULA auto price_by(const auto& x, const auto& y, const auto& one) {
  if constexpr (How == Pricing::by_polynomial) {
    return call_price(x, y, one);
  } else {
    return call_price_by_erfc<std::conditional_t<How == Pricing::by_erfc, float, double>>(x, y);
  }
}

namespace openmp {
/// The C library's functions, one number at a time.
Prepared math_loop(const MathJob& job);
}  // namespace openmp

namespace sleef {
/// Its functions of 1 ulp, or 1.5 for erfc and 0.5 for hypot, in the processor's widest vectors, on OpenMP's threads.
Prepared math_loop(const MathJob& job);
}  // namespace sleef

namespace cuda::default_arithmetic {
Prepared math_loop(const MathJob& job);
Prepared prices(Pricing how, Floats x, Floats y);
}  // namespace cuda::default_arithmetic

namespace cuda::exact_arithmetic {
Prepared prices(Pricing how, Floats x, Floats y);
}  // namespace cuda::exact_arithmetic

}  // namespace bench

#define SLEEF(...) PEER_(HAVE_SLEEF, !bench::on_gpu(), bench::sleef::__VA_ARGS__)
