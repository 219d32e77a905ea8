#include <bit>
#include <optional>

#include "support/schedules.hpp"

/// x -> scale * x + shift. Composing them does not commute.
struct Affine {
  std::uint32_t scale, shift;
};
GRIDLOOM_STRUCT(Affine, scale, shift);

namespace {

const auto compose = [](auto a, auto b) { return make<Affine>(a.scale * b.scale, a.shift * b.scale + b.shift); };

std::vector<Affine> random_maps(std::int64_t count) {
  std::vector<Affine> maps;
  for (const std::uint64_t bits : test::random_values<std::uint64_t>(count))
    maps.push_back({static_cast<std::uint32_t>(bits) | 1, static_cast<std::uint32_t>(bits >> 32)});
  return maps;
}

/// A value of a segmented scan.
struct LastRun {
  std::int64_t heads;
  float sum;

  LastRun operator+(LastRun more) const { return {heads + more.heads, more.heads != 0 ? more.sum : sum + more.sum}; }
};

/// The order of docs/algorithms.md, written plainly.
template <class T>
std::vector<T> scan_in_fixed_order(const std::vector<T>& values, std::optional<T> initial) {
  const std::size_t lane = sizeof(T) == 4 ? 16 : sizeof(T) == 8 ? 8 : 4;
  std::vector<T> running = values;
  std::vector<std::vector<T>> subtrees(1);
  for (std::size_t k = 0; k < values.size(); ++k) {
    if (k % lane != 0) running[k] = running[k - 1] + values[k];
    if (k % lane == lane - 1) subtrees[0].push_back(running[k]);
  }
  while (subtrees.back().size() > 1) {
    std::vector<T> above;
    for (std::size_t k = 1; k < subtrees.back().size(); k += 2)
      above.push_back(subtrees.back()[k - 1] + subtrees.back()[k]);
    subtrees.push_back(above);
  }
  std::vector<T> results(values.size());
  std::optional<T> before;
  const auto after = [&](T value) { return before ? *before + value : value; };
  for (std::size_t k = 0; k < values.size(); ++k) {
    if (k % lane == 0) {
      before = initial;
      for (std::size_t level = subtrees.size(); level-- > 0;) {
        if ((k / lane >> level & 1) != 0) before = after(subtrees[level][(k / lane >> level) - 1]);
      }
    }
    results[k] = !initial ? after(running[k]) : k % lane == 0 ? *before : after(running[k - 1]);
  }
  return results;
}

template <class T>
void check_fixed_order(std::int64_t n) {
  INFO(n);
  const auto values = test::random_values<T>(n);
  const Array<T> in(values);
  const Array<T> out = Array<T>(n + 1).slice(1, n + 1);
  inclusive_scan(in, out);
  CHECK_SAME(out.to_vector(), scan_in_fixed_order<T>(values, std::nullopt));
  exclusive_scan(in, in, 0.1);
  CHECK_SAME(in.to_vector(), scan_in_fixed_order<T>(values, static_cast<T>(0.1)));
}

}  // namespace

TEST_CASE("a float scan has the documented order on every schedule", "[kernels]") {
  ON_EACH_SCHEDULE();
  for (const std::int64_t n : test::sizes({16, 512, 8192, 16384, 262144})) check_fixed_order<float>(n);
  if (test::needs(current_device().capabilities().fp64, "double"))
    check_fixed_order<double>(test::simulated() ? 2309 : 300007);
}

TEST_CASE("a single pass keeps the order through three levels of tiles") {
  const test::Tuned tuned([](Tuning& tuning) { tuning.scan.group_size = 32; });
  check_fixed_order<float>((1 << 24) + 4099);
}

TEST_CASE("a scan keeps its operands' order, and agrees with the standard library", "[kernels]") {
  ON_EACH_SCHEDULE();
  for (const std::int64_t n : {0, 1, 7, 2049, test::simulated() ? 8461 : 1000003}) {
    std::vector<Affine> maps = random_maps(n);
    const Array<Affine> in(maps);
    const Array<Affine> out(n);
    std::vector<Affine> expected(maps.size());
    inclusive_scan(in, out, compose);
    std::inclusive_scan(maps.begin(), maps.end(), expected.begin(), compose);
    CHECK_SAME(out.to_vector(), expected);
    using std::exclusive_scan;
    exclusive_scan(in, in, {3, 5}, compose);
    std::exclusive_scan(maps.begin(), maps.end(), expected.begin(), Affine{3, 5}, compose);
    CHECK_SAME(in.to_vector(), expected);
  }
}

