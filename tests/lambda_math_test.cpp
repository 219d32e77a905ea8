/// \file
/// Every math function has the host's bits: in each form of a lambda, in kernels, and beside any neighbour.

#include "lambda_forms.hpp"
#include "math_operands.hpp"
#include "program/math_source.hpp"

namespace {

/// Calls `visit(name, function)`.
template <class T, class Visit>
void for_each_function(const Visit& visit) {
  namespace g = gridloom;
#define FUNCTION(...) visit(#__VA_ARGS__, [](const auto& x, [[maybe_unused]] const auto& y) { return __VA_ARGS__; })
  // clang-format off
  FUNCTION(sqrt(x)); FUNCTION(x / y); FUNCTION(rsqrt(x)); FUNCTION(g::cbrt(x)); FUNCTION(g::hypot(x, y));
  FUNCTION(g::exp(x)); FUNCTION(g::exp2(x)); FUNCTION(g::expm1(x)); FUNCTION(g::pow(x, y));
  FUNCTION(g::log(x)); FUNCTION(g::log2(x)); FUNCTION(g::log10(x)); FUNCTION(g::log1p(x));
  FUNCTION(g::sin(x)); FUNCTION(g::cos(x)); FUNCTION(g::tan(x));
  FUNCTION(g::asin(x)); FUNCTION(g::acos(x)); FUNCTION(g::atan(x)); FUNCTION(g::atan2(x, y));
  FUNCTION(g::sinh(x)); FUNCTION(g::cosh(x)); FUNCTION(g::tanh(x));
  FUNCTION(g::asinh(x)); FUNCTION(g::acosh(x)); FUNCTION(g::atanh(x));
  FUNCTION(g::erf(x)); FUNCTION(g::erfc(x)); FUNCTION(g::tgamma(x)); FUNCTION(g::lgamma(x));
  // For the rest, the host's results are the C library's.
  FUNCTION(floor(x)); FUNCTION(ceil(x)); FUNCTION(trunc(x)); FUNCTION(round(x)); FUNCTION(rint(x)); FUNCTION(g::logb(x));
  FUNCTION(fabs(x)); FUNCTION(abs(x)); FUNCTION(copysign(x, y)); FUNCTION(fmod(x, y)); FUNCTION(g::remainder(x, y));
  FUNCTION(fdim(x, y)); FUNCTION(nextafter(x, y)); FUNCTION(fma(x, y, x)); FUNCTION(fmin(x, y)); FUNCTION(fmax(x, y));
  FUNCTION(x + y); FUNCTION(x - y); FUNCTION(x * y); FUNCTION(-x);
  FUNCTION(min(x, y)); FUNCTION(max(x, y)); FUNCTION(clamp(x, Plain<decltype(x)>{-1}, Plain<decltype(x)>{2}));
  FUNCTION(isnan(x)); FUNCTION(isinf(x)); FUNCTION(isfinite(x)); FUNCTION(signbit(x));
  FUNCTION(x < y); FUNCTION(x >= y); FUNCTION(x == y); FUNCTION(x != y);
  // clang-format on
#undef FUNCTION
}

/// The usual operands, then each special value alone in each lane of each operand, and a last vector that is partial.
template <class T>
test::MathOperands<T> operands_in_lanes(int random_count) {
  constexpr std::array<T, 9> ordinary{T{0.3f}, 9, T{1e-5f}, T{0.7f}, T{1.7f}, 6, T{0.9f}, T{2.2f}, 2};
  test::MathOperands<T> operands = test::math_operands<T>(random_count, 3);
  const auto add_ordinary = [&] { operands.add(ordinary[operands.x.size() % 9], ordinary[operands.x.size() / 9 % 9]); };
  for (const T special : test::special_values<T>()) {
    for (int lane = 0; lane < 32; ++lane) {
      for (int k = 0; k < 17; ++k) add_ordinary();
      (lane < 16 ? operands.x : operands.y).back() = special;
    }
  }
  while (operands.x.size() % 16 != 3) add_ordinary();
  return operands;
}

template <class T>
bool has_type() {
  return test::needs(sizeof(T) == 4 || default_device().capabilities().fp64, "double");
}

/// Oclgrind negates vector comparisons wrongly, and llvmpipe takes minutes to compile many lanes.
bool has_vector_math() {
  const bool is_llvmpipe = default_device().name().starts_with("llvmpipe");
  return test::needs(!test::simulated() && !is_llvmpipe, "usable vector math");
}

/// OpenCL lets a device flush a float's subnormals, and be 3 ulps off in its division and square root.
template <class T>
bool owes_same_bits(std::string_view name) {
  const Capabilities has = default_device().capabilities();
  return sizeof(T) == 8 || (has.denormals && (has.exact_division || (name != "sqrt(x)" && name != "x / y")));
}

template <class T>
bool is_near_enough(T x, T y, T result, T wanted) {
  using Limits = std::numeric_limits<T>;
  if (std::fpclassify(x) == FP_SUBNORMAL || std::fpclassify(y) == FP_SUBNORMAL) return true;
  return std::abs(result - wanted) <= 3 * Limits::epsilon() * std::abs(wanted) + Limits::min();
}

template <class T>
void check_row(std::string_view name, const test::MathOperands<T>& operands, const T* row,
               const std::function<T(T, T)>& on_host, bool is_from_host = false) {
  const bool to_the_bit = is_from_host || owes_same_bits<T>(name);
  const bool takes_either_zero = name.starts_with("fmin") || name.starts_with("fmax");
  std::string wrong;
  for (std::size_t i = 0; i < operands.x.size() && wrong.empty(); ++i) {
    const T wanted = on_host(operands.x[i], operands.y[i]);
    const bool is_right = test::is_same_number(row[i], wanted) || (takes_either_zero && row[i] == wanted) ||
                          (!to_the_bit && is_near_enough(operands.x[i], operands.y[i], row[i], wanted));
    if (!is_right) wrong = operands.describe(i, row[i]) + ", but on the host " + operands.describe(i, wanted);
  }
  CAPTURE(name);
  CAPTURE(wrong);
  CHECK(wrong.empty());
}

/// `out` has a row for each function.
template <class T>
void check_against_host(const test::MathOperands<T>& operands, const Array<T, 2>& out) {
  const std::vector<T> results = out.to_vector();
  const T* row = results.data();
  for_each_function<T>([&](std::string_view name, const auto& function) {
    check_row<T>(name, operands, row, function);
    row += operands.x.size();
  });
}

template <class T>
Array<T, 2> room_for_results(std::size_t points) {
  int functions = 0;
  for_each_function<T>([&](auto...) { ++functions; });
  return Array<T, 2>(Shape{functions, points});
}

/// Records every function of two numbers, and stores the results in a column.
template <class T>
void store_all(const Array<T, 2>& out, const Value<std::int64_t>& column, const Value<T>& x, const Value<T>& y) {
  int row = 0;
  for_each_function<T>([&](auto, const auto& function) { out(constant(row++), column) = function(x, y); });
}

template <class T>
void check_every_form(const test::MathOperands<T>& operands) {
  const std::size_t n = operands.x.size();
  const Array<T> x(operands.x);
  const Array<T> y(operands.y);
  for (const test::Form form : test::all_forms) {
    if (form != test::Form::singles && !has_vector_math()) break;
    CAPTURE(test::name_of(form));
    const Array<T, 2> out = room_for_results<T>(n);
    test::run_in(form, n, [&](auto i) { store_all<T>(out, i, x[i], y[i]); });
    check_against_host(operands, out);
  }
}

/// The driver's compiler sees these operands, and works the functions out itself.
template <class T>
void check_constants(const test::MathOperands<T>& operands) {
  const Array<T, 2> out = room_for_results<T>(operands.x.size());
  test::run_in(test::Form::singles, 1, [&](auto) {
    for (std::size_t k = 0; k < operands.x.size(); ++k)
      store_all<T>(out, constant(static_cast<std::int64_t>(k)), constant(operands.x[k]), constant(operands.y[k]));
  });
  check_against_host(operands, out);
}

/// The file has contraction on, and macros named like the functions' own words.
constexpr const char* math_kernel_source = R"(
#pragma clang diagnostic ignored "-Wpsabi"
#define real nonsense
#define x nonsense
#include <gridloom/math.cl>
#define PASTE_(a, b) a##b
#define PASTE(a, b) PASTE_(a, b)
#define ROWS(N)                                                                     \
  const PASTE(T, N) a = LOAD##N(xs), b = LOAD##N(ys);                               \
  STORE##N(loom_exp(a), 0), STORE##N(loom_sin(a), 1), STORE##N(loom_pow(a, b), 2), STORE##N(loom_round(a), 3);
#define LOAD(from) from[i]
#define STORE(value, row) out[row * n + i] = value
#define LOAD3(from) vload3(i, from)
#define STORE3(value, row) vstore3(value, i, out + row * n)
#define LOAD16(from) vload16(i, from)
#define STORE16(value, row) vstore16(value, i, out + row * n)

kernel void rows(int n, global const T* xs, global const T* ys, global T* out) {
  const int i = get_global_id(0);
  if (i < n) { ROWS() }
#if VECTORS
  out += 4 * n;
  if (i < n / 3) { ROWS(3) }
  out += 4 * n;
  if (i < n / 16) { ROWS(16) }
#endif
})";

}  // namespace

