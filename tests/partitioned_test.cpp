// The cases tagged [ranks] also run over MPI.
#include "support/fixed_order.hpp"
#include "support/groups.hpp"
#include "support/test.hpp"

struct Linear {
  std::uint32_t scale, shift;
};
GRIDLOOM_STRUCT(Linear, scale, shift);

TEST_CASE("shares follow the weights, and cover every row once") {
  const Device d = default_device();
  const auto sizes = [](const DeviceGroup& group, std::int64_t n) {
    const PartitionedArray<std::uint8_t> x(group, n);
    std::vector<std::int64_t> all;
    for (int member = 0; member < group.size(); ++member) {
      CHECK(x.rows(member).begin == std::accumulate(all.begin(), all.end(), std::int64_t{0}));
      all.push_back(x.share(member).size());
    }
    return all;
  };
  CHECK(sizes(DeviceGroup({d, d, d}), 10) == std::vector<std::int64_t>{3, 4, 3});
  CHECK(sizes(DeviceGroup({d, d, d}), 0) == std::vector<std::int64_t>{0, 0, 0});
  CHECK(sizes(DeviceGroup({d, d, d, d}, {1, 0, 3, 0}), 100) == std::vector<std::int64_t>{25, 0, 75, 0});
  const DeviceGroup measured({d, d}, Shares::by_speed);
  CHECK(measured.weights()[0] > 1e6);
  CHECK(sizes(measured, 1000)[1] > 0);

  CHECK_REFUSED(DeviceGroup(std::vector<Device>{}), ArgumentError, "at least one");
  CHECK_REFUSED(DeviceGroup({d, d}, std::vector{1.0}), ArgumentError, "1 weights for 2");
  for (const double bad : {-1.0, 0.0, std::nan(""), HUGE_VAL})
    CHECK_REFUSED(DeviceGroup({d, d}, {bad, 0}), ArgumentError, "weights");
}

TEST_CASE("a partitioned array may exceed a device's largest allocation, and holds only shares and halos") {
  const Device small = test::emulated([](Capabilities& has) { has.max_allocation_bytes = 1 << 20; });
  const Shape shape{600, 1000};
  CHECK_REFUSED((Array<float, 2>(small, shape)), OutOfMemory, "largest allocation");
  const PartitionedArray<float, 2> x(DeviceGroup({small, small, small}), shape, Halo{2});
  CHECK(memory_usage(small).used_bytes <= 612 * 4000 * 9 / 8);
  x.fill(2);
  CHECK(sum(x) == 1200000);
}

TEST_CASE("loops and kernels see a partitioned array through its global indices", "[ranks][kernels]") {
  ON_EACH_GROUP();
  const Kernel kernel = Program::from_source(R"(#include <gridloom/grid.cl>
    kernel void gather(loom_space space, global const int* x, global const int* table, global int* y) {
      LOOM_FOR(space, i) y[i] += x[i - 2] * table[i % 3];
    })")
                            .kernel("gather");
  const Array<int> table{1, 10, 100};
  for (const int n : {0, 1, 2, 5, 4099}) {
    const PartitionedArray<int> x(group, test::iota<int>(n), Halo{2});
    const PartitionedArray<int> y(group, n);
    parallel_for(Range{-3, n + 3}, [&](auto i) { if_(i >= 0 && i < n, [&] { y[i] = x[i] + table[i % 3]; }); });
    parallel_for(Range{n - 2, 0, -3}, [&](auto i) { y.ref(i) += 2 * x[i + 1] - x[i - 1]; });
    const Event done = kernel(Range{2, n}, x, table, y);
    done.wait();
    CHECK(done.done());
    std::vector<int> expected;
    for (int i = 0; i < n; ++i) {
      const int factor = std::array{1, 10, 100}.at(static_cast<std::size_t>(i % 3));
      expected.push_back(i + factor + (i > 0 && i <= n - 2 && (n - 2 - i) % 3 == 0 ? i + 3 : 0) +
                         (i >= 2 ? (i - 2) * factor : 0));
    }
    CHECK_SAME(y.to_vector(), expected);
    copy(y, x);
    if (n > 2) CHECK(x[n - 2] == expected[expected.size() - 2]);
    if (n > 2) CHECK_SAME(x.to_vector(1, n), std::vector(expected.begin() + 1, expected.end()));
    copy(test::iota<int>(n), y);
    copy(y, expected);
    CHECK_SAME(expected, test::iota<int>(n));
  }
}

