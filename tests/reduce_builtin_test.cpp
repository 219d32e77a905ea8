#include <cfloat>

#include "support/test.hpp"

namespace {

/// Compares with two passes in long double, over values that are scaled to at most 1.
template <class T>
void check_statistics(const std::vector<T>& values, const Statistics<T>& result) {
  const auto count = static_cast<long double>(values.size());
  long double scale = 0;
  for (const T value : values) scale = std::max<long double>(scale, std::abs(value));
  long double mean = 0;
  long double variance = 0;
  for (const T value : values) mean += value / scale / count;
  for (const T value : values) variance += (value / scale - mean) * (value / scale - mean) / count;
  const long double tolerance = 16 * std::numeric_limits<T>::epsilon();
  CAPTURE(result.mean, result.variance, mean, variance, scale);
  CHECK(std::abs(result.mean / scale - mean) <= tolerance * (std::abs(mean) + 1));
  if (variance * scale > std::numeric_limits<T>::max() / scale) {
    CHECK(result.variance == std::numeric_limits<T>::infinity());
  } else {
    // A pivot that is an outlier costs a tile up to ten bits.
    CHECK(std::abs(result.variance / scale / scale - variance) <= 256 * tolerance * variance);
  }
}

}  // namespace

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

TEMPLATE_TEST_CASE("statistics overflow only where the result does", "", float, double) {
  using T = TestType;
  if (sizeof(T) == 8 && !test::needs(default_device().capabilities().fp64, "double")) return;
  ON_BOTH_KINDS();
  constexpr T most = std::numeric_limits<T>::max();
  const T root = std::sqrt(most);
  // Two outliers among ones: in one tile, as its pivot, and in two tiles.
  for (const auto& [first, second] : {std::pair{3U, 700U}, {0U, 512U}, {5U, 2047U}}) {
    for (const auto& [a, b] : {std::pair{-most, -most}, {most, -most / 2}, {8 * root, -3 * root}, {root, root}}) {
      std::vector<T> values(2048, 1);
      values[first] = a;
      values[second] = b;
      CAPTURE(first, second, a, b);
      check_statistics(values, statistics(Array(values)));
    }
  }
  // No tile overflows, but their joins do.
  for (const T size : {most, most / 2, root / 2}) {
    std::vector<T> values(4099, size);
    std::fill_n(values.begin(), 1024, -size);
    CAPTURE(size);
    check_statistics(values, statistics(Array(values)));
  }
  const Statistics<T> level = statistics(Array(std::vector(3000, most)));
  CHECK((level.mean == most && level.variance == 0));
  CHECK(statistics(Array<T>{most, most, -most, -std::numeric_limits<T>::infinity()}).mean < -most);
}

TEST_CASE("a line's statistics that overflow on the way have the bits that it would have alone") {
  ON_BOTH_KINDS();
  for (const std::int64_t length : {3, 40, 200, 2100}) {
    auto values = test::random_values<float>(3 * length);
    values[0] = values[1] = -FLT_MAX;
    values[static_cast<std::size_t>(length) + 2] = 2e19f;
    const Array<float, 2> rows(Shape{3, length}, values);
    std::vector<Statistics<float>> alone;
    for (std::int64_t row = 0; row < 3; ++row) {
      const Array<float> line = rows.flatten().slice(row * length, (row + 1) * length);
      check_statistics(line.to_vector(), alone.emplace_back(statistics(line)));
    }
    CAPTURE(length);
    CHECK_SAME(statistics(rows, Axis{1}).to_vector(), alone);
    std::vector<float> columns;
    for (std::int64_t k = 0; k < 3 * length; ++k)
      columns.push_back(values[static_cast<std::size_t>(k % 3 * length + k / 3)]);
    CHECK_SAME(statistics(Array<float, 2>(Shape{length, 3}, columns), Axis{0}).to_vector(), alone);
  }
}

TEST_CASE("statistics tell apart 64-bit integers that doubles cannot") {
  if (!test::needs(default_device().capabilities().fp64, "double")) return;
  for (const std::int64_t least : {(std::int64_t{1} << 60) + 77, INT64_MIN, INT64_MAX - 3000}) {
    auto values = test::iota<std::int64_t>(3001);
    for (std::int64_t& value : values) value += least;
    const Statistics<std::int64_t> result = statistics(Array(values));
    CAPTURE(least, result.variance);
    CHECK(result.mean == static_cast<double>(least + 1500));
    CHECK(std::abs(result.variance - (3001.0 * 3001 - 1) / 12) < 1e-6);
  }
  CHECK(statistics(Array<std::uint64_t>{UINT64_MAX, UINT64_MAX - 2}).variance == 1);
}

TEST_CASE("argmin and argmax tell subnormal floats apart") {
  const StreamScope scope(current_stream(test::emulated([](Capabilities& has) { has.denormals = false; })));
  const Array<float> x{0, 1e-41f, -1e-42f, 2e-41f, -0.0f, -1e-40f, 2e-41f};
  CHECK((argmin(x)->index == 5 && argmax(x)->index == 3));
  CHECK(argmin(Array<float>{1, 0.0f, -0.0f})->index == 1);
  CHECK(argmax(Array<float>{INFINITY, -NAN, NAN})->index == 1);
}