TEST_CASE("a scan accumulates in the output's type") {
  ON_BOTH_KINDS();
  const Array<std::int64_t> large{5000000000, 1, 1};
  exclusive_scan(large, large, 0);
  CHECK(large.to_vector() == std::vector<std::int64_t>{0, 5000000000, 5000000001});
  const Array<const std::uint8_t, 2> bytes(Shape{2, 2}, std::vector<std::uint8_t>{200, 100, 255, 1});
  const Array<int> wide(4);
  inclusive_scan(bytes, wide);
  CHECK(wide.to_vector() == std::vector{200, 300, 555, 556});
  const Array<std::uint8_t> narrow(4);
  inclusive_scan(bytes, narrow, [](auto a, auto b) { return max(a, b); });
  CHECK(narrow.to_vector() == std::vector<std::uint8_t>{200, 200, 255, 255});
  const Array<float> special{-0.0f, INFINITY, -INFINITY};
  inclusive_scan(special, special);
  CHECK_SAME(special.to_vector(), std::vector{-0.0f, INFINITY, std::bit_cast<float>(0x7fc00000)});
}

TEST_CASE("a scan of large structs fits a small device") {
  using Row = std::array<std::int64_t, 20>;
  const StreamScope on(current_stream(test::emulated([](Capabilities& claimed) {
    claimed.kind = DeviceKind::gpu;
    claimed.local_memory_bytes = std::min<std::int64_t>(32768, claimed.local_memory_bytes);
  })));
  const Array<Row> rows(std::vector<Row>(1000, Row{1, 2}));
  inclusive_scan(rows, rows, [](auto a, auto b) {
    a[1] += b[1];
    return a;
  });
  CHECK(rows.to_vector().back() == Row{1, 2000});
}

TEST_CASE("reduce_by_key joins each run of keys, in order", "[kernels]") {
  ON_EACH_SCHEDULE();
  for (const std::int64_t n : {0, 1, 1025, test::simulated() ? 3001 : 300007}) {
    const auto bytes = test::random_values<std::uint8_t>(n);
    const std::vector<Affine> maps = random_maps(n);
    std::vector<int> keys;
    std::vector<int> firsts;
    std::vector<std::uint64_t> sums;
    std::vector<Affine> composed;
    for (std::size_t k = 0; k < bytes.size(); ++k) {
      keys.push_back(k > 500 && k < 2900 ? 9 : bytes[k] / 200);
      if (k == 0 || keys[k] != keys[k - 1]) {
        firsts.push_back(keys[k]);
        sums.push_back(0);
        composed.push_back({1, 0});
      }
      sums.back() += bytes[k];
      composed.back() = compose(composed.back(), maps[k]);
    }
    const auto [found, totals] = reduce_by_key(Array(keys), Array(bytes));
    CHECK_SAME(found.to_vector(), firsts);
    CHECK_SAME(totals.to_vector(), sums);
    CHECK_SAME(reduce_by_key(Array(keys), Array(maps), compose).values.to_vector(), composed);
  }
}

