// Scans, selections, histograms and sorts of partitioned arrays. The tags are as in blocks_test.cpp.
#include <optional>

#include "support/groups.hpp"
#include "support/test.hpp"

/// x -> times * x + plus. Composing them does not commute.
struct Step {
  std::uint64_t times, plus;
};
GRIDLOOM_STRUCT(Step, times, plus);

namespace {

/// A scan of floats as docs/algorithms.md defines it, for one element at a time.
class DocumentedScan {
 public:
  explicit DocumentedScan(const std::vector<float>& values) : values_(values), subtrees_(values.size()) {}

  std::vector<float> run(std::optional<float> initial) {
    std::vector<float> results;
    for (std::size_t k = 0; k < values_.size(); ++k) {
      std::optional<float> total = initial;
      const auto add = [&](float value) { total = total ? *total + value : value; };
      for (std::size_t first = 0, lanes = 0; first < k / 16; first += lanes)
        add(subtree(first, lanes = std::bit_floor(k / 16 - first)));
      if (const std::size_t count = k % 16 + (initial ? 0 : 1); count != 0) add(running(k / 16, count));
      results.push_back(std::isnan(*total) ? NAN : *total);
    }
    return results;
  }

 private:
  [[nodiscard]] float running(std::size_t lane, std::size_t count) const {
    const float* first = &values_[16 * lane];
    return std::accumulate(first + 1, first + count, *first);
  }
  float subtree(std::size_t first, std::size_t lanes) {
    std::optional<float>& known = subtrees_[2 * first + lanes];
    if (!known)
      known = lanes == 1 ? running(first, 16) : subtree(first, lanes / 2) + subtree(first + lanes / 2, lanes / 2);
    return *known;
  }

  std::vector<float> values_;
  std::vector<std::optional<float>> subtrees_;
};

template <class T, class Keeps>
std::vector<T> kept_on_host(const std::vector<T>& values, const Keeps& keeps) {
  std::vector<T> kept;
  std::copy_if(values.begin(), values.end(), std::back_inserter(kept), keeps);
  return kept;
}

/// Keys that make a sort by samples lopsided.
std::vector<int> awkward_keys(int kind, std::int64_t n) {
  std::vector<int> keys = test::random_values<int>(n);
  for (int k = 0; k < n; ++k) {
    int& key = keys[static_cast<std::size_t>(k)];
    key = std::array{key, 5, key % 100 == 0 ? key : 0, -k, k / 7, key % 3}.at(static_cast<std::size_t>(kind));
  }
  return keys;
}

template <class T, class Less>
std::vector<int> stable_order(const std::vector<T>& keys, const Less& less) {
  std::vector<int> order = test::iota<int>(std::ssize(keys));
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) {
    return less(keys[static_cast<std::size_t>(a)], keys[static_cast<std::size_t>(b)]);
  });
  return order;
}

template <class T>
std::vector<T> in_order(const std::vector<T>& values, const std::vector<int>& order) {
  std::vector<T> ordered;
  ordered.reserve(order.size());
  for (const int k : order) ordered.push_back(values[static_cast<std::size_t>(k)]);
  return ordered;
}

}  // namespace