TEST_CASE("a sweep in place sees its neighbours' rows as they were", "[ranks]") {
  ON_EACH_GROUP();
  const Shape shape{37, 5};
  auto expected = test::random_values<float>(shape.size());
  const PartitionedArray<float, 2> u(group, shape, expected, Halo{1});
  for (const int first : {1, 2, 1, 2}) {
    parallel_for(Space{Range{first, 36, 2}, 5}, [&](auto r, auto c) { u(r, c) = 0.5f * (u(r - 1, c) + u(r + 1, c)); });
    for (auto r = static_cast<std::size_t>(first); r < 36; r += 2) {
      for (std::size_t k = 5 * r; k < 5 * r + 5; ++k) expected[k] = 0.5f * (expected[k - 5] + expected[k + 5]);
    }
  }
  CHECK_SAME(u.to_vector(), expected);
}

TEST_CASE("a partitioned reduction has one device's bits, and sends little", "[ranks][kernels]") {
  ON_EACH_GROUP();
  for (const std::int64_t n : {0, 1, 2, 700, 2048, 2049, 7001, test::simulated() ? 3 : 1'000'003}) {
    INFO(n);
    const auto values = test::random_values<float>(n);
    const PartitionedArray<float> x(group, values);
    const Array<float> whole(values);
    const std::int64_t before = group.bytes_sent();
    CHECK(test::bits(sum(x)) == test::bits(test::sum_in_fixed_order(values)));
    CHECK(group.bytes_sent() - before <= std::ssize(group.local_members()) * (1023 + 2 * 10 + 1) * 4);
    const auto found = argmin(x);
    CHECK((found ? found->index : 0) == std::min_element(values.begin(), values.end()) - values.begin());
    if (n == 0 || test::simulated() || !test::needs(group.device().capabilities().exact_division, "exact division"))
      continue;
    CHECK(test::bits(statistics(x).variance) == test::bits(statistics(whole).variance));
    CHECK(test::bits<float>(dot(x, x, on_device)[0]) == test::bits(dot(whole, whole)));
  }
}

TEST_CASE("partitioned statistics overflow only where the result does", "[ranks]") {
  ON_EACH_GROUP();
  std::vector<float> values(2048, 1);
  values[3] = values[1000] = -std::numeric_limits<float>::max();
  const double mean = 2.0 * values[3] / 2048;
  CHECK(std::abs(statistics(PartitionedArray<float>(group, values)).mean / mean - 1) < 1e-6);
  values[3] = values[1000] = 0x1p66f;
  const double variance = 0x1p132 / 1024 * (1 - 1.0 / 1024);
  CHECK(std::abs(statistics(PartitionedArray<float>(group, values)).variance / variance - 1) < 1e-6);
}

TEST_CASE("a partitioned matrix's columns have one device's results", "[ranks]") {
  ON_EACH_GROUP();
  for (const Shape& shape : {Shape{0, 3}, Shape{3, 0}, Shape{5, 1}, Shape{9001, 7}}) {
    const auto values = test::random_values<float>(shape.size());
    const PartitionedArray<float, 2> x(group, shape, values);
    const Array<float, 2> whole(shape, values);
    CHECK_SAME(sum(x, Axis{0}).to_vector(), sum(whole, Axis{0}).to_vector());
    if (test::over_mpi()) continue;
    const auto found = argmin(x, Axis{0}).to_vector();
    const auto expected = argmin(whole, Axis{0}).to_vector();
    CHECK(std::equal(found.begin(), found.end(), expected.begin(), expected.end(),
                     [](const auto& a, const auto& b) { return a.index == b.index; }));
  }
}