TEMPLATE_TEST_CASE("math has the host's bits in every form, and beside any neighbour", "", float, double) {
  if (has_type<TestType>()) check_every_form(operands_in_lanes<TestType>(2000));
}

TEMPLATE_TEST_CASE("math has the host's bits for constants that the compiler sees", "", float, double) {
  const TestType nan = std::numeric_limits<TestType>::quiet_NaN();
  if (has_type<TestType>()) check_constants<TestType>({{0x1p32, nan}, {3, 1}});
}

#if defined(__GNUC__) && !defined(__clang__)
// GCC works out <cmath>'s functions as it compiles, and programs rely on that.
static_assert(log(1.0f) == 0 && gridloom::pow(2, 3) == 8);
#endif

TEST_CASE("math has the host's bits in sixteen lanes") {
  if (!has_vector_math()) return;
  const test::MathOperands<float> operands = operands_in_lanes<float>(2000);
  const Array<float> x(operands.x);
  const Array<float> out(x.size());
  const auto formula = [](const auto& v) { return gridloom::log(gridloom::erfc(gridloom::cos(v))); };
  const auto body = [&](auto i) { out[i] = formula(x[i]); };
  CHECK(test::run_with_points(16, x.size(), body, {.traversal = Traversal::contiguous}).points == 16);
  check_row<float>("formula", operands, out.to_vector().data(), [&](float v, float) { return formula(v); });
}

