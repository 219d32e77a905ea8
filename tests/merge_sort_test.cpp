/// \file
/// Sorts by a comparison, along axes and in segments, and what uses them: merging, searching and ranking.
#include "support/schedules.hpp"

namespace {

struct Hit {
  float time;
  int place;
  std::int64_t more;
};
GRIDLOOM_STRUCT(Hit, time, place, more);

constexpr auto by_time = [](const auto& a, const auto& b) { return a.time < b.time; };

/// Many have the same time.
std::vector<Hit> hits_of(std::int64_t count, std::uint64_t seed = 1) {
  std::vector<Hit> hits;
  for (const std::uint16_t draw : test::random_values<std::uint16_t>(count, seed))
    hits.push_back({static_cast<float>(draw % 501), static_cast<int>(hits.size()), static_cast<std::int64_t>(seed)});
  return hits;
}

template <class T, class Less = std::less<>>
std::vector<T> sorted(std::vector<T> values, Less less = {}) {
  std::stable_sort(values.begin(), values.end(), less);
  return values;
}

std::vector<std::int64_t> counts() {
  if (test::simulated()) return {0, 1, 2, 97, 800};
  return {0, 1, 2, 3, 95, 96, 97, 767, 768, 769, 4097, 8193, 100'003};
}

/// Empty, short and long ones, which leave out both ends of the array.
std::vector<std::int64_t> ragged_offsets() {
  std::vector<std::int64_t> offsets{3};
  for (const int length : {0, 0, 1, 2, 40, 0, 223, 224, 225, 5, test::simulated() ? 500 : 20'000, 7, 1, 0})
    offsets.push_back(offsets.back() + length);
  return offsets;
}

}  // namespace

TEST_CASE("a comparison sorts structs, and keeps equal ones in order", "[kernels]") {
  ON_EACH_SCHEDULE();
  for (const std::int64_t count : counts()) {
    INFO(count);
    const std::vector<Hit> hits = hits_of(count);
    const Array<Hit> x(hits);
    sort(x, by_time);
    CHECK_SAME(x.to_vector(), sorted(hits, by_time));
  }
}

TEST_CASE("a comparison may read other arrays and branch, and values move with their keys") {
  const std::int64_t n = 30'011;
  const std::vector<std::uint8_t> ranks = test::random_values<std::uint8_t>(n);
  const Array<std::uint8_t> rank(ranks);
  const auto less_by = [](const auto& table) {
    return [&table](auto a, auto b) -> bool {
      if (table[a] != table[b]) return table[a] > table[b];
      return a % 3 < b % 3;
    };
  };
  const Array<std::size_t> keys(test::iota<std::size_t>(n));
  const std::vector<std::size_t> expected = sorted(keys.to_vector(), less_by(ranks));
  const std::vector<std::int64_t> order = argsort(keys, less_by(rank)).to_vector();
  CHECK(std::equal(order.begin(), order.end(), expected.begin(), expected.end(),
                   std::cmp_equal<std::int64_t, std::size_t>));
  CHECK_SAME(keys.to_vector(), test::iota<std::size_t>(n));
}

TEST_CASE("a comparison that is no ordering loses no element, and spoils no other line", "[kernels]") {
  ON_SCHEDULES(0, 2);
  const std::int64_t length = GENERATE(150, test::simulated() ? 700 : 20'011);
  std::vector<int> keys = test::random_values<int>(3 * length);
  for (std::size_t k = 0; k < keys.size(); ++k) keys[k] = keys[k] / 4 * 2 + (std::cmp_less(k, length) ? 1 : 0);
  const Array<int, 2> x(Shape{3, length}, keys);
  const Array<int, 2> places(x.shape(), test::iota<int>(3 * length));
  // The odd keys, which fill the first row, compare at random.
  sort_by_key(x, places, Axis{1},
              [](auto a, auto b) { return select((a & 1) != 0, (random_bits(a, b, 0) & 1U) != 0U, a < b); });
  std::vector<int> got = x.to_vector();
  const std::vector<int> from = places.to_vector();
  CHECK_SAME(sorted(from), test::iota<int>(3 * length));
  CHECK(std::equal(got.begin(), got.end(), from.begin(),
                   [&](int key, int place) { return key == keys[static_cast<std::size_t>(place)]; }));
  std::sort(got.begin(), got.begin() + length);
  for (std::int64_t row = 0; row < 3; ++row) std::sort(keys.begin() + row * length, keys.begin() + (row + 1) * length);
  CHECK_SAME(got, keys);
}

TEST_CASE("each line along an axis is sorted as it would be alone") {
  const Shape shape{5, 37, 3};
  std::vector<float> keys = test::random_values<float>(shape.size());
  const std::array special{0.0f, -0.0f, NAN, -NAN, INFINITY, -INFINITY, 1e-42f, -1e-42f};
  for (std::size_t k = 0; k < keys.size(); k += 2) keys[k] = special[k * k / 7 % special.size()];
  const Order order = GENERATE(Order::ascending, Order::descending);
  for (const int axis : {0, 1, -1}) {
    const Array<float, 3> x(shape, keys);
    const Array<float, 3> expected = x.clone();
    sort(x, Axis{axis}, order);
    const auto lines = axis == 0 ? expected.permuted(1, 2, 0) : axis == 1 ? expected.permuted(0, 2, 1) : expected;
    for (std::int64_t i = 0; i < lines.extent(0); ++i) {
      for (std::int64_t j = 0; j < lines.extent(1); ++j) sort(lines.section(i, j, Range{lines.extent(2)}), order);
    }
    CHECK_SAME(x.to_vector(), expected.to_vector());
  }
}

TEST_CASE("each segment is sorted, and nothing outside them moves", "[kernels]") {
  ON_SCHEDULES(0, 2);
  const std::vector<std::int64_t> offsets = ragged_offsets();
  std::vector<std::int16_t> keys = test::random_values<std::int16_t>(offsets.back() + 4);
  const Array<std::int16_t> x(keys);
  sort(x, Segments(offsets));
  for (std::size_t k = 1; k < offsets.size(); ++k) std::sort(keys.begin() + offsets[k - 1], keys.begin() + offsets[k]);
  CHECK_SAME(x.to_vector(), keys);
}

TEST_CASE("a sort passes over more empty segments than a driver may allow a work-item iterations") {
  std::vector<std::int64_t> offsets(70'000, 2);
  offsets.front() = 0;
  offsets.back() = 4;
  const Array<std::int16_t> x(std::vector<std::int16_t>{4, 3, 2, 1});
  sort(x, Segments(offsets));
  CHECK_SAME(x.to_vector(), std::vector<std::int16_t>{3, 4, 1, 2});
}

TEST_CASE("merge puts the first array's elements before equal ones of the second", "[kernels]") {
  ON_SCHEDULES(0, 2);
  for (const auto& [firsts, seconds] :
       {std::pair(0, 0), {0, 5}, {5, 0}, {1, 900}, {test::simulated() ? 400 : 20'011, 333}}) {
    const std::vector<Hit> a = sorted(hits_of(firsts, 1), by_time);
    const std::vector<Hit> b = sorted(hits_of(seconds, 2), by_time);
    std::vector<Hit> expected;
    std::merge(a.begin(), a.end(), b.begin(), b.end(), std::back_inserter(expected), by_time);
    CHECK_SAME(merge(Array(a), Array(b), by_time).to_vector(), expected);
  }
}

TEST_CASE("lower_bound and upper_bound agree with the standard's", "[kernels]") {
  const std::vector<int> wanted = test::iota<int>(60);
  for (const std::int64_t count : {0, 1, 2, 37, 64}) {
    std::vector<int> values;
    for (const std::uint8_t draw : test::random_values<std::uint8_t>(count)) values.push_back(5 + draw % 50);
    values = sorted(values, std::greater<>());
    std::vector<std::int64_t> lower;
    std::vector<std::int64_t> upper;
    for (const int value : wanted) {
      lower.push_back(std::lower_bound(values.begin(), values.end(), value, std::greater<>()) - values.begin());
      upper.push_back(std::upper_bound(values.begin(), values.end(), value, std::greater<>()) - values.begin());
    }
    CHECK_SAME(lower_bound(Array(values), Array(wanted), std::greater<>()).to_vector(), lower);
    CHECK_SAME(upper_bound(Array(values), Array(wanted).reshape<2>({6, 10}), Order::descending).to_vector(), upper);
  }
  const Array<float> floats(std::vector<float>{-1, -0.0f, 0, 2, NAN});
  CHECK_SAME(lower_bound(floats, floats).to_vector(), std::vector<std::int64_t>{0, 1, 1, 3, 4});
}

TEST_CASE("the k largest and smallest are those of a stable sort") {
  const std::vector<Hit> hits = hits_of(20'011);
  std::vector<float> times;
  std::transform(hits.begin(), hits.end(), std::back_inserter(times), std::mem_fn(&Hit::time));
  const std::vector<Hit> rising = sorted(hits, by_time);
  const std::vector<Hit> falling = sorted(hits, [](const Hit& a, const Hit& b) { return b.time < a.time; });
  for (const std::int64_t k : {0, 1, 100, 5000, 20'011}) {
    INFO(k);
    CHECK_SAME(largest(Array(hits), k, by_time).values.to_vector(), std::vector(falling.begin(), falling.begin() + k));
    const std::vector<std::int64_t> places = smallest(Array(times), k).indices.to_vector();
    CHECK(std::equal(places.begin(), places.end(), rising.begin(), rising.begin() + k,
                     [](std::int64_t place, const Hit& hit) { return place == hit.place; }));
  }
  times.back() = NAN;
  CHECK_SAME(largest(Array(times), 2).indices.to_vector(), std::vector<std::int64_t>{20'010, falling[0].place});
}

TEST_CASE("a sort or a search that cannot be done is refused, and changes nothing") {
  const Array<int> x(std::vector{3, 1, 2});
  CHECK_REFUSED(sort(x, Axis{1}), ArgumentError, "sort: there is no axis 1");
  CHECK_REFUSED(sort(x, Segments{0, 4}), ArgumentError, "sort: the segments end at 4");
  CHECK_REFUSED(sort(x, [&](auto a, auto b) { return x[a] < x[b]; }), ArgumentError,
                "must not read what is being sorted");
  const Array<int> calls(1);
  CHECK_REFUSED(sort(x, [&](auto a, auto b) { return a < (calls[0] = b); }), ArgumentError, "must not store");
  CHECK_REFUSED(sort_by_key(Array<int, 2>(Shape{2, 3}), Array<int, 2>(Shape{3, 2}), Axis{0}), ArgumentError,
                "one shape");
  CHECK_REFUSED(sort(Array<std::array<int, 65>>(2), [](auto a, auto b) { return a[0] < b[0]; }), ArgumentError,
                "260 bytes");
  CHECK_REFUSED(largest(x, 4), ArgumentError, "k is 4", "3 elements");
  CHECK_REFUSED(merge(x, x.clone(test::counterpart())), ArgumentError, "two devices");
  CHECK_SAME(x.to_vector(), std::vector{3, 1, 2});
}

TEST_CASE("one value is searched for in a lambda, and on the host") {
  const Array<int> falling{9, 7, 7, 7, 2};
  const Array<int> counts(11);
  parallel_for(11, [&](auto i) {
    if (i == 9) return;
    const auto key = cast<int>(i);
    counts[i] = upper_bound(falling, key, Order::descending) - lower_bound(falling, key, std::greater());
  });
  CHECK(counts.to_vector() == std::vector{0, 0, 1, 0, 0, 0, 0, 3, 0, 0, 0});
  CHECK(lower_bound(Array<int>{1, 3, 3, 8}, 3) == 1);
  CHECK(upper_bound(Array<int>{1, 3, 3, 8}, 8) == 4);
  CHECK(lower_bound(Array<int>(), 3) == 0);
}
