#include "support/test.hpp"

namespace {

using Counts = Var<int[4]>;  // NOLINT(modernize-avoid-c-arrays)

enum class Colour : std::uint8_t { red, green };

/// Every operator on two types, as doubles or 64-bit integers. It serves plain values and recorded ones.
template <class A, class B, class Emit>
void operate(const A& a, const B& b, const Emit& emit) {
  emit(a + b), emit(a - b), emit(a * b), emit(a / b), emit(-a), emit(!cast<bool>(a)),
      emit(cast<bool>(a) && cast<bool>(b)), emit(a < b || a > b);
  emit(a < b), emit(a <= b), emit(a == b), emit(a != b), emit(min(a, b)), emit(max(a, b)), emit(select(a > b, a, b));
  if constexpr (IntegerOperand<A> && IntegerOperand<B>) {
    emit(a % b), emit(a & b), emit(a | b), emit(a ^ b), emit(~b), emit(a >> (b & 7)), emit(b << (a & 7));
  }
}

/// Collatz steps, and the odd multiples of 3 met on the way down from 20. One text for host and device.
auto wander(const auto& start) {
  Var<int> n = start;
  Var<int> steps;
  while_([&] { return n != 1; },
         [&] {
           if_(steps >= 50, break_).else_if_(n % 2 == 0, [&] { n /= 2; }).else_([&] { n = 3 * n + 1; });
           ++steps;
         });
  for_(20, start, -1, [&](auto k) {
    if_(k % 2 == 0 || k % 3 != 0, continue_);
    steps += 1000;
  });
  return steps;
}

}  // namespace

TEST_CASE("operators give C++'s types and values", "[kernels]") {
  const Array<std::uint64_t> out(200);
  std::vector<std::uint64_t> expected;
  const auto pairs = [](const auto& wrap, const auto& emit) {
    operate(wrap(std::uint8_t{200}), wrap(std::uint8_t{100}), emit);
    operate(wrap(std::int8_t{-7}), wrap(std::int64_t{3}), emit);
    operate(wrap(std::uint32_t{5}), wrap(std::uint64_t{1} << 40), emit);
    operate(wrap(true), wrap(short{9}), emit);
    operate(wrap(0.1f), wrap(0.7f), emit);
  };
  const auto as_bits = [](const auto& value) {
    if constexpr (std::same_as<Plain<decltype(value)>, float>) {
      return cast<std::uint64_t>(bit_cast<std::uint32_t>(value));
    } else {
      return cast<std::uint64_t>(value) * 16U + sizeof(Plain<decltype(value)>);
    }
  };
  pairs([](auto value) { return value; }, [&](auto value) { expected.push_back(as_bits(value)); });
  parallel_for(1, [&](auto) {
    int next = 0;
    pairs([](auto value) { return Var(value); }, [&](const auto& value) { out[next++] = as_bits(value); });
    out[199] = cast<int>(Var(-1) < Var(1U)) + 2 * cast<int>(Var(Colour::green) > Colour::red);
  });
  CHECK_SAME(out.slice(0, expected.size()).to_vector(), expected);
  CHECK(out[199] == 2U);
  static_assert(std::same_as<decltype(Value<float>() * 0.5), Value<double>>);
  static_assert(std::same_as<decltype(sqrt(Value<int>())), Value<double>>);
  static_assert(std::same_as<decltype(Element<char>() + Element<char>()), Element<int>>);
}

TEST_CASE("math functions agree with the host's", "[kernels]") {
  const auto all = [](const auto& x) {
    return std::array{sqrt(x),
                      rsqrt(x),
                      cbrt(x),
                      exp(x),
                      exp2(x),
                      expm1(x),
                      log(x),
                      log2(x),
                      log10(x),
                      log1p(x),
                      sin(x),
                      cos(x),
                      tan(x),
                      asin(x),
                      acos(x),
                      atan(x),
                      sinh(x),
                      cosh(x),
                      tanh(x),
                      asinh(x),
                      acosh(x + 1),
                      atanh(x),
                      erf(x),
                      erfc(x),
                      tgamma(x),
                      lgamma(x),
                      floor(-x),
                      ceil(x),
                      trunc(x * 9),
                      round(x * 9),
                      rint(x * 9),
                      abs(-x),
                      pow(x, x),
                      atan2(x, 2.0f),
                      hypot(x, 2.0f),
                      copysign(x, -1.0f),
                      fmod(x, 0.25f),
                      remainder(x, 0.25f),
                      fmin(x, NAN),
                      fmax(x, 1.0f),
                      fma(x, x, x),
                      fdim(x, 0.1f),
                      logb(x),
                      nextafter(x, 1.0f),
                      clamp(x + 0, 0.5f, 0.7f) + 0,
                      cast<float>(isnan(x) + 2 * isinf(x) + 4 * isfinite(x) + 8 * signbit(-x)),
                      cast<float>(popcount(cast<unsigned>(x * 100)) +
                                  100 * countl_zero(select(x > 0, cast<std::uint8_t>(x * 100), std::uint8_t{1})) +
                                  abs(cast<int>(x * -100)))};
  };
  const auto expected = all(0.3f);
  const Array<float> out(std::vector(expected.size(), 0.3f));
  parallel_for(1, [&](auto i) {
    int next = 0;
    for (const auto& value : all(out[i])) out[next++] = value;
  });
  for (std::size_t k = 0; k < expected.size(); ++k) {
    CAPTURE(k);
    CHECK(std::abs(host_value(out[k]) - expected[k]) <= 2e-6f * std::abs(expected[k]));
  }
}

