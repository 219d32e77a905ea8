#include "support/test.hpp"

namespace {

template <class T, class Edge>
std::vector<std::int64_t> host_histogram(const std::vector<T>& values, const std::vector<Edge>& edges) {
  const std::vector<long double> exact(edges.begin(), edges.end());
  std::vector<std::int64_t> counts(edges.size() - 1);
  for (const T each : values) {
    const auto value = static_cast<long double>(each);
    if (value >= exact.front() && value <= exact.back())
      ++counts[static_cast<std::size_t>(std::upper_bound(exact.begin(), exact.end() - 1, value) - exact.begin() - 1)];
  }
  return counts;
}

/// Random values, and those at and beside every edge.
template <class T>
void check_even_bins(std::int64_t count, int bins, double low, double high) {
  INFO(count << " values in " << bins << " bins from " << low << " to " << high);
  using Edge = std::conditional_t<std::is_same_v<T, float>, float, double>;
  std::vector<T> values = test::random_values<T>(count + 1);
  std::vector<Edge> edges;
  for (int k = 0; k <= bins; ++k) {
    const auto edge = static_cast<Edge>(k == bins ? high : k * ((high - low) / bins) + low);
    edges.push_back(edge);
    if constexpr (std::is_floating_point_v<T>) {
      values.insert(values.end(),
                    {edge, std::nextafter(edge, T{-INFINITY}), std::nextafter(edge, T{INFINITY}), T{NAN}});
    } else {
      for (const int step : {-1, 0, 1}) values.push_back(static_cast<T>(static_cast<std::int64_t>(edge) + step));
    }
  }
  const Array<T> x = Array(values).slice(1, values.size());
  values.erase(values.begin());
  CHECK_SAME(histogram(x, bins, low, high).to_vector(), host_histogram(values, edges));
}

}  // namespace

TEST_CASE("even bins count a value at or beside an edge as NumPy does", "[kernels]") {
  ON_BOTH_KINDS();
  const std::int64_t n = test::simulated() ? 9001 : 1000003;
  check_even_bins<float>(n, 256, 0, 1);
  check_even_bins<float>(n, 100, -3.3, 7.1);
  check_even_bins<float>(5, 1000, 1000, 1000.01);
  check_even_bins<std::uint8_t>(n, 256, -0.5, 255.5);
  check_even_bins<std::int8_t>(n, 7, -300, 300);
  check_even_bins<std::int64_t>(n, 33, -4e18, 9e18);
  if (test::simulated()) return;
  check_even_bins<std::uint32_t>(n, 70001, 5, 4e9);
  check_even_bins<std::int16_t>((1 << 24) + 1, 3000, -30000, 30000);
  if (test::needs(current_device().capabilities().fp64, "double")) check_even_bins<double>(n, 49, -1, 1);
}

TEST_CASE("given edges may be uneven, repeated or infinite", "[kernels]") {
  ON_BOTH_KINDS();
  std::vector<float> values = test::random_values<float>(4099);
  values.insert(values.end(), {0.1f, 1, -INFINITY, INFINITY, NAN, -0.0f});
  for (const std::vector<double>& edges :
       {std::vector{-HUGE_VAL, -1.0, 0.0, 0.1, 1.0, 1.0, 1e300, HUGE_VAL}, {0.5, 1, 1}, {1, 1}})
    CHECK(histogram(Array(values), edges).to_vector() == host_histogram(values, edges));
  const Array<std::uint64_t> large{UINT64_MAX, UINT64_MAX - 1, 0};
  CHECK(histogram(large, Array<std::uint64_t>{1, UINT64_MAX, UINT64_MAX}).to_vector() ==
        std::vector<std::int64_t>{1, 1});
  CHECK(histogram(large, {-5, -1}).to_vector() == std::vector<std::int64_t>{0});
}

TEST_CASE("a histogram takes its range from the data, of any rank and size") {
  ON_BOTH_KINDS();
  CHECK(histogram(Array<int, 2>(Shape{2, 2}, std::vector{1, 2, 2, 7}), 3).to_vector() ==
        std::vector<std::int64_t>{3, 0, 1});
  CHECK(histogram(Array<bool>{true, false, true}, 2).to_vector() == std::vector<std::int64_t>{1, 2});
  CHECK(histogram(Array<float>(300007), 3).to_vector() == std::vector<std::int64_t>{0, 300007, 0});
  const std::int64_t far = std::int64_t{1} << 60;
  CHECK(histogram(Array<std::int64_t>{far + 1, far + 2, far + 4}, 2).to_vector() == std::vector<std::int64_t>{2, 1});
  CHECK(histogram(Array<float>(), 2).to_vector() == std::vector<std::int64_t>{0, 0});
}

TEST_CASE("bins that make no sense are refused") {
  const Array<float> x{1, NAN};
  CHECK_REFUSED(histogram(x, 0, 0, 1), ArgumentError, "0 bins");
  CHECK_REFUSED(histogram(x, 4, 1, 0), ArgumentError, "1 to 0");
  CHECK_REFUSED(histogram(x, 4), ArgumentError, "holds NaN");
  CHECK_REFUSED(histogram(x, std::vector{1.0}), ArgumentError, "1 edges");
  CHECK_REFUSED(histogram(x, {0, 2, 1}), ArgumentError, "edges 1 and 2");
}