TEMPLATE_TEST_CASE("math.cl has the host's bits in scalars and vectors", "[kernels]", float, double) {
  using T = TestType;
  if (!has_type<T>()) return;
  test::MathOperands<T> operands = test::math_operands<T>(2000, 4);
  if (test::simulated()) operands = {};
  test::add_random_operands(operands, static_cast<int>(48 - operands.x.size() % 48), 5);
  const int n = static_cast<int>(operands.x.size());
  const bool vectors = has_vector_math();
  const Array<T> out((vectors ? 12 : 4) * n);
  const Program program =
      Program::from_source(math_kernel_source, {.defines = {Define::type<T>("T"), Define("VECTORS", vectors)}});
  program.kernel("rows")(Grid{.global = {n}}, n, Array<T>(operands.x), Array<T>(operands.y), out);
  const std::vector<T> results = out.to_vector();
  for (const T* rows = results.data(); rows != results.data() + results.size(); rows += 4 * n) {
    check_row<T>("exp", operands, rows, [](T x, T) { return gridloom::exp(x); });
    check_row<T>("sin", operands, rows + n, [](T x, T) { return gridloom::sin(x); });
    check_row<T>("pow", operands, rows + 2 * n, [](T x, T y) { return gridloom::pow(x, y); });
    check_row<T>("round", operands, rows + 3 * n, [](T x, T) { return std::round(x); });
  }
}

TEST_CASE("a lambda and a function that it calls share math.cl, whose names fast math gives to the driver") {
  const Program program = Program::from_source(
      "#include <gridloom/math.cl>\n#define OWN(name) loom_##name\nfloat twice(float x) { return 2 * OWN(exp)(x); }");
  const auto twice = program.function<float(float)>("twice");
  const Array<float> x{0.3f, -7, 20};
  for (const bool fast : {false, true}) {
    const Array<float> out(x.size());
    parallel_for(x.size(), [&](auto i) { out[i] = twice(x[i]) / exp(x[i]); }, {.fast_math = fast});
    for (const float ratio : out.to_vector()) CHECK(std::abs(ratio - 2) < 1e-5f);
  }
}

