#include "support/fixed_order.hpp"
#include "support/test.hpp"

namespace {

constexpr auto plus = [](const auto& a, const auto& b) { return a + b; };

struct Mat2 {
  std::uint64_t a, b, c, d;
  friend bool operator==(const Mat2&, const Mat2&) = default;
};
GRIDLOOM_STRUCT(Mat2, a, b, c, d);

struct Hash {
  std::uint32_t value, power;
  friend bool operator==(const Hash&, const Hash&) = default;
};
GRIDLOOM_STRUCT(Hash, value, power);

struct Summary {
  float total;
  bool negative;
  std::int64_t places;
};
GRIDLOOM_STRUCT(Summary, total, negative, places);

}  // namespace

TEST_CASE("a lambda's reduction has the bits of the documented order", "[kernels]") {
  ON_BOTH_KINDS();
  for (const std::int64_t n : test::sizes({128, 1024, 16384})) {
    const std::int64_t offset = n % 3;
    auto values = test::random_values<float>(n + offset);
    const Array<float> x(values);
    values.erase(values.begin(), values.begin() + offset);
    for (float& value : values) value = value * value + 0.5f;
    CAPTURE(n);
    CHECK(test::bits(reduce(
              Range{offset, offset + n}, 0.0f, [&](auto i) { return x[i] * x[i] + 0.5f; }, plus)) ==
          test::bits(test::sum_in_fixed_order(values)));
  }
}

TEST_CASE("a struct brings several results from one pass over three loops, and the map may store", "[kernels]") {
  ON_BOTH_KINDS();
  const auto values = test::random_values<float>(7 * 11 * 131);
  const Array<float, 3> x(Shape{7, 11, 131}, values);
  const Array<int, 3> visits(x.shape());
  const Summary result = reduce(
      Space{Range{6, -1, -2}, Range{1, 11}, Range{130, 0, -1}}, Summary{0, false, 0},
      [&](auto z, auto y, auto c) {
        ++visits(z, y, c);
        return make<Summary>(x(z, y, c), x(z, y, c) < 0, z * y + c);
      },
      [](auto a, auto b) { return make<Summary>(a.total + b.total, a.negative || b.negative, a.places + b.places); });
  std::vector<float> visited;
  std::vector<int> expected(values.size());
  std::size_t places = 0;
  for (const std::size_t z : {6U, 4U, 2U, 0U}) {
    for (std::size_t y = 1; y < 11; ++y) {
      for (std::size_t c = 130; c > 0; --c) {
        visited.push_back(values[(z * 11 + y) * 131 + c]);
        expected[(z * 11 + y) * 131 + c] = 1;
        places += z * y + c;
      }
    }
  }
  CHECK(test::bits(result.total) == test::bits(test::sum_in_fixed_order(visited)));
  CHECK(result.negative);
  CHECK(result.places == static_cast<std::int64_t>(places));
  CHECK_SAME(visits.to_vector(), expected);
}

