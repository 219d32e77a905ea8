#include "support/fixed_order.hpp"
#include "support/test.hpp"

TEMPLATE_TEST_CASE("float sums and dots have the bits of the documented order", "[kernels]", float, double) {
  if (sizeof(TestType) == 8 && !test::needs(default_device().capabilities().fp64, "double")) return;
  for (const std::int64_t n : test::sizes({128, 1024, 16384, 32768})) {
    const auto a = test::random_values<TestType>(n, 1);
    const auto b = test::random_values<TestType>(n, 2);
    std::vector<TestType> products(a.size());
    std::transform(a.begin(), a.end(), b.begin(), products.begin(), std::multiplies());
    const TestType total = test::sum_in_fixed_order(a);
    const TestType product = test::sum_in_fixed_order(products);
    for (const Device& device : {default_device(), test::counterpart()}) {
      CAPTURE(n, device.name());
      const Array<TestType> x(device, a);
      CHECK(test::bits(sum(x)) == test::bits(total));
      CHECK(test::bits(dot(x, Array<TestType>(device, b))) == test::bits(product));
    }
  }
}

// scripts/drivers.sh reads what this prints.
TEST_CASE("a fixed data set sums to the same bits on every driver", "[kernels]") {
  const auto values = test::random_values<float>(19997);
  WARN("driver " << default_device().driver_version());
  const std::uint64_t bits = test::bits(sum(Array(values)));
  WARN("bits " << std::hex << bits);
  CHECK(bits == test::bits(test::sum_in_fixed_order(values)));
}

TEST_CASE("the bits do not change with the tuning or a slice's offset", "[kernels]") {
  const std::int64_t n = test::simulated() ? 5003 : 3'000'017;
  const auto values = test::random_values<float>(n);
  const float expected = test::sum_in_fixed_order(values);
  const Array<float> room(n + 5);
  for (const int group : {1, 32, 100, 1024}) {
    for (const int offset : {0, 1, 4}) {
      const test::Tuned tuned(
          [&](Tuning& tuning) { tuning.reduce = {.group_size = group, .runs_per_unit = 1 + 7 * offset}; });
      copy(values, room.slice(offset, offset + n));
      CAPTURE(group, offset);
      CHECK(test::bits(sum(room.slice(offset, offset + n))) == test::bits(expected));
    }
  }
}

TEMPLATE_TEST_CASE("integer sums and dots accumulate in 64 bits", "[kernels]", std::int8_t, std::uint8_t, std::int16_t,
                   std::uint16_t, std::int32_t, std::uint32_t, std::int64_t, std::uint64_t) {
  ON_BOTH_KINDS();
  auto values = test::random_values<TestType>(5003);
  std::fill_n(values.begin(), 1024, std::numeric_limits<TestType>::max());
  std::fill_n(values.begin() + 1024, 1024, std::numeric_limits<TestType>::min());
  std::uint64_t total = 0;
  std::uint64_t squares = 0;
  for (const TestType value : values) {
    total += static_cast<std::uint64_t>(+value);
    squares += static_cast<std::uint64_t>(+value) * static_cast<std::uint64_t>(+value);
  }
  const Array<TestType> x(values);
  CHECK(sum(x) == static_cast<SumType<TestType>>(total));
  CHECK(dot(x, x) == static_cast<SumType<TestType>>(squares));
}

TEST_CASE("an empty sum is 0, whatever came before") {
  ON_BOTH_KINDS();
  CHECK(sum(Array<float>{1, 2, 3}) == 6);
  CHECK(sum(Array<float>()) == 0);
  CHECK(sum(Array<bool>{true, false, true}) == 2);
}

TEST_CASE("NaN and infinity pass through a sum, with one NaN for all devices") {
  ON_BOTH_KINDS();
  CHECK(sum(Array<float>{1, INFINITY}) == INFINITY);
  CHECK(test::bits(sum(Array<float>{-INFINITY, INFINITY})) == 0x7fc00000);
}

TEST_CASE("dot flattens its inputs, and refuses two sizes or devices") {
  const Array<float, 2> matrix(Shape{2, 2}, std::vector<float>{1, 2, 3, 4});
  CHECK(dot(matrix, Array<const float>{1, 10, 100, 1000}) == 4321);
  CHECK_REFUSED(dot(matrix, Array<float>(3)), ArgumentError, "4 and 3");
  CHECK_REFUSED(dot(matrix, matrix.clone(test::counterpart())), ArgumentError, "two devices");
}

TEST_CASE("double is refused on a device without it") {
  const Device device = test::emulated([](Capabilities& c) { c.fp64 = false; });
  CHECK_REFUSED(sum(Array<double>(device, 3)), DeviceError, "double", device.name());
}

TEST_CASE("a large sum takes little scratch, and reuses it") {
  ON_BOTH_KINDS();
  const Array<float> x(1 << 24);
  release_pooled_memory();
  const std::int64_t before = memory_usage().used_bytes;
  CHECK(sum(x) == 0);
  const MemoryUsage first = memory_usage();
  CHECK(first.peak_used_bytes - before < x.size_bytes() / 100);
  CHECK(sum(x) == 0);
  CHECK(memory_usage().driver_allocations == first.driver_allocations);
}

TEST_CASE("sums neither stall at 2^24 nor count in 32 bits") {
  const std::int64_t n = (std::int64_t{1} << 32) + 3;
  const Capabilities device = default_device().capabilities();
  if (!test::needs(device.max_allocation_bytes >= n && device.memory_bytes >= 2 * n, "room for 4 GiB")) return;
  {
    const auto ones = Array<float>::uninitialized(1'000'000'000);
    ones.fill(1);
    CHECK(sum(ones) == 1e9f);
  }
  const auto bytes = Array<std::uint8_t>::uninitialized(n);
  REQUIRE_NOTHROW(bytes.fill(1).wait());
  CHECK(sum(bytes) == 4294967299);
  bytes[n - 1] = 9;
  copy(bytes.slice(n - 1, n), bytes.slice(n - 2, n - 1));
  CHECK(sum(bytes.slice(n - 3, n)) == 19);
}
