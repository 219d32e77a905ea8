/// \file
/// Every math function, in every form, with special values in every lane.
#include <iomanip>
#include <limits>
#include <sstream>

#include "lambda_forms.hpp"

namespace {

using Wide = long double;

/// The function has one right answer, which the host's gives.
constexpr int exact = 0;
/// The specification sets no bound for lgamma, which cancels near its zeros.
constexpr int unbounded = -1;

/// Calls `visit(name, ulps, function)`. The bounds are those of the OpenCL C specification's "Relative Error as ULPs".
template <class T, class Visit>
void for_each_function(const Visit& visit) {
#define FUNCTION(ulps, ...) \
  visit(#__VA_ARGS__, ulps, [](const auto& x, [[maybe_unused]] const auto& y) { return __VA_ARGS__; })
  const int division = sizeof(T) == 8 || default_device().capabilities().exact_division ? exact : 3;
  // clang-format off
  FUNCTION(division, sqrt(x)); FUNCTION(division, x / y); FUNCTION(2, rsqrt(x)); FUNCTION(2, cbrt(x));
  FUNCTION(3, exp(x)); FUNCTION(3, exp2(x)); FUNCTION(3, expm1(x));
  FUNCTION(3, log(x)); FUNCTION(3, log2(x)); FUNCTION(3, log10(x)); FUNCTION(2, log1p(x));
  FUNCTION(4, sin(x)); FUNCTION(4, cos(x)); FUNCTION(5, tan(x));
  FUNCTION(4, asin(x)); FUNCTION(4, acos(x)); FUNCTION(5, atan(x));
  FUNCTION(4, sinh(x)); FUNCTION(4, cosh(x)); FUNCTION(5, tanh(x));
  FUNCTION(4, asinh(x)); FUNCTION(4, acosh(x)); FUNCTION(5, atanh(x));
  FUNCTION(16, erf(x)); FUNCTION(16, erfc(x)); FUNCTION(16, tgamma(x)); FUNCTION(unbounded, lgamma(x));
  FUNCTION(16, pow(x, y)); FUNCTION(16, pow(x, T{2})); FUNCTION(6, atan2(x, y)); FUNCTION(4, hypot(x, y));
  FUNCTION(exact, floor(x)); FUNCTION(exact, ceil(x)); FUNCTION(exact, trunc(x));
  FUNCTION(exact, round(x)); FUNCTION(exact, rint(x)); FUNCTION(exact, logb(x));
  FUNCTION(exact, fabs(x)); FUNCTION(exact, abs(x)); FUNCTION(exact, copysign(x, y));
  FUNCTION(exact, fmod(x, y)); FUNCTION(exact, remainder(x, y));
  FUNCTION(exact, fdim(x, y)); FUNCTION(exact, nextafter(x, y)); FUNCTION(exact, fma(x, y, x));
  FUNCTION(exact, fmin(x, y)); FUNCTION(exact, fmax(x, y));
  FUNCTION(exact, x + y); FUNCTION(exact, x - y); FUNCTION(exact, x * y); FUNCTION(exact, -x);
  FUNCTION(exact, min(x, y)); FUNCTION(exact, max(x, y)); FUNCTION(exact, clamp(x, Plain<decltype(x)>{-1}, Plain<decltype(x)>{2}));
  FUNCTION(exact, isnan(x)); FUNCTION(exact, isinf(x)); FUNCTION(exact, isfinite(x)); FUNCTION(exact, signbit(x));
  FUNCTION(exact, x < y); FUNCTION(exact, x >= y); FUNCTION(exact, x == y); FUNCTION(exact, x != y);
  // clang-format on
#undef FUNCTION
}

template <class T>
bool has_subnormals() {
  return sizeof(T) == 8 || default_device().capabilities().denormals;
}

template <class T>
std::vector<T> special_values() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> sizes{0,      Limits::min(), T{1e-5f},          0.5, 1, 2.5, 3, 100, 1e7, 0x1p32,
                       0x1p70, Limits::max(), Limits::infinity()};
  if (has_subnormals<T>()) sizes.insert(sizes.end(), {Limits::denorm_min(), Limits::min() / 3});
  std::vector<T> values{Limits::quiet_NaN()};
  for (const T size : sizes) values.insert(values.end(), {size, -size});
  return values;
}

template <class T>
struct Operands {
  std::vector<T> x, y;