TEST_CASE("reduce_by_key adds floats in the order of a scan") {
  ON_EACH_SCHEDULE();
  const auto values = test::random_values<float>(70'001);
  const auto chances = test::random_values<std::uint16_t>(std::ssize(values));
  std::vector<std::uint8_t> keys;
  std::vector<LastRun> terms;
  for (std::size_t k = 0; k < values.size(); ++k) {
    // Runs of about 1, 16, 256 and 4096 elements, and then a single one. Some end with a tile.
    const std::size_t stretch = k / 8192;
    const bool is_head = k == 0 || k == 16384 || (stretch < 4 && chances[k] % (1 << 4 * stretch) == 0);
    keys.push_back(k == 0 ? 0 : static_cast<std::uint8_t>(keys.back() + (is_head ? 1 : 0)));
    terms.push_back({is_head ? 1 : 0, values[k]});
  }
  std::vector<float> sums;
  for (const LastRun& run : scan_in_fixed_order<LastRun>(terms, std::nullopt)) {
    sums.resize(static_cast<std::size_t>(run.heads));
    sums.back() = run.sum;
  }
  CHECK_SAME(reduce_by_key(Array(keys), Array(values)).values.to_vector(), sums);
}

TEST_CASE("single passes on several streams never take each other's totals, or earlier ones") {
  ON_SCHEDULES(0, 1);
  const std::int64_t n = 70'001;
  const std::array streams{Stream(current_device()), Stream(current_device())};
  std::vector<Array<int>> sums;
  for (int k = 0; k < 40; ++k) {
    const StreamScope on(streams.at(static_cast<std::size_t>(k % 2)));
    const Array<int>& x = sums.emplace_back(n);
    x.fill(k);
    inclusive_scan(x, x);
  }
  for (int k = 0; k < 40; ++k) CHECK(sums[static_cast<std::size_t>(k)][n - 1] == k * n);
}

TEST_CASE("a scan that cannot be right is refused") {
  const Array<int> x{2, 7, 1, 8};
  CHECK_REFUSED(inclusive_scan(x, Array<int>(3)), ArgumentError, "scan_test.cpp", "4 elements and the output 3");
  CHECK_REFUSED(inclusive_scan(x.slice(0, 3), x.slice(1, 4)), ArgumentError, "overlaps");
  CHECK_REFUSED(inclusive_scan(x, x.clone(test::counterpart())), ArgumentError, "two devices");
  CHECK_REFUSED(inclusive_scan(x, x, [&](auto a, auto b) { return x[0] = a + b; }), ArgumentError, "must not store");
  CHECK_REFUSED(inclusive_scan(x, x, [&](auto a, auto b) { return a + b + x[1]; }), ArgumentError,
                "must not read the output");
  CHECK_REFUSED(exclusive_scan(Array<std::uint8_t>(1), Array<std::uint8_t>(1), 300), ArgumentError, "cannot hold");
  CHECK_REFUSED(reduce_by_key(x, Array<int>(3)), ArgumentError, "4 keys and 3 values");
  exclusive_scan(x, x, 0);
  CHECK(x.to_vector() == std::vector{0, 2, 9, 10});
}

TEST_CASE("each line along an axis has the bits of its own scan", "[kernels]") {
  ON_SCHEDULES(0, 2);
  const std::int64_t length = test::simulated() ? 200 : 70'001;
  const Array<float, 3> x(Shape{2, length, 3}, test::random_values<float>(6 * length));
  const Array<float, 3> got(x.shape());
  const Array<float, 3> expected(x.shape());
  inclusive_scan(x, got, Axis{1});
  for (int line = 0; line < 6; ++line)
    inclusive_scan(x.section(line / 3, Range{length}, line % 3), expected.section(line / 3, Range{length}, line % 3));
  CHECK_SAME(got.to_vector(), expected.to_vector());
  inclusive_scan(x.permuted(0, 2, 1), got.permuted(0, 2, 1), Axis{-1});
  CHECK_SAME(got.to_vector(), expected.to_vector());
  CHECK_REFUSED(inclusive_scan(x, got, Axis{3}), ArgumentError, "inclusive_scan: there is no axis 3");
}

TEST_CASE("each segment has the bits of its own scan, and nothing outside them changes", "[kernels]") {
  ON_SCHEDULES(0, 2);
  std::vector<std::int64_t> offsets{130};
  for (const int length : {0, 1, 63, 0, 64, 65, test::simulated() ? 300 : 70'001, 5, 0})
    offsets.push_back(offsets.back() + length);
  const Array<float> x(test::random_values<float>(offsets.back() + 9));
  const Array<float> expected = x.clone();
  for (std::size_t k = 1; k < offsets.size(); ++k) {
    const Array<float> segment = expected.slice(offsets[k - 1], offsets[k]);
    exclusive_scan(segment, segment, 0.5f);
  }
  exclusive_scan(x, x, 0.5f, Segments(offsets));
  CHECK_SAME(x.to_vector(), expected.to_vector());
}

TEST_CASE("runs and selections can leave their counts on the device, and so be captured") {
  ON_SCHEDULES(0, 1);
  const Array<int> keys(8);
  const Array<std::int64_t> counts(4);
  const KeyedValues<int, std::int64_t> sums{Array<int>(8), Array<std::int64_t>(8)};
  const KeyedValues<int, std::int64_t> lengths{Array<int>(8), Array<std::int64_t>(8)};
  const Array<int> odd(8);
  const Array<int> distinct(8);
  const auto is_odd = [](auto key) { return key % 2 == 1; };
  const Graph graph = capture([&] {
    reduce_by_key(keys, keys, sums, counts.slice(0, 1));
    run_lengths(keys, lengths, counts.slice(1, 2));
    copy_if(keys, odd, counts.slice(2, 3), is_odd);
    unique(keys, distinct, counts.slice(3, 4));
  });
  copy(std::vector{5, 5, 2, 7, 7, 7, 2, 2}, keys);
  graph.run();
  CHECK_SAME(counts.to_vector(), std::vector<std::int64_t>{4, 4, 5, 4});
  CHECK_SAME(sums.values.slice(0, 4).to_vector(), std::vector<std::int64_t>{10, 2, 21, 4});
  CHECK_SAME(lengths.values.slice(0, 4).to_vector(), std::vector<std::int64_t>{2, 1, 3, 2});
  CHECK_SAME(lengths.keys.to_vector(), distinct.to_vector());
  CHECK_SAME(distinct.to_vector(), std::vector{5, 2, 7, 2, 0, 0, 0, 0});
  CHECK_SAME(odd.to_vector(), std::vector{5, 5, 7, 7, 7, 0, 0, 0});
  if (schedule != 0) return;
  CHECK_SAME(run_lengths(keys).values.to_vector(), std::vector<std::int64_t>{2, 1, 3, 2});
  run_lengths(keys.slice(0, 0), lengths, counts.slice(0, 1));
  copy_if(keys.slice(0, 0), odd, counts.slice(1, 2), is_odd);
  CHECK_SAME(counts.to_vector(), std::vector<std::int64_t>{0, 0, 5, 4});
  CHECK_REFUSED(copy_if(keys, odd.slice(0, 7), counts.slice(0, 1), is_odd), ArgumentError, "room for all 8");
  CHECK_REFUSED(unique(keys, distinct, counts), ArgumentError, "has 4 elements, and must have one");
  const Array<std::int64_t> wide(16);
  const Array<std::int64_t> spaced = wide.section(Range{0, 16, 2});
  CHECK_REFUSED(unique(sums.values, spaced, wide.slice(2, 3)), ArgumentError, "the count lies in the output");
  CHECK_REFUSED(run_lengths(keys, {keys, lengths.values}, counts.slice(0, 1)), ArgumentError, "overlaps an input");
  CHECK_REFUSED(capture([&] { static_cast<void>(unique(keys)); }), ArgumentError, "count of unique", "the count");
}

TEST_CASE("no algorithm is mistaken for the standard's of its name") {
  using namespace std;  // NOLINT(google-build-using-namespace): none of these may be ambiguous.
  const Array<int> x(vector{1, 2, 2, 4});
  const Array<int> out(4);
  const Array<int64_t> count(1);
  const auto gives = [&](const vector<int>& expected) { return out.to_vector() == expected; };
  const Segments halves{0, 2, 4};
  inclusive_scan(x, out, halves);
  CHECK(gives({1, 3, 2, 6}));
  inclusive_scan(x, out, Axis{0}, std::plus<>{});
  CHECK(gives({1, 3, 5, 9}));
  exclusive_scan(x, out, 1, halves);
  CHECK(gives({1, 2, 1, 3}));
  exclusive_scan(x, out, 0, Axis{0}, std::plus<>{});
  CHECK(gives({0, 1, 3, 5}));
  copy_if(x, out, count, [](auto value) { return value > 1; });
  CHECK(gives({2, 2, 4, 5}));
  unique(x, out, count);
  CHECK(gives({1, 2, 4, 5}));
  CHECK(lower_bound(x, out, less<>{}).to_vector() == vector<int64_t>{0, 1, 3, 4});
}