TEST_CASE("a partitioned scan of floats keeps the documented order", "[ranks]") {
  ON_GROUPS_OF_ONE_DEVICE();
  for (const std::int64_t n : {0, 1, 2, 15, 17, 100, 1531, 50'021}) {
    INFO(n);
    std::vector<float> values = test::random_values<float>(n);
    if (n > 0) values[0] = -0.0f;
    if (n == 100) values[90] = -NAN;
    const PartitionedArray<float> x(group, values, Halo{1});
    const PartitionedArray<float, 2> out(group, {1, n});
    inclusive_scan(x, out);
    CHECK_SAME(out.to_vector(), DocumentedScan(values).run({}));
    const std::int64_t before = group.bytes_sent();
    exclusive_scan(x, x, 0.1f);
    CHECK(group.bytes_sent() - before <= std::ssize(group.local_members()) * (15 + 2 * 12) * 4);
    CHECK_SAME(x.to_vector(), DocumentedScan(values).run(0.1f));
  }
}

TEST_CASE("a partitioned scan keeps its operands' order, in blocks too") {
  const DeviceGroup group(std::vector(4, default_device()));
  std::vector<Step> steps;
  for (const std::uint64_t bits : test::random_values<std::uint64_t>(33 * 19)) steps.push_back({bits | 1, bits >> 7});
  const PartitionedArray<Step, 2> x(group, {33, 19}, steps, Halo{1}, Blocks{2, 2});
  inclusive_scan(x, x, [](auto a, auto b) { return make<Step>(a.times * b.times, a.plus * b.times + b.plus); });
  std::partial_sum(steps.begin(), steps.end(), steps.begin(), [](Step a, Step b) {
    return Step{a.times * b.times, a.plus * b.times + b.plus};
  });
  CHECK_SAME(x.to_vector(), steps);
}

TEST_CASE("partitioned lines are scanned and sorted along any axis", "[.][sweep][members]") {
  const DeviceGroup group = test::groups_on_one_device()[1];
  const std::vector<int> values = awkward_keys(5, 7 * 5);
  for (const Blocks& blocks : {Blocks(), balanced_blocks(group, {7, 5})}) {
    const PartitionedArray<int, 2> x(group, {7, 5}, values, {}, blocks);
    const PartitionedArray<int, 2> sums(group, {7, 5});
    inclusive_scan(x, sums, Axis{0});
    std::vector<int> expected = values;
    for (std::size_t k = 5; k < expected.size(); ++k) expected[k] += expected[k - 5];
    CHECK_SAME(sums.to_vector(), expected);
    sort_by_key(x, sums, Axis{-1});
    std::vector<std::pair<int, int>> by_row;
    by_row.reserve(values.size());
    for (const int value : values) by_row.emplace_back(by_row.size() / 5, value);
    const std::vector<int> order = stable_order(by_row, std::less());
    CHECK_SAME(x.to_vector(), in_order(values, order));
    CHECK_SAME(sums.to_vector(), in_order(expected, order));
  }
}

TEST_CASE("partitioned selections keep their order, and are split as new arrays are", "[ranks]") {
  ON_GROUPS_OF_ONE_DEVICE();
  for (const std::int64_t n : {0, 1, 2, 1009}) {
    INFO(n);
    std::vector<int> values = awkward_keys(4, n);
    const PartitionedArray<int, 2> x(group, {1, n}, values, {}, Blocks{1, group.size()});
    for (const int limit : {-1, 20, 1000}) {
      const auto [kept, others] = partition(x, [&](auto v) { return v < limit; });
      CHECK_SAME(kept.to_vector(), kept_on_host(values, [&](int v) { return v < limit; }));
      CHECK_SAME(others.to_vector(), kept_on_host(values, [&](int v) { return v >= limit; }));
      CHECK(kept.rows(0).end == PartitionedArray<int>(group, kept.size()).rows(0).end);
      CHECK_SAME(copy_if(x, [&](auto v) { return v < limit; }).to_vector(), kept.to_vector());
    }
    std::array<bool, 1009> flags{};
    std::transform(values.begin(), values.end(), flags.begin(), [](int v) { return v % 3 == 0; });
    const PartitionedArray<bool, 2> mask(group, {1, n}, std::span(flags).first(values.size()));
    CHECK_SAME(copy_if(PartitionedArray<int>(group, values), mask).to_vector(),
               kept_on_host(values, [](int v) { return v % 3 == 0; }));
    values.erase(std::unique(values.begin(), values.end()), values.end());
    CHECK_SAME(unique(x).to_vector(), values);
  }
}

TEST_CASE("a run of keys may span several members", "[.][sweep][members]") {
  const DeviceGroup group = test::groups_on_one_device()[1];
  for (const int n : {0, 1, 200}) {
    std::vector<int> keys;
    std::vector<int> firsts;
    std::vector<std::int64_t> totals;
    for (int k = 0; k < n; ++k) {
      keys.push_back(k > 50 && k < 190 ? -1 : k / 4);
      if (firsts.empty() || firsts.back() != keys.back()) {
        firsts.push_back(keys.back());
        totals.push_back(0);
      }
      totals.back() += k;
    }
    const auto runs =
        reduce_by_key(PartitionedArray<int>(group, keys), PartitionedArray<int>(group, test::iota<int>(n)));
    CHECK_SAME(runs.keys.to_vector(), firsts);
    CHECK_SAME(runs.values.to_vector(), totals);
  }
}

TEST_CASE("a partitioned histogram counts every element once, and sends only bins", "[ranks]") {
  ON_GROUPS_OF_ONE_DEVICE();
  for (const std::int64_t n : {0, 1, 1009}) {
    std::vector<int> values = test::random_values<int>(3 * n);
    std::vector<std::int64_t> counts(8);
    for (int& value : values) {
      value = (value & 1023) % 20;
      if (value <= 16) ++counts[static_cast<std::size_t>(std::min(value / 2, 7))];
    }
    const PartitionedArray<int, 2> x(group, {3, n}, values, Halo{1}, Blocks{1, group.size()});
    const std::int64_t before = group.bytes_sent();
    CHECK_SAME(histogram(x, 8, 0, 16).to_vector(), counts);
    CHECK(group.bytes_sent() - before <= std::ssize(group.local_members()) * 8 * 8);
  }
}

TEST_CASE("a partitioned histogram adds weights, and names a bad one", "[.][sweep][members]") {
  ON_GROUPS_OF_ONE_DEVICE();
  std::vector<float> weights;
  std::vector<float> totals(3);
  for (std::size_t k = 0; k < 30; ++k) totals[k / 10] += weights.emplace_back(static_cast<float>(k % 7) / 4);
  const Blocks blocks{1, group.size()};
  const PartitionedArray<int, 2> x(group, {3, 10}, test::iota<int>(30), {}, blocks);
  CHECK_SAME(histogram(x, PartitionedArray<float, 2>(group, x.shape(), weights, {}, blocks), 3).to_vector(), totals);
  weights[19] = weights[20] = NAN;
  CHECK_REFUSED(histogram(x, PartitionedArray<float, 2>(group, x.shape(), weights, {}, blocks), 3), ArgumentError,
                "element 19");
}

TEST_CASE("a partitioned sort is stable, and sends each element at most once", "[ranks]") {
  ON_GROUPS_OF_ONE_DEVICE();
  for (const std::int64_t n : {20'011, 0, 1, 2, 37}) {
    for (int kind = 0; kind < 6; ++kind) {
      INFO(n << " keys of kind " << kind);
      const std::vector<int> values = awkward_keys(kind, n);
      const PartitionedArray<int> keys(group, values, Halo{1});
      const PartitionedArray<int> places(group, test::iota<int>(n));
      const std::vector<int> order = stable_order(values, std::less());
      std::int64_t leaving = 0;
      for (const int member : group.local_members()) {
        const Range rows = keys.rows(member);
        const auto is_own = [&](std::int64_t k) { return k >= rows.begin && k < rows.end; };
        for (std::int64_t k = 0; k < n; ++k)
          leaving += !is_own(k) && is_own(order[static_cast<std::size_t>(k)]) ? 1 : 0;
      }
      const std::int64_t before = group.bytes_sent();
      sort_by_key(keys, places);
      // The search for splitters takes 28 bytes for each boundary in each round.
      const std::int64_t for_splitters = group.bytes_sent() - before - 8 * leaving;
      CHECK((for_splitters >= 0 && for_splitters <= std::ssize(group.local_members()) * (group.size() - 1) * 28 * 60));
      CHECK_SAME(places.to_vector(), order);
      CHECK_SAME(keys.to_vector(), in_order(values, order));
    }
  }
}

TEST_CASE("a member holds under three times its share while it sorts", "[ranks]") {
  // Memory is counted by device, so this member needs one of its own.
  const DeviceGroup group =
      test::over_mpi() ? test::groups()[0] : DeviceGroup({test::emulated([](Capabilities&) {}), default_device()});
  constexpr std::int64_t n = 200'003;
  for (const int kind : {1, 2, 3}) {
    std::vector<int> values = awkward_keys(kind, n);
    const std::int64_t before = memory_usage(group.device()).used_bytes;
    const PartitionedArray<int> keys(group, values);
    const PartitionedArray<int> copies(group, values);
    release_pooled_memory(group.device());
    sort_by_key(keys, copies);
    CHECK(memory_usage(group.device()).peak_used_bytes - before <
          keys.rows(group.local_members()[0]).size() * 8 * 5 / 2);
    const std::vector<int> sorted = keys.to_vector();
    CHECK(std::is_sorted(sorted.begin(), sorted.end()));
    CHECK_SAME(copies.to_vector(), sorted);
  }
}

TEST_CASE("a partitioned sort has a place for NaN, and under a bad comparison loses nothing", "[.][sweep][members]") {
  const DeviceGroup group = test::groups_on_one_device()[1];
  std::vector<float> values = test::random_values<float>(501);
  for (std::size_t k = 0; k < values.size(); k += 3) values[k] = std::array{NAN, 0.0f, -0.0f, -NAN}.at(k % 4);
  const PartitionedArray<float> x(group, values);
  const std::vector<int> order = stable_order(values, [](float a, float b) { return !std::isnan(b) && !(a <= b); });
  CHECK_SAME(argsort(x, Order::descending).to_vector(), std::vector<std::int64_t>(order.begin(), order.end()));
  sort(x, [](auto a, auto b) { return a < b; });
  const auto by_bits = [](float a, float b) { return test::bits(a) < test::bits(b); };
  const std::vector<float> mixed = x.to_vector();
  CHECK_SAME(in_order(mixed, stable_order(mixed, by_bits)), in_order(values, stable_order(values, by_bits)));
}

TEST_CASE("the other forms and types give what one device does", "[.][sweep][members]") {
  ON_EACH_GROUP();
  for (const std::int64_t n : {0, 1, 3, 4099}) {
    INFO(n);
    const Shape shape{n, 3};
    const std::vector<double> reals = test::random_values<double>(3 * n);
    const std::vector<std::int8_t> bytes = test::random_values<std::int8_t>(3 * n);
    const auto run = [&](const auto& make_array) {
      std::vector<std::vector<double>> results;
      const auto keep = [&](const auto& array) {
        const auto values = array.to_vector();
        results.emplace_back(values.begin(), values.end());
      };
      const auto x = make_array(std::integral_constant<int, 2>(), shape, reals);
      const auto line = make_array(std::integral_constant<int, 1>(), 3 * n, reals);
      const auto small = make_array(std::integral_constant<int, 1>(), 3 * n, bytes);
      const auto halves =
          make_array(std::integral_constant<int, 1>(), 3 * n, std::vector<half>(bytes.begin(), bytes.end()));
      keep(histogram(x, x, 7));
      keep(histogram(line, line, Array<float>{-3, 0, 0.5f, 90}));
      keep(histogram(halves, {-100.0, 0.0, 3.0}));
      keep(unique(small, [](auto a, auto b) { return a / 64 == b / 64; }));
      keep(argsort(line, [](auto a, auto b) { return abs(a) < abs(b); }));
      sort(small, Order::descending);
      keep(run_lengths(small).values);
      keep(reduce_by_key(small, line).values);
      keep(reduce_by_key(small, line, [](auto a, auto b) { return max(a, b); }).values);
      inclusive_scan(halves, halves);
      keep(halves);
      exclusive_scan(line, line, 1, [](auto a, auto b) -> Value<double> {
        if (a > b) return a;
        return b;
      });
      keep(line);
      inclusive_scan(small, line, Axis{0});
      keep(line);
      inclusive_scan(x, line);
      keep(line);
      exclusive_scan(x, x, 0.5, Axis{0});
      keep(x);
      sort(x, Axis{0}, Order::descending);
      keep(x);
      return results;
    };
    const auto split = run([&]<class T>(auto rank, const Shape& extents, const std::vector<T>& values) {
      return PartitionedArray<T, rank()>(group, extents, values);
    });
    const auto whole = run([]<class T>(auto rank, const Shape& extents, const std::vector<T>& values) {
      return Array<T, rank()>(extents, values);
    });
    for (std::size_t k = 0; k < whole.size(); ++k) {
      INFO("result " << k);
      CHECK_SAME(split[k], whole[k]);
    }
  }
}

TEST_CASE("a partitioned algorithm refuses bad input on every rank, and the group goes on", "[ranks]") {
  const DeviceGroup group = test::groups_on_one_device()[1];
  const PartitionedArray<int> x(group, 10);
  const PartitionedArray<int> longer(group, 11);
  const PartitionedArray<int> foreign(test::groups_on_one_device()[0], 10);
  const PartitionedArray<int, 2> image(group, {2, 5});
  const Array<int> plain(1);
  CHECK_REFUSED(inclusive_scan(x, longer), ArgumentError, "inclusive_scan", "10 elements");
  CHECK_REFUSED(exclusive_scan(x, foreign, 0), ArgumentError, "two groups");
  CHECK_REFUSED(inclusive_scan(x, x, [&](auto a, auto b) { return plain[0] = a + b; }), ArgumentError,
                "must not store");
  CHECK_REFUSED(inclusive_scan(image, image, Axis{2}), ArgumentError, "no axis 2");
  CHECK_REFUSED(copy_if(x, PartitionedArray<bool>(group, 3)), ArgumentError, "copy_if", "3 elements");
  CHECK_REFUSED(reduce_by_key(x, longer), ArgumentError, "10 keys and 11 values");
  CHECK_REFUSED(histogram(x, {3.0, 1.0}), ArgumentError, "edge");
  CHECK_REFUSED(sort_by_key(x, longer), ArgumentError, "10 and the values 11");
  CHECK_REFUSED(sort_by_key(x, x), ArgumentError, "overlap");
  if (group.size() > 1) CHECK_REFUSED(capture([&] { sort(x); }), ArgumentError, "sort", "between the runs");
  x.fill(3);
  CHECK(x[9] == 3);
}
