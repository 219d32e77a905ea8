#include <cfloat>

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

TEST_CASE("bins of integers whose width is a power of two may reach beyond the type, and the last holds its end") {
  ON_BOTH_KINDS();
  check_even_bins<std::int16_t>(5003, 100, -768, 32);
  check_even_bins<std::int16_t>(5003, 12, 0, 12 << 12);
  check_even_bins<std::int16_t>(5003, 5, -40000, -40000 + (5 << 14));
  check_even_bins<std::int8_t>(5003, 2, -128, 384);
  check_even_bins<std::int64_t>(5, 9, -0x1p40, 0x1p43);
}

TEST_CASE("more bins than fit in local memory count even, ordered and equal keys", "[kernels]") {
  const bool is_cpu = GENERATE(false, true);
  const StreamScope scope(current_stream(test::emulated([&](Capabilities& has) {
    has.kind = is_cpu ? DeviceKind::cpu : DeviceKind::gpu;
    has.local_memory_bytes = std::min<std::int64_t>(has.local_memory_bytes, test::simulated() ? 4096 : 48 << 10);
    has.compute_units = 2;
  })));
  const int bins = test::simulated() ? 2501 : 100'003;
  const int n = 6 * bins + 1;
  std::vector<int> keys = test::random_values<int>(n);
  // A third are random and partly outside the bins, a third in order, and a third the same.
  for (int k = 0; int& key : keys) key = k++ < n / 3 ? key % (bins + 99) : k < 2 * n / 3 ? k / 2 - bins : bins / 2;
  CHECK_SAME(histogram(Array(keys), bins, 0, bins).to_vector(), host_histogram(keys, test::iota<int>(bins + 1)));
  check_even_bins<float>(1, bins, -3.3, 7.1);
  if (test::simulated()) return;
  check_even_bins<std::uint16_t>(n, 70'000, 0, 70'000);
}

TEST_CASE("a histogram of many bins takes more elements than one round deals", "[.][sweep][histogram]") {
  constexpr int bins = 1 << 20;
  const Array<int> keys((1 << 28) + bins);
  parallel_for(keys.size(), [&](auto i) { keys[i] = cast<int>(i * 4099 % bins); });
  CHECK_SAME(histogram(keys, bins, 0, bins).to_vector(), std::vector<std::int64_t>(bins, 257));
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

TEST_CASE("even bins over 64-bit integers are exact where doubles would be too coarse") {
  const std::int64_t far = std::int64_t{1} << 60;
  for (const std::int64_t low : {far, far + 1, -far, far >> 7, far >> 8, INT64_MIN, INT64_MAX - 1024}) {
    for (const auto& [width, bins] : {std::pair{1024, 16}, {1000, 7}, {10, 4}, {30, 90}}) {
      std::vector<std::int64_t> values;
      std::vector<std::int64_t> counts(static_cast<std::size_t>(bins));
      for (int k = 0; k <= width; ++k) {
        values.push_back(low + k);
        ++counts[static_cast<std::size_t>(std::min(k * bins / width, bins - 1))];
      }
      CAPTURE(low, width, bins);
      CHECK(histogram(Array(values), bins).to_vector() == counts);
      CHECK(histogram(Array(values), bins, low, low + width).to_vector() == counts);
    }
    CHECK(histogram(Array<std::int64_t>{low, low}, 3).to_vector() == std::vector<std::int64_t>{0, 2, 0});
  }
  const Array<std::uint64_t> thirds{0, UINT64_MAX / 3 - 1, UINT64_MAX / 3, UINT64_MAX / 3 * 2 - 1, UINT64_MAX};
  CHECK(histogram(thirds, 3).to_vector() == std::vector<std::int64_t>{2, 2, 1});
}

TEST_CASE("a histogram's range may be wider than the largest number") {
  CHECK(histogram(Array<float>{-FLT_MAX, -1, 0, 1, FLT_MAX}, 4).to_vector() == std::vector<std::int64_t>{1, 1, 2, 1});
  CHECK(histogram(Array<float>{-1, 0, 1}, 2, -DBL_MAX, DBL_MAX).to_vector() == std::vector<std::int64_t>{1, 2});
  if (!test::needs(default_device().capabilities().fp64, "double")) return;
  CHECK(histogram(Array<double>{-DBL_MAX, -1, 0, 1, DBL_MAX}, 4).to_vector() == std::vector<std::int64_t>{1, 1, 2, 1});
}

TEST_CASE("a device without subnormal floats puts them in the same bins") {
  const StreamScope scope(current_stream(test::emulated([](Capabilities& has) { has.denormals = false; })));
  check_even_bins<float>(300, 4, 0, 1);
  check_even_bins<float>(300, 4, -1, 1);
  check_even_bins<float>(300, 4, -1, 0);
  check_even_bins<float>(300, 10, -1e-40, 3e-40);
}

TEST_CASE("bins that make no sense are refused") {
  const Array<float> x{1, NAN};
  CHECK_REFUSED(histogram(x, 0, 0, 1), ArgumentError, "0 bins");
  CHECK_REFUSED(histogram(x, 4, 1, 0), ArgumentError, "1 to 0");
  CHECK_REFUSED(histogram(x, 4, 0, INFINITY), ArgumentError, "0 to inf");
  CHECK_REFUSED(histogram(x, 4), ArgumentError, "holds NaN");
  CHECK_REFUSED(histogram(x, std::vector{1.0}), ArgumentError, "1 edges");
  CHECK_REFUSED(histogram(x, {0, 2, 1}), ArgumentError, "edges 1 and 2");
}
