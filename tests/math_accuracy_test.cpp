/// \file
/// How far the math functions are from the truth. lambda_math_test.cpp shows that devices have the host's bits.
#include <mpfr.h>

#include <fmt/core.h>

#include "math_operands.hpp"

namespace {

using Reference = int (*)(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y);

struct MathFunction {
  std::string name;
  bool has_two_operands;
  float (*of_float)(float, float);
  double (*of_double)(double, double);
  Reference reference;
};

std::vector<MathFunction> inexact_functions() {
#define CALLS(name, ...) [](auto x, [[maybe_unused]] auto y) { return gridloom::name(__VA_ARGS__); }
#define UNARY_BY(name, ...)                                                                                    \
  MathFunction {                                                                                               \
#name, false, CALLS(name, x), CALLS(name, x), [](mpfr_ptr to, mpfr_srcptr x, mpfr_srcptr) { __VA_ARGS__; } \
  }
#define UNARY(name) UNARY_BY(name, return mpfr_##name(to, x, MPFR_RNDN))
#define BINARY(name)                                                                               \
  MathFunction {                                                                                   \
#name, true, CALLS(name, x, y), CALLS(name, x, y),                                             \
        [](mpfr_ptr to, mpfr_srcptr x, mpfr_srcptr y) { return mpfr_##name(to, x, y, MPFR_RNDN); } \
  }
  // clang-format off
  return {UNARY(exp), UNARY(exp2), UNARY(expm1), UNARY(log), UNARY(log2), UNARY(log10), UNARY(log1p), BINARY(pow),
          UNARY_BY(rsqrt, mpfr_sqrt(to, x, MPFR_RNDN); return mpfr_ui_div(to, 1, to, MPFR_RNDN)),
          UNARY(cbrt), BINARY(hypot), UNARY(sin), UNARY(cos), UNARY(tan), UNARY(asin), UNARY(acos), UNARY(atan),
          BINARY(atan2), UNARY(sinh), UNARY(cosh), UNARY(tanh), UNARY(asinh), UNARY(acosh), UNARY(atanh),
          UNARY(erf), UNARY(erfc), UNARY_BY(tgamma, return mpfr_gamma(to, x, MPFR_RNDN)),
          UNARY_BY(lgamma, int sign = 0; return mpfr_lgamma(to, &sign, x, MPFR_RNDN))};
    // clang-format on
#undef CALLS
#undef UNARY_BY
#undef UNARY
#undef BINARY
}

/// Near its zeros below -2, lgamma's error is in units of this number's last place.
constexpr double lgamma_floor = 0.125;

class Precise {
 public:
  explicit Precise(double value) {
    mpfr_init2(number_, 80);
    mpfr_set_d(number_, value, MPFR_RNDN);
  }
  ~Precise() { mpfr_clear(number_); }
  Precise(const Precise&) = delete;
  Precise& operator=(const Precise&) = delete;

  mpfr_ptr get() { return number_; }

 private:
  mpfr_t number_;
};

/// In units in the last place. It is infinite for a wrong sign, NaN or infinity.
template <class T>
double error_of(const MathFunction& function, T x, T y, T result) {
  using Limits = std::numeric_limits<T>;
  Precise truth(0);
  function.reference(truth.get(), Precise(x).get(), Precise(y).get());
  const double rough = mpfr_get_d(truth.get(), MPFR_RNDN);
  const T nearest = static_cast<T>(rough);
  if (mpfr_regular_p(truth.get()) == 0 || std::isinf(nearest) || !std::isfinite(result))
    return test::is_same_number(result, nearest) ? 0 : HUGE_VAL;
  long exponent = std::max<long>(mpfr_get_exp(truth.get()), Limits::min_exponent);
  if (function.name == "lgamma" && x < -2) {
    exponent = std::max<long>(exponent, std::ilogb(lgamma_floor) + 1);
  } else if (std::signbit(result) != std::signbit(rough)) {
    return HUGE_VAL;
  }
  mpfr_sub_d(truth.get(), truth.get(), result, MPFR_RNDN);
  mpfr_mul_2si(truth.get(), truth.get(), Limits::digits - exponent, MPFR_RNDN);
  return std::abs(mpfr_get_d(truth.get(), MPFR_RNDN));
}

template <class T>
void check_accuracy(const test::MathOperands<T>& operands, bool prints) {
  for (const MathFunction& function : inexact_functions()) {
    double worst = 0;
    std::string where;
    for (std::size_t i = 0; i < operands.x.size(); ++i) {
      const T x = operands.x[i];
      const T y = operands.y[i];
      if (!function.has_two_operands && i > 0 && test::is_same_number(x, operands.x[i - 1])) continue;
      const T result = std::get<T (*)(T, T)>(std::pair(function.of_float, function.of_double))(x, y);
      if (const double error = error_of(function, x, y, result); error > worst) {
        worst = error;
        where = operands.describe(i, result);
      }
    }
    if (prints)
      fmt::print("{:6} {:6} {:.3f} ulp: {}\n", sizeof(T) == 4 ? "float" : "double", function.name, worst, where);
    CAPTURE(function.name);
    CAPTURE(where);
    CHECK(worst < 1);
  }
}

/// Each work-item tries a run of floats, and keeps the worst.
constexpr const char* every_float_source = R"(
#include <gridloom/math.cl>

double error_of(float x) {
  const float result = OURS(x);
  const double truth = THEIRS((double)x);
  const float nearest = truth;
  if (truth == 0 || !isfinite(nearest) || !isfinite(result))
    return as_uint(result) == as_uint(nearest) || (isnan(result) && isnan(nearest)) ? 0 : INFINITY;
  const double size = fmax(fabs(truth), x < -2 ? FLOOR : 0);
  if (size == fabs(truth) && signbit(result) != signbit(truth)) return INFINITY;
  return ldexp(fabs(result - truth), 23 - max(ilogb(size), -126));
}

kernel void every_float(uint run, global double* errors, global float* places) {
  const uint id = get_global_id(0);
  double worst = -1;
  for (uint k = 0; k < run; ++k) {
    const double error = error_of(as_float(id * run + k));
    if (error > worst) {
      errors[id] = worst = error;
      places[id] = as_float(id * run + k);
    }
  }
})";

}  // namespace