TEST_CASE("a partitioned fold keeps the order of its loops, and maps each point once", "[ranks]") {
  ON_EACH_GROUP();
  const Shape shape{301, 47};
  const auto values = test::random_values<std::uint32_t>(shape.size());
  const PartitionedArray<std::uint32_t, 2> x(group, shape, values, Halo{1});
  const PartitionedArray<int, 2> visits(group, shape);
  std::vector<int> expected_visits(values.size());
  for (const Range& rows : {Range{1, 301}, Range{300, 0, -2}, Range{100, 102}}) {
    const Linear folded = fold(
        Space{rows, 47}, Linear{1, 0},
        [&](auto r, auto c) {
          visits(r, c) += 1;
          return make<Linear>(x(r, c) | 1U, x(r - 1, c));
        },
        [](auto a, auto b) { return make<Linear>(a.scale * b.scale, a.shift * b.scale + b.shift); });
    std::uint32_t expected = 0;
    for (std::int64_t k = 0; k < rows.size() * 47; ++k) {
      const auto at = static_cast<std::size_t>((rows.begin + k / 47 * rows.step) * 47 + k % 47);
      expected = expected * (values[at] | 1U) + values[at - 47];
      ++expected_visits[at];
    }
    CHECK(folded.shift == expected);
  }
  CHECK_SAME(visits.to_vector(), expected_visits);
  CHECK(count_if(visits, [](auto v) { return v == 3; }) == 47);
  CHECK_SAME(sum(x, Axis{1}).to_vector(), sum(Array<std::uint32_t, 2>(shape, values), Axis{1}).to_vector());
}

TEST_CASE("a partitioned stencil has one device's bits under each boundary", "[ranks][kernels]") {
  ON_EACH_GROUP();
  const auto body = [](auto w, auto r, auto c) { return w(-2, 1) + 0.3f * w(1, 0) - w(2, -1) * w(0, 1) + r - 2 * c; };
  const auto check = [&](const auto& boundary, const LambdaOptions& options) {
    for (const Shape& shape : {Shape{1, 9}, Shape{3, 8}, Shape{41, 36}}) {
      INFO(to_string(shape));
      const auto values = test::random_values<float>(shape.size());
      const PartitionedArray<float, 2> in(group, shape, values, Halo{3});
      const PartitionedArray<float, 2> out(group, shape);
      const Array<float, 2> expected(shape);
      stencil(in, out, 2, boundary, body, options);
      stencil(Array<float, 2>(shape, values), expected, 2, boundary, body);
      CHECK_SAME(out.to_vector(), expected.to_vector());
    }
  };
  check(Boundary::mirror, {});
  if (test::simulated()) return;
  check(Boundary::constant(7), {});
  if (test::over_mpi()) return;
  check(Boundary::wrap, {});
  check(Boundary::clamp, {});
}

TEST_CASE("a partitioned volume of structs goes through a stencil") {
  const Shape shape{9, 4, 5};
  std::vector<Linear> values;
  for (const std::uint32_t value : test::random_values<std::uint32_t>(shape.size())) values.push_back({value, ~value});
  const auto body = [](auto w, auto z, auto, auto) { return w(-1, 1, 0).scale + w(1, 0, -1).shift + z; };
  const DeviceGroup group({test::counterpart(), test::counterpart()});
  const PartitionedArray<std::uint32_t, 3> out(group, shape);
  const Array<std::uint32_t, 3> expected(shape);
  stencil(PartitionedArray<Linear, 3>(group, shape, values, Halo{1}), out, 1, Boundary::wrap, body);
  stencil(Array<Linear, 3>(shape, values), expected, 1, Boundary::wrap, body);
  CHECK_SAME(out.to_vector(), expected.to_vector());
}

