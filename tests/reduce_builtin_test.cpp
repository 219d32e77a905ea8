#include "support/test.hpp"

TEMPLATE_TEST_CASE("minima and maxima agree with the standard library's", "[kernels]", float, std::int8_t,
                   std::uint64_t) {
  ON_BOTH_KINDS();
  for (const std::int64_t n : test::sizes({1024})) {
    if (n == 0) continue;
    const auto values = test::random_values<TestType>(n);
    const Array<TestType> x(values);
    const TestType* least = std::min_element(values.data(), values.data() + n);
    const TestType* greatest = std::max_element(values.data(), values.data() + n);
    CAPTURE(n);
    const MinMax<TestType> both = min_max(x);
    CHECK((both.min == *least && both.max == *greatest));
    const auto found = argmax(x);
    CHECK((found && found->index == greatest - values.data() && found->value == *greatest));
  }
}

TEST_CASE("NaN, ties, infinities and empty input have one meaning", "[kernels]") {
  ON_BOTH_KINDS();
  for (const float nan : {NAN, -NAN}) {
    const Array<float> x{4, nan, 2, nan};
    CHECK((std::isnan(min_value(x)) && std::isnan(max_value(x))));
    CHECK((argmin(x)->index == 1 && argmax(x)->index == 1 && std::isnan(argmin(x)->value)));
  }
  CHECK(argmin(Array<float>{1, 5, 1, 9, 1})->index == 0);
  CHECK(argmin(Array<float>{1, 0.0f, -0.0f})->index == 1);
  CHECK(std::signbit(min_value(Array<float>{0.0f, -0.0f, 0.0f})));
  CHECK(min_value(Array<float>{INFINITY, INFINITY, INFINITY}) == INFINITY);
  CHECK(argmin(Array<float>(std::vector(5000, INFINITY)))->index == 0);
  CHECK(max_value(Array<float>{-3, -1, -2}) == -1);
  CHECK(min_value(Array<float>()) == INFINITY);
  CHECK(min_max(Array<std::int8_t>()).min == 127);
  CHECK_FALSE(argmin(Array<float>()));

  std::vector<float> ties(9000, 1);
  ties[129] = ties[256] = ties[5000] = 0;
  CHECK(argmin(Array<float>(ties))->index == 129);
  ties[8200] = ties[8321] = NAN;
  CHECK(argmin(Array<float>(ties))->index == 8200);
}

TEST_CASE("a product accumulates as a sum does", "[kernels]") {
  CHECK(product(Array<std::int8_t>{-100, 100, 100, 100, 100, 3}) == -30'000'000'000);
  std::vector<float> factors(5000, 1);
  factors[3] = factors[4999] = 1.5f;
  CHECK(product(Array<float>(factors)) == 2.25f);
  CHECK(product(Array<float>()) == 1);
}

TEST_CASE("a norm neither overflows nor underflows", "[kernels]") {
  for (const double scale : {1e30, 1e12, 1.0, 1e-12, 1e-30}) {
    auto values = test::random_values<float>(5003);
    double squares = 0;
    for (float& value : values) {
      value *= static_cast<float>(scale / 16);
      squares += double{value} * value;
    }
    const float result = norm(Array<float>(values));
    CAPTURE(scale);
    CHECK(std::abs(result / std::sqrt(squares) - 1) < 2e-7);
    if (default_device().capabilities().exact_division)
      CHECK(test::bits(norm(Array<float>(test::counterpart(), values))) == test::bits(result));
  }
  CHECK(norm(Array<float>{1, -INFINITY}) == INFINITY);
  CHECK(std::isnan(norm(Array<float>{1e30f, NAN})));
  CHECK(norm(Array<float>()) == 0);
  if (default_device().capabilities().fp64) CHECK(std::abs(norm(Array<double>{3e300, 4e300}) / 5e300 - 1) < 1e-15);
}

TEST_CASE("statistics stay accurate far from zero, with the same bits on every schedule", "[kernels]") {
  for (const std::int64_t n : test::sizes({1024})) {
    if (n == 0) continue;
    auto values = test::random_values<float>(n);
    double total = 0;
    for (float& value : values) total += value = 1e6f + value / 16;
    const double mean = total / static_cast<double>(n);
    double squares = 0;
    for (const float value : values) squares += (value - mean) * (value - mean);
    const Statistics<float> result = statistics(Array<float>(values));
    CAPTURE(n);
    CHECK(result.count == n);
    CHECK(std::abs(result.mean - mean) <= 0.0625);
    CHECK(std::abs(result.variance * static_cast<double>(n) - squares) <= 2e-6 * squares);
    CHECK(result.min == *std::min_element(values.data(), values.data() + n));
    CHECK(result.max == *std::max_element(values.data(), values.data() + n));
    if (default_device().capabilities().exact_division)
      CHECK_SAME(std::vector{statistics(Array<float>(test::counterpart(), values))}, {result});
  }
}

TEST_CASE("statistics of integers, infinities and nothing follow NumPy") {
  std::vector<float> values(3000, 1);
  values[0] = values[512] = INFINITY;
  const Statistics<float> infinite = statistics(Array<float>(values));
  CHECK((infinite.mean == INFINITY && std::isnan(infinite.variance) && infinite.min == 1));
  const Statistics<float> none = statistics(Array<float>());
  CHECK((none.count == 0 && std::isnan(none.mean) && std::isnan(none.variance)));
  if (!test::needs(default_device().capabilities().fp64, "double")) return;
  const Statistics<std::uint8_t> bytes = statistics(Array<std::uint8_t>{0, 255, 255, 0});
  CHECK((bytes.mean == 127.5 && bytes.variance == 16256.25 && bytes.min == 0 && bytes.max == 255));
}