TEMPLATE_TEST_CASE("math is within 1 ulp, and has C's special values", "", float, double) {
  check_accuracy(test::math_operands<TestType>(3000, 1), false);
}

TEMPLATE_TEST_CASE("math is within 1 ulp for millions of operands", "[.][sweep]", float, double) {
  for (const std::uint64_t seed : test::seeds("2-12"))
    check_accuracy(test::math_operands<TestType>(200'000, seed), true);
}

TEST_CASE("math is within 1 ulp for every float", "[.][sweep]") {
  const Capabilities has = default_device().capabilities();
  if (!test::needs(has.fp64 && has.denormals, "double and denormals")) return;
  constexpr std::uint32_t run = 1 << 12;
  const Array<double> errors((std::int64_t{1} << 32) / run);
  const Array<float> places(errors.size());
  for (const MathFunction& function : inexact_functions()) {
    if (function.has_two_operands) continue;
    const std::string& name = function.name;
    const BuildOptions options{.defines = {Define("OURS", "loom_" + name), Define("THEIRS", name),
                                           Define("FLOOR", name == "lgamma" ? lgamma_floor : 0.0)}};
    Program::from_source(every_float_source, options)
        .kernel("every_float")(Grid{.global = {errors.size()}}, run, errors, places);
    const std::vector<double> found = errors.to_vector();
    const auto worst = std::max_element(found.begin(), found.end());
    const float x = places[worst - found.begin()];
    fmt::print("float  {:6} {:.3f} ulp: x = {:a}\n", name, *worst, x);
    CAPTURE(name);
    CHECK(*worst < 1);
    // The driver's doubles were the reference, so MPFR confirms the verdict.
    CHECK(std::abs(error_of(function, x, x, function.of_float(x, x)) - *worst) < 1e-3);
  }
}