TEST_CASE("what cannot work on every partition is refused, and the group goes on", "[ranks]") {
  const DeviceGroup& group = test::groups()[1];
  const PartitionedArray<int> x(group, 10);
  const PartitionedArray<int> longer(group, 11, Halo{1});
  const PartitionedArray<int> foreign(test::groups()[0], 10);
  const PartitionedArray<int, 2> image(group, Shape{10, 3});
  const Array<int> plain(10);
  CHECK_REFUSED(parallel_for(9, [&](auto i) { longer[i + 1] = 1; }), ArgumentError, "store only", "first index");
  CHECK_REFUSED(parallel_for(5, [&](auto i) { x[2 * i] = 1; }), ArgumentError, "store only");
  CHECK_REFUSED(parallel_for(9, [&](auto i) { longer[i] = longer[3 + i - 1]; }), ArgumentError, "2 rows", "halo is 1");
  CHECK_REFUSED(parallel_for(9, [&](auto i) { x[i] = x[i + 1]; }), ArgumentError, "Halo");
  CHECK_REFUSED(parallel_for(9, [&](auto i) { plain[i] = x[i]; }), ArgumentError, "only be read");
  CHECK_REFUSED(parallel_for(9, [&](auto i) { x[i] = longer[i]; }), ArgumentError, "11 and 10 rows");
  CHECK_REFUSED(parallel_for(9, [&](auto i) { x[i] = x[plain[i]]; }), ArgumentError, "may not be", "Halo");
  CHECK_REFUSED(parallel_for(11, [&](auto i) { x[i] = 1; }), ArgumentError, "index 10");
  CHECK_REFUSED(copy(std::vector<int>(3), x), ArgumentError, "copy: ", "3 elements");
  CHECK_REFUSED(dot(x, foreign), ArgumentError, "two groups");
  CHECK_REFUSED(sum(image, Segments{0, 3}), ArgumentError, "as a whole or along an Axis");
  CHECK_REFUSED(copy_if(plain, [&](auto v) { return v > x[0]; }), ArgumentError, "PartitionedArray");
  const auto shift = [](auto w) { return w(1, 0); };
  CHECK_REFUSED(stencil(image, PartitionedArray<int, 2>(group, image.shape()), 1, Boundary::wrap, shift), ArgumentError,
                "Halo{1}");
  CHECK_REFUSED(stencil(image, image, 1, Boundary::wrap, shift), ArgumentError, "overlaps");
  const PartitionedArray<int, 2> out(group, image.shape(), Halo{1});
  const auto next_row = [&](auto, auto r, auto c) { return out(r + 1, c); };
  CHECK_REFUSED(stencil(image, out, 0, Boundary::wrap, next_row), ArgumentError, "own point");
  CHECK_REFUSED(PartitionedArray<int>(group, 10, Halo{-1}), ArgumentError, "halo");
  CHECK_REFUSED(x.share(group.size()), ArgumentError, "out of range");
  CHECK_REFUSED(x[10], ArgumentError, "out of range");
  x.fill(3);
  CHECK(x[9] == 3);
}

TEST_CASE("a read beyond a share and its halo is caught, where only the device knows the row") {
  const test::Variable checked("GRIDLOOM_CHECK", GENERATE("0", "1"));
  const PartitionedArray<int> x(test::groups()[1], test::iota<int>(20), Halo{1});
  const PartitionedArray<int> y(x.group(), 20);
  CHECK_REFUSED(parallel_for(20, [&](auto i) { y[i] = x[(i + 1) % 20]; }), ArgumentError, "row 0",
                "beyond the share and the halo");
  parallel_for(20, [&](auto i) { y[i] = x[min(i + 1, 19)]; });
  CHECK(y.to_vector(9, 11) == std::vector{10, 11});
  CHECK(y[19] == 19);
}

TEST_CASE("a tally has the same bits for any members and ranks", "[ranks]") {
  ON_EACH_GROUP();
  constexpr int count = 1001;
  const std::vector<float> values = test::random_values<float>(count);
  const PartitionedArray<float> spread(group, count, values);
  const StreamScope scope(current_stream(group.device()));
  const Array<float> whole(values);
  // Each member's part of cell 0 overflows, and only all together cancel.
  const auto add_to = [](const Tally<float>& tally, const auto& terms) {
    return [&](auto k) {
      atomic_add(tally[1 + k % 4], terms[k]);
      atomic_add(tally[0], 8 * (k - count / 2));
    };
  };
  const Tally<float> alone(5, 4000);
  const Tally<float> together(5, 4000);
  const Tally<float> by_rank(5, 4000);
  parallel_for(count, add_to(alone, whole));
  parallel_for(count, add_to(together, spread));
  for (const int member : group.local_members())
    parallel_for(Range{member, count, group.size()}, add_to(by_rank, whole));
  CHECK_SAME(together.totals().to_vector(), alone.totals().to_vector());
  CHECK_SAME(by_rank.totals(group).to_vector(), alone.totals().to_vector());
  parallel_for(Range{count - 1, count}, [&](auto k) { atomic_add(together[3], spread[k] * NAN); });
  CHECK_REFUSED(together.totals(), ArgumentError, "(3) was given a NaN");
}