  /// Eight points, of which all but one are ordinary.
  void add_eight(std::size_t lane, T at_x, T at_y) {
    constexpr std::array<T, 9> ordinary{T{0.3f}, 9, T{1e-5f}, T{-0.7f}, T{1.7f}, -6, T{0.9f}, T{-2.2f}, 2};
    for (std::size_t k = 0; k < 8; ++k) {
      const std::size_t at = x.size();
      x.push_back(k == lane ? at_x : ordinary[at % 9]);
      y.push_back(k == lane ? at_y : ordinary[at / 9 % 9]);
    }
  }
};

/// Each special value in each lane of each operand, each pair of them, and a last vector that is partial.
template <class T>
Operands<T> special_operands() {
  Operands<T> operands;
  std::size_t pairs = 0;
  for (const T special : special_values<T>()) {
    for (std::size_t lane = 0; lane < 8; ++lane) {
      operands.add_eight(lane, special, T{1.3f});
      operands.add_eight(lane, T{1.3f}, special);
    }
    for (const T other : special_values<T>()) operands.add_eight(pairs++ % 8, special, other);
  }
  operands.x.insert(operands.x.end(), {T{1e-5f}, 1e7, 0});
  operands.y.insert(operands.y.end(), {2, 2, 2});
  return operands;
}

template <class T>
bool is_same_number(T a, T b) {
  return test::bits(a) == test::bits(b) || (std::isnan(a) && std::isnan(b));
}

template <class T>
bool is_near(T got, long double wanted, int ulps) {
  using Limits = std::numeric_limits<T>;
  if (!has_subnormals<T>() && std::abs(wanted) < Limits::min() && std::abs(got) <= Limits::min()) return true;
  if (is_same_number(got, static_cast<T>(wanted))) return true;
  if (ulps == exact || !std::isfinite(wanted) || std::isnan(got)) return false;
  const int exponent = std::max(std::ilogb(wanted), ulps == unbounded ? 0 : Limits::min_exponent - 1);
  // An infinity stands for the number after the largest.
  const long double value = std::isinf(got) ? std::copysign(std::ldexp(1.0L, Limits::max_exponent), got) : got;
  return std::abs(value - wanted) <= std::ldexp(ulps == unbounded ? 64.0L : ulps, exponent - Limits::digits + 1);
}

template <class T>
std::string describe(T x, T y, T got, long double wanted) {
  std::ostringstream text;
  text << std::setprecision(17) << "x = " << x << " and y = " << y << " give " << got << " rather than " << wanted;
  return text.str();
}

/// `results` has a row for each function.
template <class T>
void check_against_host(const Operands<T>& operands, const std::vector<T>& results) {
  const T* row = results.data();
  for_each_function<T>([&](std::string_view name, int ulps, const auto& function) {
    std::string wrong;
    for (std::size_t i = 0; i < operands.x.size() && wrong.empty(); ++i) {
      const T x = operands.x[i];
      const T y = operands.y[i];
      const long double wanted = ulps == exact ? static_cast<long double>(function(x, y)) : function(Wide{x}, Wide{y});
      // Either zero is the smaller one. glibc's remainder can lose the sign of a zero, which is x's.
      const bool either_zero = name.starts_with("fmin") || name.starts_with("fmax");
      const bool negative = name.starts_with("remainder") ? std::signbit(x) : std::signbit(wanted);
      const bool zeros = wanted == 0 && row[i] == 0;
      // PoCL's tgamma misses its bound where the result underflows.
      const bool excused = name.starts_with("tgamma") && std::abs(wanted) < std::numeric_limits<T>::min() &&
                           std::abs(row[i]) < std::numeric_limits<T>::min();
      const bool right = zeros ? either_zero || std::signbit(row[i]) == negative : is_near(row[i], wanted, ulps);
      if (!right && !excused) wrong = describe(x, y, row[i], wanted);
    }
    CAPTURE(name);
    CAPTURE(wrong);
    CHECK(wrong.empty());
    row += operands.x.size();
  });
}

template <class T>
Array<T, 2> room_for_results(std::size_t points) {
  int functions = 0;
  for_each_function<T>([&](auto...) { ++functions; });
  return Array<T, 2>(Shape{functions, points});
}

template <class T>
void check_every_form(const Operands<T>& operands) {
  const std::size_t n = operands.x.size();
  const Array<T> x(operands.x);
  const Array<T> y(operands.y);
  std::vector<T> singles;
  for (const test::Form form : test::all_forms) {
    CAPTURE(test::name_of(form));
    const Array<T, 2> out = room_for_results<T>(n);
    test::run_in(form, n, [&](auto i) {
      const auto first = x[i];
      const auto second = y[i];
      int row = 0;
      for_each_function<T>([&](auto, int, const auto& function) { out(constant(row++), i) = function(first, second); });
    });
    const std::vector<T> results = out.to_vector();
    if (form == test::Form::singles) {
      check_against_host(operands, singles = results);
      continue;
    }
    std::size_t at = 0;
    for_each_function<T>([&](std::string_view name, auto...) {
      std::string differing;
      for (std::size_t i = 0; i < n; ++i, ++at) {
        if (differing.empty() && !is_same_number(results[at], singles[at]))
          differing = describe(operands.x[i], operands.y[i], results[at], singles[at]);
      }
      CAPTURE(name);
      CAPTURE(differing);
      CHECK(differing.empty());
    });
  }
}

/// The driver's compiler sees these operands, and works its own functions out for them.
template <class T>
void check_constants(const Operands<T>& operands) {
  const Array<T, 2> out = room_for_results<T>(operands.x.size());
  test::run_in(test::Form::singles, 1, [&](auto) {
    for (std::size_t k = 0; k < operands.x.size(); ++k) {
      const Var<T> x = constant(operands.x[k]);
      const Var<T> y = constant(operands.y[k]);
      int row = 0;
      for_each_function<T>(
          [&](auto, int, const auto& function) { out(constant(row++), constant(k)) = function(x, y); });
    }
  });
  check_against_host(operands, out.to_vector());
}

template <class T>
bool is_supported() {
  return test::needs(sizeof(T) == 4 || default_device().capabilities().fp64, "double") &&
         test::needs(default_device().known_defects().find("-0") == std::string::npos, "signed zeros");
}

}  // namespace

