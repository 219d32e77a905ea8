#include "support/test.hpp"

namespace {

constexpr std::size_t kinds_of_draw = 7;

/// Skips a random number of draws, and then gives the bits of one of each kind.
template <class T>
auto draws(auto seed, auto counter) {
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  RandomStream random(seed, counter);
  for ([[maybe_unused]] auto pass : forever()) {
    if (random_uniform(random) < 0.3f) break;
  }
  const auto bits_of = [](auto number) { return cast<std::uint64_t>(bit_cast<Bits>(number)); };
  return std::array{bits_of(random_uniform<T>(random)),
                    bits_of(random_normal<T>(random)),
                    bits_of(random_exponential<T>(random)),
                    cast<std::uint64_t>(random_integer(random, 10)),
                    cast<std::uint64_t>(random_integer(random, -counter, counter)),
                    cast<std::uint64_t>(random_integer(random, INT64_MIN, INT64_MAX)),
                    random_bits(random)};
}

/// Kolmogorov's statistic: the largest gap between the samples' distribution and the true one, times the root of their
/// number. A right generator exceeds 2 once in 1500 seeds.
double distance_from(double (*distribution)(double), const std::function<double()>& draw) {
  std::vector<double> samples(100'000);
  std::generate(samples.begin(), samples.end(), draw);
  std::sort(samples.begin(), samples.end());
  const auto count = static_cast<double>(samples.size());
  double gap = 0;
  for (double rank = 0.5; const double sample : samples)
    gap = std::max(gap, std::abs(distribution(sample) - rank++ / count));
  return gap * std::sqrt(count);
}

}  // namespace

TEMPLATE_TEST_CASE("a random stream has the same bits on the host and on a device", "[kernels]", float, double) {
  const Capabilities device = current_device().capabilities();
  if (!test::needs(device.exact_division && (sizeof(TestType) == 4 || device.fp64), "exact division of this type"))
    return;
  const std::int64_t count = test::simulated() ? 20 : 5000;
  const Array<std::uint64_t, 2> out(Shape{count, kinds_of_draw});
  parallel_for(count, [&](auto i) {
    const auto numbers = draws<TestType>(11, i);
    for (std::size_t k = 0; k < kinds_of_draw; ++k) out(i, k) = numbers[k];
  });
  std::vector<std::uint64_t> expected;
  for (std::int64_t i = 0; i < count; ++i) {
    for (const std::uint64_t number : draws<TestType>(11, i)) expected.push_back(number);
  }
  CHECK_SAME(out.to_vector(), expected);
}

TEMPLATE_TEST_CASE("a random stream's draws follow their distributions", "", float, double) {
  RandomStream random(3, 4);
  CHECK(distance_from([](double x) { return x; }, [&] { return random_uniform<TestType>(random); }) < 2);
  CHECK(distance_from([](double x) { return 1 - std::exp(-x); }, [&] { return random_exponential<TestType>(random); }) <
        2);
  CHECK(distance_from([](double x) { return std::erfc(-x / std::sqrt(2.0)) / 2; },
                      [&] { return random_normal<TestType>(random); }) < 2);
  CHECK(distance_from([](double x) { return (x + 3) / 10; },
                      [&] { return random_integer(random, -3, 7) + random_uniform<double>(random); }) < 2);
  CHECK(random_integer(random, 5, 5) == 5);

  RandomStream twin = random;
  double worst = 0;
  for (int k = 0; k < 10'000; ++k) {
    const double exact = -std::log1p(-double{random_uniform<TestType>(twin)});
    worst = std::max(worst, std::abs(random_exponential<TestType>(random) / exact - 1));
  }
  CHECK(worst < 4 * std::numeric_limits<TestType>::epsilon());
}

TEST_CASE("a random stream counts its draws under if_ too") {
  const Array<std::uint64_t> out(2);
  parallel_for(2, [&](auto i) {
    RandomStream random(9, i);
    if_(i == 1, [&] { random_bits(random); });
    out[i] = random_bits(random);
  });
  CHECK(out.to_vector() == std::vector{random_bits(9, 0, 0), random_bits(9, 1, 1)});
}

TEST_CASE("a lambda cannot draw from a stream that it has captured") {
  const Array<float> out(4);
  RandomStream random(1, 0);
  CHECK_REFUSED(parallel_for(4, [&](auto i) { out[i] = random_uniform(random); }), ArgumentError, "made outside",
                "RandomStream random(seed, i)");
  CHECK(random_bits(random) == random_bits(1, 0, 0));
}
