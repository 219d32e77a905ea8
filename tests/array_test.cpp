#include "support/test.hpp"

TEST_CASE("a new array is zeroed, even in memory that was used before") {
  ON_BOTH_KINDS();
  for (const std::int64_t n : test::sizes({256})) {
    Array<int>(n).fill(7);
    CHECK_SAME(Array<int>(n).to_vector(), std::vector<int>(static_cast<std::size_t>(n)));
  }
}

TEST_CASE("slices, rows and reshapes are views in row-major order") {
  ON_BOTH_KINDS();
  const Array<int, 3> volume(Shape{2, 3U, std::size_t{4}}, test::iota<int>(24));
  CHECK(volume(1, 2, 3) == 23);
  CHECK(volume.row(1).row(1).to_vector() == std::vector{16, 17, 18, 19});
  CHECK(volume.slice(1, 2).shape() == Shape{1, 3, 4});
  CHECK(volume.reshape(6, 4)(5, 0) == 20);
  volume.flatten().slice(3, 9).slice(1, 3).fill(-1);
  CHECK(volume.flatten().slice(3, 7).to_vector() == std::vector{3, -1, -1, 6});
  CHECK(volume.slice(2, 2).empty());
}

TEST_CASE("bad shapes, slices and indices are refused") {
  const Array<int> x(5);
  CHECK_REFUSED(Array<int>(-1), ArgumentError, "negative");
  CHECK_REFUSED(Array<int>(std::size_t{0} - 1), ArgumentError, "-1");
  CHECK_REFUSED((Array<int, 2>(Shape{1LL << 40, 1LL << 40})), ArgumentError, "too large");
  CHECK_REFUSED((Array<int, 2>(5)), ArgumentError, "rank 2");
  CHECK_REFUSED(x.slice(3, 6), ArgumentError, "[3, 6)", "5");
  CHECK_REFUSED(x.slice(3, 2), ArgumentError, "[3, 2)");
  CHECK_REFUSED(x[5], ArgumentError, "index 5");
  CHECK_REFUSED(x[-1], ArgumentError, "index -1");
  CHECK_REFUSED(x.reshape(2, 3), ArgumentError, "2 x 3");
  CHECK_REFUSED(copy(x, Array<int>(4)), ArgumentError, "5 elements");
}

TEST_CASE("an empty array takes every operation") {
  ON_BOTH_KINDS();
  for (const Array<float>& x : {Array<float>(), Array<float>(0), Array<float>(9).slice(9, 9)}) {
    x.fill(1).wait();
    copy(x, x.clone()).wait();
    CHECK(x.to_vector().empty());
    CHECK(x.host().empty());
  }
}

TEST_CASE("bools come back as they went") {
  CHECK(Array<bool>{false, true, false}.to_vector() == std::vector{false, true, false});
}

TEST_CASE("fill takes elements of any size") {
  ON_BOTH_KINDS();
  using Triple = std::array<int, 3>;
  const Array<Triple> x(1001);
  x.slice(1, 1000).fill({1, 2, 3});
  std::vector<Triple> expected(1001, {1, 2, 3});
  expected.front() = expected.back() = {};
  CHECK_SAME(x.to_vector(), expected);
}