TEMPLATE_TEST_CASE("math is within its bounds, and the same in every form and beside any neighbour", "", float,
                   double) {
  if (is_supported<TestType>()) check_every_form(special_operands<TestType>());
}

TEMPLATE_TEST_CASE("math is right for constants that the compiler sees", "", float, double) {
  const TestType nan = std::numeric_limits<TestType>::quiet_NaN();
  if (is_supported<TestType>()) check_constants<TestType>({{0x1p32, nan}, {3, 1}});
}

TEMPLATE_TEST_CASE("math is right for many random operands", "[.][sweep]", float, double) {
  if (!is_supported<TestType>()) return;
  using Bits = std::conditional_t<sizeof(TestType) == 4, std::uint32_t, std::uint64_t>;
  std::vector<TestType> special = special_values<TestType>();
  const TestType whole = 1 / std::numeric_limits<TestType>::epsilon();
  for (const TestType edge : {TestType{0.5}, TestType{1}, TestType{0x1p31}, whole, 2 * whole})
    special.insert(special.end(), {std::nextafter(edge, TestType{0}), std::nextafter(edge, 2 * edge)});
  const auto mixed = [&](std::uint64_t seed) {
    std::vector<TestType> values = test::random_values<TestType>(100'003, seed);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const std::uint64_t bits = random_bits(seed, i);
      const auto any = std::bit_cast<TestType>(static_cast<Bits>(random_bits(seed, i, 1)));
      if (bits % 4 == 0 && std::isnormal(any)) values[i] = any;
      if (bits % 4 == 1) values[i] = std::ldexp(values[i], static_cast<int>(bits / 4 % 16) - 12);
      if (bits % 16 == 2) values[i] = special[bits / 16 % special.size()];
    }
    return values;
  };
  check_every_form<TestType>({mixed(1), mixed(2)});
}

TEMPLATE_TEST_CASE("math is right for every special constant", "[.][sweep]", float, double) {
  if (!is_supported<TestType>()) return;
  for (const TestType special : special_values<TestType>()) {
    CAPTURE(special);
    check_constants<TestType>({{special, 3}, {3, special}});
  }
}
