#include "support/schedules.hpp"

namespace {

template <class K>
std::vector<std::int64_t> host_argsort(const std::vector<K>& keys, Order order) {
  std::vector<std::int64_t> indices = test::iota<std::int64_t>(std::ssize(keys));
  const K* key = keys.data();
  std::stable_sort(indices.begin(), indices.end(), [&](std::int64_t a, std::int64_t b) {
    if (order == Order::descending) std::swap(a, b);
    return key[a] < key[b] || (std::isnan(key[b]) && !std::isnan(key[a]));
  });
  return indices;
}

template <class T>
std::vector<T> permuted(const std::vector<T>& values, const std::vector<std::int64_t>& indices) {
  std::vector<T> result(values.size());
  std::transform(indices.begin(), indices.end(), result.begin(),
                 [&](std::int64_t k) { return values[static_cast<std::size_t>(k)]; });
  return result;
}

/// With many ties, and the values that a type has at its ends.
template <class K>
std::vector<K> awkward_keys(std::int64_t count) {
  using Limits = std::numeric_limits<K>;
  std::vector<K> special{0, 1, Limits::lowest(), Limits::max()};
  if constexpr (std::is_floating_point_v<K>)
    special.insert(special.end(), {-K{0}, Limits::quiet_NaN(), -Limits::quiet_NaN(), Limits::infinity(),
                                   -Limits::infinity(), -Limits::denorm_min()});
  std::vector<K> keys = test::random_values<K>(count);
  for (std::size_t k = 0; k < keys.size(); k += 3) keys[k] = special[k * k / 7 % special.size()];
  return keys;
}

template <class K>
void check_sort(std::int64_t count, Order order) {
  INFO(count << " keys of " << sizeof(K) << " bytes");
  const std::vector<K> keys = awkward_keys<K>(count);
  const Array<K> room(count + 2);
  const Array<K> x = room.slice(1, count + 1);
  copy(keys, x);
  sort(x, order);
  CHECK_SAME(x.to_vector(), permuted(keys, host_argsort(keys, order)));
  CHECK((room[0] == 0 && room[count + 1] == 0));
}

template <class K, class V>
void check_sort_by_key(std::int64_t count, Order order) {
  INFO("values of " << sizeof(V) << " bytes");
  const std::vector<K> keys = awkward_keys<K>(count);
  std::vector<V> values(keys.size());
  const auto bytes = test::random_values<std::uint8_t>(count * std::int64_t{sizeof(V)}, 2);
  std::copy(bytes.begin(), bytes.end(), reinterpret_cast<std::uint8_t*>(values.data()));
  const Array<K> x(keys);
  const Array<V> y(values);
  sort_by_key(x, y, order);
  const std::vector<std::int64_t> indices = host_argsort(keys, order);
  CHECK_SAME(x.to_vector(), permuted(keys, indices));
  CHECK_SAME(y.to_vector(), permuted(values, indices));
}

}  // namespace

TEST_CASE("sort is stable at every size, with -0 equal to +0 and NaN last", "[kernels]") {
  ON_EACH_SCHEDULE();
  for (const std::int64_t count : {0, 1, 2, 767, 769, 6145}) check_sort<float>(count, Order::ascending);
  if (test::simulated()) return;
  for (const std::int64_t count : {6143, 6144, 8193, 300007}) check_sort<float>(count, Order::ascending);
}

TEST_CASE("sort takes every type of key, in both orders") {
  ON_BOTH_KINDS();
  check_sort<std::uint16_t>(20011, Order::ascending);
  check_sort<std::int64_t>(20011, Order::ascending);
  check_sort<double>(20011, Order::descending);
  const Array<bool> flags{true, false, true};
  sort(flags);
  CHECK(flags.to_vector() == std::vector{false, true, true});
}

TEST_CASE("a sort is right whichever bytes all its keys have in common") {
  ON_SCHEDULES(1);
  for (const std::uint64_t varying : {0ULL, 0xffULL, 0xff00ff00ULL, 0xff0000ffff00ULL, ~0xff00ULL}) {
    std::vector<std::int64_t> keys = test::random_values<std::int64_t>(20011);
    for (std::int64_t& key : keys)
      key = static_cast<std::int64_t>((static_cast<std::uint64_t>(key) & varying) | (0x1234567812345678 & ~varying));
    const Array<std::int64_t> x(keys);
    sort(x);
    std::sort(keys.begin(), keys.end());
    CHECK_SAME(x.to_vector(), keys);
  }
}

TEST_CASE("lone bytes are sorted at every size") {
  ON_EACH_SCHEDULE();
  for (const std::int64_t count : {300, 4097, 4608, 12297, 300007}) check_sort<std::int8_t>(count, Order::descending);
}

TEST_CASE("a sort of 2^24 + 1 keys puts each in its place") {
  ON_BOTH_KINDS();
  const std::int64_t count = (1 << 24) + 1;
  const Array<std::uint32_t> keys(count);
  parallel_for(count, [&](auto i) { keys[i] = i * 1000003 % count * 255; });
  sort(keys);
  CHECK(reduce(
            count, 0, [&](auto i) { return keys[i] != i * 255; }, [](auto a, auto b) { return a + b; }) == 0);
}

TEST_CASE("values of any size move with their keys", "[kernels]") {
  ON_BOTH_KINDS();
  const std::int64_t count = test::simulated() ? 1201 : 50021;
  if (test::needs_narrow_structs()) check_sort_by_key<std::uint8_t, std::array<char, 3>>(count, Order::descending);
  check_sort_by_key<std::int16_t, std::array<float, 5>>(count, Order::ascending);
  const std::vector<float> keys = awkward_keys<float>(count);
  const Array<const float> x(keys);
  CHECK_SAME(argsort(x, Order::descending).to_vector(), host_argsort(keys, Order::descending));
  CHECK_SAME(x.to_vector(), keys);
}

TEST_CASE("a descending sort keeps equal keys in their order, and arrays that do not pair are refused") {
  const Array<int> keys{1, 2, 1, 2};
  const Array<char> values{'a', 'b', 'c', 'd'};
  sort_by_key(keys, values, Order::descending);
  CHECK(values.to_vector() == std::vector{'b', 'd', 'a', 'c'});
  CHECK(argsort(Array<int>()).empty());
  CHECK_REFUSED(sort_by_key(keys, values.slice(0, 3)), ArgumentError, "4 keys and 3 values");
  CHECK_REFUSED(sort_by_key(keys, keys), ArgumentError, "overlap");
  CHECK_REFUSED(sort_by_key(keys, values.clone(test::counterpart())), ArgumentError, "two devices");
}