TEST_CASE("fold equals the left fold of matrices modulo a prime", "[kernels]") {
  ON_BOTH_KINDS();
  const auto element = [](const auto& i) { return make<Mat2>(i % 7 + 1, i % 1000, 1, i % 11); };
  const auto multiply = [](const auto& x, const auto& y) {
    const std::uint64_t p = 1'000'000'007;
    return make<Mat2>((x.a * y.a + x.b * y.c) % p, (x.a * y.b + x.b * y.d) % p, (x.c * y.a + x.d * y.c) % p,
                      (x.c * y.b + x.d * y.d) % p);
  };
  Mat2 expected{1, 0, 0, 1};
  std::int64_t done = 0;
  for (const std::int64_t n : {0, 1, 7, 9, 33, 1023, 1025, 4099, 70'001}) {
    if (test::simulated() && n > 5000) break;
    for (; done < n; ++done) expected = multiply(expected, element(done));
    CHECK(fold(n, Mat2{1, 0, 0, 1}, element, multiply) == expected);
  }
}

TEST_CASE("fold gives a polynomial hash, with its join in a .cl file", "[kernels]") {
  ON_BOTH_KINDS();
  const auto append =
      Program::from_source(
          "Hash append(Hash a, Hash b) { a.value = a.value * b.power + b.value; a.power *= b.power; return a; }",
          {.declarations = {declaration<Hash>()}})
          .function<Hash(Hash, Hash)>("append");
  for (const std::int64_t n : test::sizes({8, 1024, 16384})) {
    const auto bytes = test::random_values<std::uint8_t>(n);
    const Array<std::uint8_t> x(bytes);
    std::uint32_t expected = 0;
    for (const std::uint8_t byte : bytes) expected = expected * 31 + byte;
    CAPTURE(n);
    CHECK(fold(
              n, Hash{0, 1}, [&](auto i) { return make<Hash>(x[i], 31); }, append)
              .value == expected);
  }
}

TEST_CASE("a result stays on the device for the next lambda") {
  ON_BOTH_KINDS();
  const Array<float> x{3, -1, 6};
  const Array<float> total = sum(x, on_device);
  const auto lowest = argmin(x, on_device);
  const Array<float> both(2);
  dot(x, x, into(both.slice(1, 2)));
  parallel_for(3, [&](auto i) { x[i] = select(i == lowest[0].index, both[1], x[i] / total[0]); });
  CHECK(x.to_vector() == std::vector{0.375f, 46.0f, 0.75f});
  CHECK_REFUSED(sum(x, into(both)), ArgumentError, "1 results", "holds 2");
  CHECK_REFUSED(
      sum(x, into(Array<float>(current_device() == default_device() ? test::counterpart() : default_device(), 1))),
      ArgumentError, "two devices");
}

TEST_CASE("count_if, any and all look at every element", "[kernels]") {
  std::vector<int> values(5003);
  values[1] = values[5002] = 7;
  const Array<int> x(values);
  const auto above = [](int limit) { return [=](auto value) { return value > limit; }; };
  CHECK(count_if(x, above(0)) == 2);
  CHECK(count_if(x, above(-1)) == 5003);
  CHECK((any(x.slice(2, 5003), above(0)) && !any(x, above(7)) && !any(x.slice(0, 0), above(-1))));
  CHECK((all(x, above(-1)) && !all(x, above(0)) && all(x.slice(0, 0), above(9))));
  CHECK((any(x) && !all(x)));
}

TEST_CASE("a count and an identity of one type do not select std::reduce") {
  CHECK(reduce(
            std::int64_t{5}, std::int64_t{0}, [](auto i) { return i; }, std::plus()) == 10);
}

TEST_CASE("a reduction's mistakes are caught") {
  const Array<int> x(4);
  const auto element = [&](auto i) { return x[i]; };
  CHECK_REFUSED(reduce(4, 0, element, [&](auto a, auto b) { return x[0] = a + b; }), ArgumentError,
                "join must not store");
  using Large = std::array<int, 65>;
  CHECK_REFUSED(reduce(
                    4, Large{}, [](auto) { return Large{}; }, [](auto a, auto) { return a; }),
                ArgumentError, "260 bytes");
  CHECK_REFUSED(reduce(Space{5}, 0, element, plus), ArgumentError, "index 4", "reduce_test.cpp:");
  const test::Variable checked("GRIDLOOM_CHECK", "1");
  const auto even = [&](auto i) { return x[2 * i]; };
  CHECK_REFUSED(reduce(Space{3}, 0, even, plus), ArgumentError, "index 4", "reduce_test.cpp:");
}

TEST_CASE("a running reduction has the bits of one call, in chunks of any size", "[kernels]") {
  ON_BOTH_KINDS();
  const std::int64_t n = test::simulated() ? 7001 : 300'007;
  const auto values = test::random_values<float>(n);
  const Array<float> x(values);
  const auto lowest = std::min_element(values.begin(), values.end()) - values.begin();
  for (const auto& chunks : {std::vector<std::int64_t>{n}, {4096}, {1, 0, 1022, 3, 5000, 1024, 70'000}}) {
    auto total = running_reduction<float>([](const auto& part, auto form) { return sum(part, form); });
    auto least = running_reduction<float>([](const auto& part, auto form) { return argmin(part, form); });
    CHECK(total.result() == 0);
    for (std::size_t k = 0; total.count() < n; ++k) {
      const Array<float> chunk = x.slice(total.count(), std::min(n, total.count() + chunks[k % chunks.size()]));
      total.add(chunk);
      least.add(chunk);
      if (k == 4) CHECK(test::bits(total.result()) == test::bits(sum(x.slice(0, total.count()))));
    }
    CHECK(test::bits(total.result(on_device).to_vector()[0]) == test::bits(test::sum_in_fixed_order(values)));
    CHECK(least.result()->index == lowest);
  }
}
