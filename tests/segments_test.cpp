#include <future>
#include <numeric>

#include "support/schedules.hpp"

namespace {

struct Results {
  std::vector<std::int64_t> sums;
  std::vector<int> scanned;
  std::vector<int> sorted;
};

/// Offsets count as at least 0 and any before them, and at most the number of values.
Results on_host(const std::vector<int>& values, const std::vector<std::int64_t>& offsets) {
  Results results{{}, values, values};
  std::int64_t begin = std::clamp<std::int64_t>(offsets[0], 0, std::ssize(values));
  for (std::size_t k = 1; k < offsets.size(); ++k) {
    const std::int64_t end = std::clamp<std::int64_t>(offsets[k], begin, std::ssize(values));
    results.sums.push_back(std::accumulate(values.begin() + begin, values.begin() + end, std::int64_t{0}));
    std::inclusive_scan(values.begin() + begin, values.begin() + end, results.scanned.begin() + begin);
    std::sort(results.sorted.begin() + begin, results.sorted.begin() + end);
    begin = end;
  }
  return results;
}

std::vector<int> small_values(std::int64_t count) {
  const auto bytes = test::random_values<std::int8_t>(count);
  return {bytes.begin(), bytes.end()};
}

}  // namespace

TEST_CASE("a graph makes segments of each run's offsets, and bad ones stay within the elements", "[kernels]") {
  ON_SCHEDULES(0, 2);
  const std::int64_t n = test::simulated() ? 3001 : 400'003;
  const std::vector<int> values = small_values(n);
  const Array<int> x(values);
  const Array<int> scanned(n);
  const Array<int> sorted(n);
  const Array<std::int64_t> offsets(8);
  const Array<std::int64_t> sums(7);
  const Graph graph = capture([&] {
    const Segments segments(offsets, on_device);
    copy(x, scanned);
    copy(x, sorted);
    sum(x, into(sums, segments));
    inclusive_scan(scanned, scanned, segments);
    sort(sorted, segments);
  });
  using Offsets = std::vector<std::int64_t>;
  for (const Offsets& each :
       {Offsets{3, 3, 20, 1045, 1046, 2100, n - 700, n - 1}, Offsets{-5, 9, 2, 1500, INT64_MIN, 1600, INT64_MAX, 7}}) {
    copy(each, offsets);
    graph.run();
    const Results expected = on_host(values, each);
    CHECK_SAME(sums.to_vector(), expected.sums);
    CHECK_SAME(scanned.to_vector(), expected.scanned);
    CHECK_SAME(sorted.to_vector(), expected.sorted);
  }
}

TEST_CASE("seeded segments of every length are summed and sorted, wherever they start") {
  ON_SCHEDULES(0, 2);
  for (const int most_bits : {3, 7, 12}) {
    std::vector<std::int64_t> offsets{5};
    for (const std::uint32_t bits : test::random_values<std::uint32_t>(700))
      offsets.push_back(offsets.back() + (bits >> 8) % (1U << bits % 256 % static_cast<unsigned>(most_bits + 1)));
    const std::vector<int> values = small_values(offsets.back() + 2);
    const Array<int> x(values);
    const Segments segments(offsets);
    const Results expected = on_host(values, offsets);
    CHECK_SAME(sum(x, segments).to_vector(), expected.sums);
    sort(x, segments);
    CHECK_SAME(x.to_vector(), expected.sorted);
  }
}

TEST_CASE("segments keep a copy of an array's offsets, for any device, and can be made behind a held stream") {
  const Array<std::int64_t> offsets{0, 1, 3};
  std::promise<void> release;
  call(current_stream(), [released = release.get_future().share()] { released.wait(); });
  const Segments segments(offsets, on_device);
  offsets.fill(0);
  const Array<int> x{5, 6, 7};
  const Array<std::int64_t> sums = sum(x, segments);
  release.set_value();
  CHECK(sums.to_vector() == std::vector<std::int64_t>{5, 13});
  CHECK(sum(x.clone(test::counterpart()), segments).to_vector() == sums.to_vector());
}

TEST_CASE("a stream that waits keeps no other from scanning, or from using its segments") {
  const std::int64_t n = 300'000;
  const Segments segments{0, n / 2, n};
  const auto work = [&](const Stream& stream) {
    const StreamScope on(stream);
    const Array<int> x(n);
    x.fill(1);
    inclusive_scan(x, x);
    return sum(x, segments);
  };
  std::promise<void> release;
  const Stream held;
  call(held, [released = release.get_future().share()] { released.wait(); });
  const Array<std::int64_t> late = work(held);
  for (int k = 0; k < 100; ++k) CHECK(work(Stream())[0] == n / 2 * (n / 2 + 1) / 2);
  release.set_value();
  CHECK(late[0] == n / 2 * (n / 2 + 1) / 2);
}