TEST_CASE("a long fill keeps to its slice") {
  ON_BOTH_KINDS();
  const Array<short> x(100'000);
  x.slice(3, 99'991).fill(0x0102);
  std::vector<short> expected(100'000);
  std::fill(expected.begin() + 3, expected.begin() + 99'991, 0x0102);
  CHECK_SAME(x.to_vector(), expected);
}

TEST_CASE("an overlapping copy behaves as memmove") {
  ON_BOTH_KINDS();
  const auto [n, shift] = GENERATE(table<int, int>({{100, 1}, {100, 0}, {100, 49}, {9'000'001, 3}}));
  for (const bool forward : {true, false}) {
    std::vector<int> expected = test::iota<int>(n + shift);
    const Array<int> x(expected);
    const int from = forward ? 0 : shift;
    const int to = shift - from;
    copy(x.slice(from, from + n), x.slice(to, to + n));
    std::memmove(expected.data() + to, expected.data() + from, sizeof(int) * static_cast<std::size_t>(n));
    CHECK_SAME(x.to_vector(), expected);
  }
}

TEST_CASE("a clone is independent, on its own device or another") {
  const Array<int> x{1, 2, 3};
  const Array<int> near = x.clone();
  const Array<int> far = x.clone(test::counterpart());
  x.fill(0);
  CHECK(near.to_vector() == std::vector{1, 2, 3});
  CHECK(far.device() == test::counterpart());
  CHECK(far.clone(default_device()).to_vector() == std::vector{1, 2, 3});
}

TEST_CASE("host reads and writes interleave with device work") {
  ON_BOTH_KINDS();
  const int n = 100'003;
  const Array<int> x(n);
  for (int i = 0; i < n; ++i) x[i] = i;
  x.slice(10, 20).fill(-1);
  x[15] = x[9];
  const Array<int> y = x.clone();
  std::vector<int> expected = test::iota<int>(n);
  std::fill_n(expected.begin() + 10, 10, -1);
  expected[15] = 9;
  std::vector<int> seen(n);
  for (int i = 0; i < n; ++i) seen[static_cast<std::size_t>(i)] = y[i];
  CHECK_SAME(seen, expected);
}

TEST_CASE("a host span stays right while the device works on its elements") {
  ON_BOTH_KINDS();
  const Array<int> x(4);
  const HostSpan<int> span = x.host();
  span[0] = 5;
  copy(x.slice(0, 1), x.slice(3, 4));
  CHECK(span[3] == 5);
  span[0] = 6;
  CHECK(x.clone().to_vector() == std::vector{6, 0, 0, 5});
}

TEST_CASE("borrowed memory is up to date when its view ends") {
  ON_BOTH_KINDS();
  std::vector<int> values = test::iota<int>(6);
  {
    const Array<int> view = borrow(std::span(values).subspan(1));
    copy(view.slice(0, 2), view.slice(3, 5));
    borrow(std::span(values).subspan(3, 1)).fill(9);
    CHECK_REFUSED(borrow(values), ArgumentError, "overlaps");
  }
  CHECK(values == std::vector{0, 1, 2, 9, 1, 2});
  static_assert(std::same_as<decltype(borrow(std::as_const(values))), Array<const int>>);
  static_assert(!Borrowable<std::vector<int>>);
}

TEST_CASE("a device that shares host memory borrows without a copy") {
  if (!test::needs(default_device().capabilities().shares_host_memory, "shared host memory")) return;
  alignas(4096) std::array<int, 1024> values{};
  const std::int64_t before = memory_usage().used_bytes;
  const Array<int> view = borrow(values);
  view.fill(3).wait();
  CHECK(values[1023] == 3);
  CHECK(memory_usage().used_bytes == before);
}

TEST_CASE("pinned memory waits for its copies") {
  ON_BOTH_KINDS();
  const PinnedArray<int> in(100'000);
  const PinnedArray<int> out(100'000);
  const Array<int> x(100'000);
  for (int round = 1; round <= 3; ++round) {
    in.host()[99'999] = round;
    copy(in, x);
    copy(x.slice(99'990, 100'000), out.slice(5, 15));
    CHECK(out.host_read()[14] == round);
  }
}

TEST_CASE("the pool reuses memory, and gives it back before an allocation fails") {
  constexpr std::int64_t mebibyte = 1 << 20;
  const Device device =
      test::emulated([](Capabilities& c) { c.memory_bytes = c.max_allocation_bytes = 64 * mebibyte; });
  for (int k = 0; k < 5; ++k) Array<char>(device, 4 * mebibyte).fill(1).wait();
  CHECK(memory_usage(device).driver_allocations == 1);
  CHECK(memory_usage(device).pooled_bytes == 4 * mebibyte);

  const Array<char> most(device, 63 * mebibyte);
  CHECK(memory_usage(device).pooled_bytes == 0);
  CHECK_REFUSED(Array<char>(device, 2 * mebibyte), OutOfMemory, "2 MiB", "64 MiB");
  CHECK_REFUSED(Array<char>(device, 65 * mebibyte), OutOfMemory, "largest allocation");
  CHECK(most[0] == 0);
}