TEST_CASE("a program gets only the math that it names") {
  const auto source_for = [](const std::string& text, bool fast) { return detail::math_source({&text, 1}, fast); };
  const auto has = [](const std::string& text, const char* part) { return text.find(part) != std::string::npos; };
  const std::string own = source_for("loom_exp_float8(x) // loom_sin", false);
  CHECK(has(own, "float8 loom_exp_float8(float8 x)"));
  for (const char* other : {"double", "float16", "loom_exp2", "loom_sin", "loom_log"}) CHECK_FALSE(has(own, other));
  CHECK(has(source_for("loom_exp_float8(x)", true), "#define loom_exp_float8 exp\n"));
  const Array<float> x(1);
  CHECK_FALSE(has(generated_source(1, [&](auto i) { x[i] = sqrt(x[i]); }), "math.cl"));
}

TEMPLATE_TEST_CASE("the interpreter's exact functions are the C library's", "", float, double) {
  using detail::Op;
  const test::MathOperands<TestType> operands = test::math_operands<TestType>(2000, 6);
  const auto check = [&](Op op, const std::function<TestType(TestType, TestType)>& theirs) {
    std::vector<TestType> ours;
    for (std::size_t i = 0; i < operands.x.size(); ++i) ours.push_back(own_math(op, operands.x[i], operands.y[i]));
    check_row(detail::ir::operation(op).name, operands, ours.data(), theirs, true);
  };
  check(Op::fmod, [](auto x, auto y) { return std::fmod(x, y); });
  // glibc's can lose the sign of a zero, which is x's.
  check(Op::remainder, [](auto x, auto y) { return std::remainder(x, y) == 0 ? 0 * x : std::remainder(x, y); });
}

TEST_CASE("math on plain numbers takes what <cmath> takes") {
  static_assert(std::same_as<decltype(gridloom::exp(1)), double> && std::same_as<decltype(exp(1.0f)), float>);
  static_assert(std::same_as<decltype(gridloom::pow(1.0f, 2)), double>);
  static_assert(std::same_as<decltype(gridloom::sin(half(1))), float>);
  CHECK(gridloom::exp(1.0L) == std::exp(1.0L));
  CHECK(gridloom::exp(std::complex(1.0, 2.0)) == std::exp(std::complex(1.0, 2.0)));
  CHECK(gridloom::hypot(2.0, 3.0, 6.0) == std::hypot(2.0, 3.0, 6.0));
  CHECK(static_cast<float (*)(float)>(gridloom::log2)(8) == 3);
  CHECK(host_value(exp(Value(0.3f))) == gridloom::exp(0.3f));
  {
    using namespace std;  // NOLINT(google-build-using-namespace): none of these may be ambiguous.
    CHECK(exp(0) + exp(0.0f) + exp(0.0) + exp(0.0L) + pow(1.0f, 2) + exp(complex(0.0, 0.0)).real() == 6);
  }
}

#if defined(__x86_64__) && defined(__GNUC__)
TEST_CASE("the host's math keeps subnormals in a program that is linked with fast math") {
  const float wanted = gridloom::exp(-100.0f);
  const unsigned before = __builtin_ia32_stmxcsr();
  constexpr unsigned flushes_subnormals = 0x8040;
  __builtin_ia32_ldmxcsr(before | flushes_subnormals);
  const float result = gridloom::exp(-100.0f);
  const unsigned after = __builtin_ia32_stmxcsr();
  __builtin_ia32_ldmxcsr(before);
  CHECK(std::fpclassify(wanted) == FP_SUBNORMAL);
  CHECK(result == wanted);
  CHECK((after & flushes_subnormals) == flushes_subnormals);
}
#endif

TEMPLATE_TEST_CASE("math has the host's bits for many random operands", "[.][sweep]", float, double) {
  if (has_type<TestType>()) check_every_form(operands_in_lanes<TestType>(200'000));
}

TEMPLATE_TEST_CASE("math has the host's bits for every special constant", "[.][sweep]", float, double) {
  if (!has_type<TestType>()) return;
  for (const TestType special : test::special_values<TestType>()) {
    CAPTURE(special);
    check_constants<TestType>({{special, 3}, {3, special}});
  }
}