TEST_CASE("arithmetic, sqrt and fma give the host's bits") {
  if (!test::needs(default_device().capabilities().exact_division, "exact division")) return;
  const auto formula = [](const auto& a, const auto& b) { return (a * b + a) / b - sqrt(abs(a)) * b + fma(a, b, a); };
  const auto a = test::random_values<float>(100'003, 1);
  auto b = test::random_values<float>(100'003, 2);
  const Array<float> x(a);
  const Array<float> y(b);
  parallel_for(x.size(), [&](auto i) { y[i] = formula(x[i], y[i]); });
  std::transform(a.begin(), a.end(), b.begin(), b.begin(), formula);
  CHECK_SAME(y.to_vector(), b);
}

TEST_CASE("a CPU's eight points at a time mean what one at a time does", "[kernels]") {
  const auto keys = test::random_values<std::int8_t>(3 * 37);
  const Array<std::int8_t, 2> in(Shape{3, 37}, keys);
  const Array<float> table(test::random_values<float>(256));
  const auto run = [&](const Space& space, Traversal traversal) {
    const Array<std::array<float, 2>, 2> pairs(in.shape());
    const Array<bool, 2> flags(in.shape());
    const Array<int, 2> counts(in.shape());
    const auto body = [&](auto r, auto c) {
      Var<std::array<float, 2>> total;
      Var<bool> seen;
      for_(r + 2, [&](auto k) {
        const auto value = table[in(r, c) + 128] * table[k];
        if_(k != 1, [&] { total[0] += select(value < 0 || r == 0, -value, sqrt(abs(value))); });
        total[1] = fma(total[1], 0.5f, cast<float>(in(2 - r, 1 + c - 1) >> 2));
        seen = seen != (!signbit(value) && in(r, 36 - c));
      });
      pairs(r, 36 - c) = total;
      flags(r, c) = seen;
      counts(r, c) += flags(r, c) + popcount(bit_cast<unsigned>(total[0])) % (r + 5) + c;
    };
    CHECK(generated_source(space, body).find(current_device().is_cpu() ? "void loom_gathered" : "void loom_point") !=
          std::string::npos);
    parallel_for(space, body, {.traversal = traversal});
    return std::tuple(pairs.to_vector(), flags.to_vector(), counts.to_vector());
  };
  for (const Space& space : {Space(3, 37), Space(3, Range{35, 0, -2}), Space(1, 1)}) {
    CHECK((run(space, Traversal::contiguous) == run(space, Traversal::strided)));
  }
}

TEST_CASE("control flow runs on the device and on the host", "[kernels]") {
  const Array<int> out(30);
  parallel_for(Range{1, 30}, [&](auto i) { out[i] = wander(cast<int>(i)); });
  for (int start = 1; start < 30; ++start) {
    int steps = 0;
    for (int n = start; n != 1 && steps < 50; ++steps) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
    for (int k = 20; k > start; --k) steps += k % 6 == 3 ? 1000 : 0;
    CHECK(out[start] == steps);
    CHECK(host_value(wander(start)) == steps);
  }
  CHECK_REFUSED(for_(0, 1, 0, [](auto) {}), ArgumentError, "step of 0");
}

TEST_CASE("what stands in a branch that is not taken has no effect", "[kernels]") {
  const test::Variable checked("GRIDLOOM_CHECK", "1");
  const Array<int> a{3, 1, 4, 0};
  const Array<int> out(4);
  const Array<int> visits(1);
  const auto zero = a[3];
  parallel_for(4, [&](auto i) {
    if_(i == 0, [&] { out[i] = 1; })
        .else_if_(a[i - 1] == 3, [&] { out[i] = 2; })
        .else_if_(atomic_add(visits[0], 1) >= 0 && i == 2, [&] { out[i] = 3; })
        .else_([&] { out[i] = 4; });
    if_(zero != 0, [&] { out[i] = 8 / zero + 8 % zero; });
  });
  CHECK(out.to_vector() == std::vector{1, 2, 3, 4});
  CHECK(visits[0] == 2);
}

TEST_CASE("elements serve as sizes, and swap", "[kernels]") {
  const Array<int> a{3, 1, 4, 2};
  CHECK(Array<float>(a[2]).size() == 4);
  CHECK(a.slice(a[1], a[0]).to_vector() == std::vector{1, 4});
  parallel_for(a[3], [&](auto i) { swap(a[i], a[3 - i]); });
  swap(a[0], a[1]);
  CHECK(a.to_vector() == std::vector{4, 2, 1, 3});
}

TEST_CASE("a small array takes host and device indices", "[kernels]") {
  const Array<int> digits{3, 1, 3, 0, 3, 1};
  const Array<int> out(4);
  const std::array weights{1, 10, 100, 1000};
  parallel_for(4, [&](auto i) {
    Counts counts;
    for_(digits.size(), [&](auto k) { ++counts[digits[k]]; });
    auto before = counts[i];
    counts[2] = 5;
    out[i] = (before + counts[i]) * Value(weights)[i];
  });
  CHECK(out.to_vector() == std::vector{2, 40, 500, 6000});
}

TEMPLATE_TEST_CASE("atomics lose no update", "[kernels]", int, std::uint64_t, float, double) {
  const Capabilities device = default_device().capabilities();
  if (sizeof(TestType) == 8 && !test::needs(device.atomics64 && device.fp64, "64-bit atomics")) return;
  const int n = test::simulated() ? 100 : 4000;
  const Array<TestType> cells{0, 9000, 9000, 0, 0, 255, 0, 0, 0};
  const Array<int> tickets(n);
  parallel_for(n, [&](auto i) {
    tickets[cast<int>(atomic_add(cells[0], 1))] = 1;
    atomic_sub(cells.ref(1), 2);
    atomic_min(cells[2], i + 3);
    atomic_max(cells[3], i);
    atomic_exchange(cells[4], 7);
    if constexpr (std::integral<TestType>) {
      atomic_and(cells[5], ~(1 << i % 4));
      atomic_or(cells[6], 1 << i % 4);
      atomic_xor(cells[7], i + 1);
      if_(atomic_compare_exchange(cells[8], 0, 1) == 0U, [&] { atomic_add(cells[8], 10); });
    }
  });
  const auto size = static_cast<TestType>(n);
  CHECK(sum(tickets) == n);
  CHECK(cells.slice(0, 5).to_vector() == std::vector<TestType>{size, 9000 - 2 * size, 3, size - 1, 7});
  if (std::integral<TestType>) CHECK(cells.slice(5, 9).to_vector() == std::vector<TestType>{240, 15, size, 11});
}

TEST_CASE("random numbers are Philox's, on the device and on the host", "[kernels]") {
  // The published results for a key and counter of all zeros, and of all ones.
  CHECK(random_bits(0, 0) == 0xe169c58d6627e8d5);
  CHECK(random_bits(-1, -1, -1) == 0x41c83b0e408f276d);
  const int n = 2000;
  const Array<float> uniform(n);
  const Array<float> normal(n);
  parallel_for(n, [&](auto i) {
    uniform[i] = random_uniform(std::int64_t{5} << 40, i - 7, 3);
    normal[i] = random_normal(1, i);
  });
  std::vector<float> expected(n);
  for (int i = 0; i < n; ++i) expected[static_cast<std::size_t>(i)] = random_uniform(std::int64_t{5} << 40, i - 7, 3);
  CHECK_SAME(uniform.to_vector(), expected);
  CHECK(std::abs(sum(uniform) / n - 0.5f) < 0.03f);
  CHECK(std::abs(sum(normal) / n) < 0.1f);
  CHECK(std::abs(dot(normal, normal) / n - 1) < 0.15f);
}

namespace own_helpers {
auto rotl(auto x, auto k) { return x + k; }
}  // namespace own_helpers

TEST_CASE("a user's own generic rotl outranks the library's") {
  using own_helpers::rotl;
  const Array<unsigned> x{8};
  parallel_for(1, [&](auto i) { x[i] = rotl(x[i], 3); });
  CHECK(x[0] == 11);
}

TEMPLATE_TEST_CASE("rotations, trailing zeros, a swap of locals and extremes of several are the host's", "",
                   std::uint8_t, std::uint64_t) {
  using T = TestType;
  const auto results = [](auto a, auto b, int places) {
    using std::countr_zero, std::rotl, std::rotr;
    return std::array{cast<T>(rotl(a, places)), cast<T>(rotr(a, cast<int>(b % 200) - 100)), cast<T>(countr_zero(a)),
                      cast<T>(max(a, b, T{9})), cast<T>(min(a, T{200}, b, T{250}))};
  };
  std::vector<T> values = test::random_values<T>(50);
  values.insert(values.end(), {0, 1, 128});
  const Array<T> x(values);
  const Array<T, 2> out(Shape{x.size(), 5});
  for (const int places : {0, -3, 67}) {
    parallel_for(x.size(), [&](auto i) {
      auto b = x[i];
      auto a = x[x.size() - 1 - i];
      swap(a, b);
      for (int k = 0; const auto& each : results(a, b, places)) out(i, k++) = each;
    });
    std::vector<T> expected;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const T a = values[i];
      const T b = values[values.size() - 1 - i];
      expected.insert(expected.end(),
                      {std::rotl(a, places), std::rotr(a, static_cast<int>(b % 200) - 100),
                       static_cast<T>(std::countr_zero(a)), std::max({T{9}, a, b}), std::min({a, T{200}, b})});
    }
    CHECK_SAME(out.to_vector(), expected);
  }
  CHECK(max(1, 5, 2) == 5);
}
