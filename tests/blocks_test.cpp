// Arrays that are split along several axes, reads through anywhere(), and which halos travel.
// The cases tagged [ranks] also run over MPI. Those tagged [members] can too, but take longer:
//
//     GRIDLOOM_TEST_MPI=1 mpirun -n 4 gridloom_tests '[members]'
#include <gridloom/interop.hpp>

#include "cluster/group.hpp"
#include "support/boundary.hpp"
#include "support/fixed_order.hpp"
#include "support/groups.hpp"
#include "support/test.hpp"

struct Tagged {
  std::int32_t value, tag;
};
GRIDLOOM_STRUCT(Tagged, value, tag);

namespace {

using Volume = PartitionedArray<float, 3>;

/// A volume on the host, with a boundary whose constant is 7.
struct HostVolume {
  explicit HostVolume(const Shape& extents, Boundary::Rule beyond = Boundary::Rule::wrap)
      : shape(extents), rule(beyond), values(test::random_values<float>(shape.size())) {}

  float operator()(std::int64_t z, std::int64_t y, std::int64_t x) const {
    const std::array at{test::bounded(z, shape[0], rule), test::bounded(y, shape[1], rule),
                        test::bounded(x, shape[2], rule)};
    if (std::min({at[0], at[1], at[2]}) < 0) return 7;
    return values[static_cast<std::size_t>((at[0] * shape[1] + at[1]) * shape[2] + at[2])];
  }

  Shape shape;
  Boundary::Rule rule;
  std::vector<float> values;
};

template <class F>
std::vector<float> tabulate_volume(const Shape& shape, const F& value_at) {
  std::vector<float> values;
  for (std::int64_t k = 0; k < shape.size(); ++k)
    values.push_back(value_at(k / shape[2] / shape[1], k / shape[2] % shape[1], k % shape[2]));
  return values;
}

/// It reads corners, edges and faces, and no two alike.
const auto lopsided = [](const auto& w) {
  return w(-1, -1, -1) + 0.5f * w(2, 1, -2) - 0.25f * w(0, 2, 1) + 3 * w(1, 0, 0) + w(-2, 0, 2) * w(0, -1, 0);
};

/// What all members send during a call.
std::int64_t bytes_during(const DeviceGroup& group, const std::function<void()>& call) {
  const std::int64_t before = group.bytes_sent();
  call();
  std::array sent{group.bytes_sent() - before};
  group.state()->add_up("the test's count", sent);
  return sent[0];
}

}  // namespace

TEST_CASE("blocks cover an array once, and members take them in row-major order", "[ranks]") {
  ON_GROUPS_OF_ONE_DEVICE();
  for (const Blocks& blocks : test::all_blocks(group, 3)) {
    for (const Shape& shape : {Shape{0, 2, 2}, Shape{2, 0, 2}, Shape{1, 1, 1}, Shape{5, 7, 3}}) {
      INFO(to_string(shape) << " in " << to_string(blocks.counts));
      const HostVolume host(shape);
      const Volume x(group, shape, host.values, Halo{1}, blocks);
      CHECK_SAME(x.to_vector(), host.values);
      std::int64_t cells = 0;
      for (int member = 0; member < group.size(); ++member)
        cells += Space(x.rows(member), x.indices(member, 1), x.indices(member, 2)).size();
      CHECK(cells == shape.size());
      for (const int member : group.local_members())
        CHECK(x.share(member).shape() == Space(x.rows(member), x.indices(member, 1), x.indices(member, 2)).shape());
      if (shape[0] != 5) continue;
      CHECK(x(3, 6, 1) == host(3, 6, 1));
      CHECK_SAME(x.to_vector(2, 3), std::vector(&host.values[42], &host.values[63]));
      const int last = group.local_members().back();
      if (!x.share(last).empty())
        CHECK(x.share(last)(0, 0, 0) == host(x.rows(last).begin, x.indices(last, 1).begin, x.indices(last, 2).begin));
      const PartitionedArray<float> line(group, shape.size());
      const Volume turned(group, Shape{3, 5, 7}, Halo{2}, test::all_blocks(group, 3).front());
      copy(x, line);
      copy(line, turned);
      CHECK_SAME(turned.to_vector(), host.values);
    }
  }
}

TEST_CASE("balanced blocks have the least surface") {
  const auto counts = [](std::size_t members, const Shape& shape, int axes) {
    return balanced_blocks(DeviceGroup(std::vector(members, default_device())), shape, axes).counts;
  };
  CHECK(counts(4096, {1024, 1024, 1024}, 3) == Shape{16, 16, 16});
  CHECK(counts(12, {60, 60, 60}, 3) == Shape{3, 2, 2});
  CHECK(counts(8, {10, 10, 800}, 3) == Shape{1, 1, 8});
  CHECK(counts(16, {64, 64, 64}, 2) == Shape{4, 4, 1});
  CHECK(counts(6, {200, 300}, 3) == Shape{2, 3});
  CHECK(counts(7, {5}, 3) == Shape{7});
  const PartitionedArray<int, 2> x(DeviceGroup(std::vector(4, default_device()), {1, 3, 1, 3}), {10, 8}, {},
                                   Blocks{2, 2});
  CHECK((x.rows(1).end == 5 && x.indices(1, 1).begin == 2 && x.rows(2).begin == 5 && x.indices(2, 1).end == 2));
}

TEST_CASE("a stencil in blocks reads its corners under each boundary", "[ranks]") {
  ON_GROUPS_OF_ONE_DEVICE();
  for (const Blocks& blocks : test::all_blocks(group, 3)) {
    for (const Shape& shape : {Shape{9, 7, 10}, Shape{1, 1, 1}, Shape{3, 0, 2}, Shape{2, 5, 3}}) {
      HostVolume host(shape);
      const Volume in(group, shape, host.values, Halo{2}, blocks);
      const Volume out(group, shape, {}, blocks);
      const auto check = [&](const auto& boundary, Boundary::Rule rule) {
        INFO(to_string(shape) << " in " << to_string(blocks.counts) << ", rule " << static_cast<int>(rule));
        stencil(in, out, 2, boundary, [](auto w, auto z, auto y, auto x) { return lopsided(w) + (z - 2 * y + x); });
        host.rule = rule;
        CHECK_SAME(out.to_vector(), tabulate_volume(shape, [&](auto z, auto y, auto x) {
                     return lopsided([&](int dz, int dy, int dx) { return host(z + dz, y + dy, x + dx); }) +
                            static_cast<float>(z - 2 * y + x);
                   }));
      };
      for (const Boundary boundary : {Boundary::wrap, Boundary::mirror, Boundary::clamp})
        check(boundary, boundary.rule);
      check(Boundary::constant(7), Boundary::Rule::constant);
    }
  }
}

TEST_CASE("an image of structs in blocks goes through a stencil whose offsets only the device knows", "[kernels]") {
  const DeviceGroup group({default_device(), test::counterpart(), default_device(), default_device()});
  const Shape shape{7, 9};
  std::vector<Tagged> values;
  for (const int k : test::iota<int>(63)) values.push_back({k * k, k});
  const PartitionedArray<Tagged, 2> in(group, shape, values, Halo{1}, Blocks{2, 2});
  const PartitionedArray<Tagged, 2> out(group, shape, {}, Blocks{2, 2});
  const std::int64_t sent = bytes_during(group, [&] {
    stencil(in, out, 1, Boundary::wrap,
            [](auto w, auto r, auto c) { return make<Tagged>(w(w(0, 0).tag % 3 - 1, 1).value, r * 100 + c); });
  });
  std::vector<Tagged> expected;
  for (const int k : test::iota<int>(63))
    expected.push_back(
        {values[static_cast<std::size_t>((k / 9 + k % 3 + 6) % 7 * 9 + (k + 1) % 9)].value, k / 9 * 100 + k % 9});
  CHECK_SAME(out.to_vector(), expected);
  // Two rows and one column of each block, and two corners.
  CHECK(sent == (2 * 2 * 9 + 2 * 7 + 4 * 2) * 8);
}

TEST_CASE("loops and reductions in blocks have one device's bits", "[members]") {
  ON_GROUPS_OF_ONE_DEVICE();
  for (const Blocks& blocks : test::all_blocks(group, 2)) {
    for (const Shape& shape : {Shape{23, 31, 3}, Shape{1, 1, 1}, Shape{0, 4, 2}}) {
      INFO(to_string(shape) << " in " << to_string(blocks.counts));
      const HostVolume host(shape);
      const Volume u(group, shape, host.values, Halo{1}, blocks);
      const Space backwards{Range{shape[0] - 1, 0, -2}, Range{shape[1] - 1}, shape[2]};
      const float total = reduce(
          backwards, 0.0f, [&](auto z, auto y, auto x) { return u(z, y, x) += u(z - 1, y + 1, 0); }, std::plus());
      std::vector<float> terms;
      std::vector<float> expected = host.values;
      for (std::int64_t z = shape[0] - 1; z > 0; z -= 2) {
        for (std::int64_t k = 0; k < (shape[1] - 1) * shape[2]; ++k)
          terms.push_back(expected[static_cast<std::size_t>(z * shape[1] * shape[2] + k)] +=
                          host(z - 1, k / shape[2] + 1, 0));
      }
      CHECK(test::bits(total) == test::bits(test::sum_in_fixed_order(terms)));
      CHECK_SAME(u.to_vector(), expected);
      CHECK(test::bits(sum(u)) == test::bits(test::sum_in_fixed_order(expected)));
    }
  }
}

TEST_CASE("anywhere() serves restriction, prolongation and a sparse product", "[members]") {
  ON_GROUPS_OF_ONE_DEVICE();
  const auto restricted = [](const auto& fine, auto z, auto y, auto x) {
    return fine(2 * z - 1, 2 * y + 2, 2 * x) + 2 * fine(2 * z + 2, 2 * y, 2 * x - 1);
  };
  const auto prolonged = [](const auto& coarse, auto z, auto y, auto x) {
    return coarse(z / 2, (y + 1) / 2, (x + 1) / 2) - coarse((z + 1) / 2, y / 2, x / 2);
  };
  for (const Blocks& blocks : {Blocks(), test::all_blocks(group, 3).front(), balanced_blocks(group, {8, 8, 8})}) {
    for (const std::int64_t n : {6, 1}) {
      INFO(n << " in " << to_string(blocks.counts));
      const HostVolume host_fine({2 * n, 2 * n, 2 * n});
      HostVolume host_coarse({n, n, n});
      const Volume fine(group, host_fine.shape, host_fine.values, Halo{1}, blocks);
      const Volume coarse(group, host_coarse.shape, Halo{1}, blocks);
      const auto around_fine = fine.anywhere(Boundary::wrap);
      const auto around_coarse = coarse.anywhere(Boundary::wrap);
      parallel_for(coarse.shape(), [&](auto z, auto y, auto x) { coarse(z, y, x) = restricted(around_fine, z, y, x); });
      parallel_for(fine.shape(), [&](auto z, auto y, auto x) { fine(z, y, x) = prolonged(around_coarse, z, y, x); });
      host_coarse.values =
          tabulate_volume(coarse.shape(), [&](auto z, auto y, auto x) { return restricted(host_fine, z, y, x); });
      CHECK_SAME(fine.to_vector(), tabulate_volume(fine.shape(), [&](auto z, auto y, auto x) {
                   return prolonged(host_coarse, z, y, x);
                 }));
    }
  }
  const std::vector<std::uint8_t> columns = test::random_values<std::uint8_t>(37);
  const PartitionedArray<std::uint8_t> column(group, columns);
  const PartitionedArray<int> product(group, 37);
  const auto vector = PartitionedArray<int>(group, test::iota<int>(256)).anywhere();
  parallel_for(37, [&](auto i) { product[i] = 3 * vector[column[i]]; });
  std::vector<int> expected(columns.begin(), columns.end());
  for (int& each : expected) each *= 3;
  CHECK_SAME(product.to_vector(), expected);
}

TEST_CASE("a halo travels only when it is stale and is read", "[ranks]") {
  const DeviceGroup group = test::over_mpi() ? test::groups()[0] : DeviceGroup(std::vector(3, default_device()));
  const std::int64_t seams = group.size() - 1;
  std::vector<int> host = test::iota<int>(30);
  const PartitionedArray<int> x(group, host, Halo{2});
  const PartitionedArray<int> y(group, 30);
  const auto bytes_to_read = [&](int offset) {
    const std::int64_t sent = bytes_during(group, [&] {
      parallel_for(Range{2, 28}, [&](auto i) { y[i] = x[i + offset]; });
    });
    CHECK_SAME(y.to_vector(2, 28), std::vector(host.begin() + 2 + offset, host.begin() + 28 + offset));
    return sent;
  };
  const auto set = [&](const Range& rows, int value) {
    parallel_for(rows, [&](auto i) { x[i] = value; });
    std::fill(host.begin() + rows.begin, host.begin() + rows.end, value);
  };
  CHECK(bytes_to_read(0) == 0);
  CHECK(bytes_to_read(2) == 8 * seams);
  CHECK(bytes_to_read(2) == 0);
  CHECK(bytes_to_read(1) == 0);
  CHECK(bytes_to_read(-1) == 4 * seams);
  set(Range{4, 6}, -1);
  CHECK(bytes_to_read(2) == 0);
  const std::int64_t seam = x.rows(group.size() - 1).begin;
  const std::int64_t one_halo = seams == 0 ? 0 : 8;
  set(Range{seam, seam + 1}, -2);
  CHECK(bytes_to_read(2) == one_halo);

  // Only one rank knows of these writes.
  std::optional<Array<int>> share;
  if (group.local_members().back() == group.size() - 1) share = x.share(group.size() - 1);
  for (const int value : {-3, -4}) {
    host[static_cast<std::size_t>(seam)] = value;
    if (share) (*share)[0] = value;
    if (value == -4) share.reset();
    CHECK(bytes_to_read(2) == one_halo);
  }
  CHECK(bytes_to_read(2) == 0);

  x.fill(5);
  host.assign(30, 5);
  CHECK(bytes_to_read(2) == 8 * seams);
  copy(host = test::iota<int>(30), x);
  CHECK(bytes_to_read(2) == 8 * seams);
  copy(PartitionedArray<int>(group, host = test::random_values<int>(30)), x);
  CHECK(bytes_to_read(2) == 8 * seams);
}

TEST_CASE("halos follow the writes of graphs, of kernels and of foreign commands") {
  const DeviceGroup group({default_device(), default_device()});
  const PartitionedArray<int> x(group, 4, Halo{1});
  const PartitionedArray<int> y(group, 4);
  const auto read = [&] { parallel_for(3, [&](auto i) { y[i] = x[i + 1]; }); };
  const auto across_seam = [&] { return read(), host_value(y[1]); };
  const Graph reading = capture(read);
  const Graph writing = capture([&] { x.fill(1); });
  CHECK(bytes_during(group, [&] { reading.run(3); }) == 4);
  writing.run();
  CHECK(across_seam() == 1);
  CHECK(bytes_during(group, [&] { reading.run(); }) == 0);
  Program::from_source(
      "#include <gridloom/grid.cl>\nkernel void set(loom_space s, global int* x) { LOOM_FOR(s, i) x[i] = 2; }")
      .kernel("set")(4, x);
  CHECK(across_seam() == 2);
  cl_mem buffer = interop::buffer(x.share(1));
  const auto offset = static_cast<std::size_t>(interop::offset(x.share(1))) * sizeof(int);
  for (const int value : {3, 4}) {
    REQUIRE(clEnqueueWriteBuffer(interop::queue(current_stream()), buffer, CL_TRUE, offset, sizeof(int), &value, 0,
                                 nullptr, nullptr) == CL_SUCCESS);
    CHECK(across_seam() == value);
  }
}

TEST_CASE("a block sends one message to each neighbour that reads it, while its interior runs") {
  /// Calls a function when messages are about to leave.
  struct Watched : detail::Transport {
    void move(std::string_view purpose, std::span<detail::Move> moves) override {
      if (on_move) on_move();
      Transport::move(purpose, moves);
    }
    std::function<void()> on_move;
  };
  auto transport = std::make_unique<Watched>();
  Watched& watched = *transport;
  const DeviceGroup group(std::make_shared<detail::Group>(std::vector(27, std::optional(default_device())),
                                                          std::vector(27, 1.0), std::move(transport)));
  const Volume in(group, {15, 15, 15}, Halo{1}, Blocks{3, 3, 3});
  const Volume out(group, in.shape(), {}, Blocks{3, 3, 3});
  in.fill(1);
  std::int64_t done_early = 0;
  watched.on_move = [&] {
    for (const float value : out.share(13).host_read()) done_early += value != 0 ? 1 : 0;
  };
  const auto step = [&](int diagonal) {
    const auto around = in.anywhere(Boundary::wrap);
    const std::int64_t messages = group.messages_sent();
    const std::int64_t bytes = bytes_during(group, [&] {
      parallel_for(in.shape(), [&](auto z, auto y, auto x) {
        Var<float> total = around(z - 1, y, x) + around(z, y - 1, x) + around(z, y, x - 1);
        for_(-1, 2, [&](auto k) { total += around(z + k, y + diagonal * k, x + diagonal * k); });
        out(z, y, x) = total;
      });
    });
    return std::pair((group.messages_sent() - messages) / 27, bytes / 27 / 4);
  };
  CHECK(step(0) == std::pair<std::int64_t, std::int64_t>{4, 4 * 25});
  CHECK(done_early == 3 * 4 * 4);
  watched.on_move = {};
  CHECK(step(1) == std::pair<std::int64_t, std::int64_t>{22, 7 * 7 * 7 - 5 * 5 * 5 - 4 * 25});
  CHECK(step(1) == std::pair<std::int64_t, std::int64_t>{0, 0});
  CHECK_SAME(out.to_vector(), std::vector(3375, 6.0f));
}

TEST_CASE("one of 4096 members plans only for its own neighbours") {
  /// Stands in for all other ranks, whose halos are always fresh.
  struct Alone : detail::Transport {
    void move(std::string_view /*purpose*/, std::span<detail::Move> moves) override {
      count = std::ssize(moves);
      for (detail::Move& each : moves) each.skipped = true;
    }
    std::int64_t count = 0;
  };
  auto transport = std::make_unique<Alone>();
  const Alone& alone = *transport;
  std::vector<std::optional<Device>> members(4096);
  members[1234] = default_device();
  const DeviceGroup group(std::make_shared<detail::Group>(members, std::vector(4096, 1.0), std::move(transport)));
  const Volume in(group, {128, 128, 128}, Halo{1}, Blocks{16, 16, 16});
  stencil(in, Volume(group, in.shape(), {}, Blocks{16, 16, 16}), 1, Boundary::wrap,
          [](auto w) { return w(w(0, 0, 0) > 0, w(0, 0, 0) > 1, w(0, 0, 0) > 2); });
  CHECK(alone.count == 2 * 26);
  CHECK(group.bytes_sent() == (10 * 10 * 10 - 8 * 8 * 8) * 4);
}

TEST_CASE("no sequence of writes and reads meets a stale halo", "[.][sweep][members]") {
  const std::uint64_t seed = GENERATE(from_range(test::seeds("1-40")));
  INFO("seed " << seed);
  std::mt19937_64 random(seed);
  const auto below = [&](std::int64_t end) {
    return static_cast<std::int64_t>(random() % static_cast<std::uint64_t>(end));
  };
  const auto one_of = [&](const auto& all) { return all[random() % all.size()]; };
  const DeviceGroup group = one_of(test::groups_on_one_device());
  const Blocks blocks =
      one_of(std::array{Blocks(), one_of(test::all_blocks(group, 2)), one_of(test::all_blocks(group, 3))});
  HostVolume host({1 + below(9), 1 + below(9), 1 + below(9)});
  const Shape& shape = host.shape;
  INFO(to_string(shape) << " in " << to_string(blocks.counts));
  const Volume u(group, shape, host.values, Halo{2}, blocks);
  const Volume out(group, shape, {}, blocks);
  const auto add_one = [&](const Space& points) {
    host.values = tabulate_volume(shape, [&](auto z, auto y, auto x) {
      const auto has = [&](int axis, std::int64_t k) { return k >= points[axis].begin && k < points[axis].end; };
      return host(z, y, x) + (has(0, z) && has(1, y) && has(2, x) ? 1.0f : 0.0f);
    });
  };
  for (int step = 0; step < 30; ++step) {
    const std::int64_t action = below(6);
    INFO("step " << step << ", action " << action);
    const auto run = [&](const std::function<void()>& call) { below(4) == 0 ? capture(call).run().wait() : call(); };
    if (action == 0) {
      const auto some = [&](int axis) { return Range{below(shape[axis]), shape[axis] - below(shape[axis])}; };
      const Space points{some(0), some(1), some(2)};
      run([&] { parallel_for(points, [&](auto z, auto y, auto x) { u(z, y, x) += 1; }); });
      add_one(points);
    } else if (action == 1) {
      const auto member = static_cast<int>(below(group.size()));
      if (std::count(group.local_members().begin(), group.local_members().end(), member) != 0) {
        for (float& value : u.share(member).host()) value += 1;
      }
      add_one({u.rows(member), u.indices(member, 1), u.indices(member, 2)});
    } else {
      host.rule = static_cast<Boundary::Rule>(below(4));
      const auto around =
          host.rule == Boundary::Rule::constant ? u.anywhere(Boundary::constant(7)) : u.anywhere(Boundary{host.rule});
      const std::array offsets{below(5) - 2, below(5) - 2, below(5) - 2};
      const auto read = [&](const auto& from, auto z, auto y, auto x) {
        return action == 2 ? from(shape[0] - 1 - z, y / 2 + offsets[1], x)
                           : from(z + offsets[0], y + offsets[1], x + offsets[2]);
      };
      run([&] { parallel_for(shape, [&](auto z, auto y, auto x) { out(z, y, x) = read(around, z, y, x); }); });
      REQUIRE(out.to_vector() == tabulate_volume(shape, [&](auto z, auto y, auto x) { return read(host, z, y, x); }));
    }
  }
}

TEST_CASE("blocks take every form of reduction, and any rank and size of element", "[.][sweep][members]") {
  ON_GROUPS_OF_ONE_DEVICE();
  const Shape shape{9, 10, 7, 3};
  const std::vector<std::uint8_t> values = test::random_values<std::uint8_t>(shape.size());
  for (const Blocks& blocks : test::all_blocks(group, 3)) {
    const PartitionedArray<std::uint8_t, 4> x(group, shape, values, Halo{1}, blocks);
    const PartitionedArray<double, 4> y(group, shape, {}, blocks);
    CHECK(x(8, 3, 6, 1) == values[((8 * 10 + 3) * 7 + 6) * 3 + 1]);
    // Integers may be added in any order, so no more than a tile travels from each member.
    const PartitionedArray<std::uint8_t, 3> large(group, {64, 64, 64}, {}, blocks);
    large.fill(2);
    CHECK(bytes_during(group, [&] { CHECK(count_if(large, [](auto v) { return v == 2; }) == large.size()); }) <
          group.size() * 1100 * 8);
    CHECK(bytes_during(group, [&] { CHECK(max_value(large) == 2); }) < group.size() * 1100 * 8);
    CHECK(dot(x, x) == std::inner_product(values.begin(), values.end(), values.begin(), std::uint64_t{0}));
    CHECK(argmax(x)->index == std::max_element(values.begin(), values.end()) - values.begin());
    parallel_for(Space{Range{1, 9}, 9, Range{1, 7}, 3},
                 [&](auto i, auto j, auto k, auto c) { y(i, j, k, c) = x(i - 1, j + 1, k - 1, 2 - c) / 7.0; });
    std::vector<double> expected(values.size());
    std::vector<std::uint64_t> sums(9 * 7 * 3);
    for (std::size_t k = 0; k < values.size(); ++k) {
      if (k >= 210 && k / 21 % 10 != 9 && k % 21 >= 3) expected[k] = values[k - 210 + 21 - 3 + 2 - 2 * (k % 3)] / 7.0;
      sums[k / 210 * 21 + k % 21] += values[k];
    }
    CHECK_SAME(y.to_vector(), expected);
    CHECK(sum(y) == test::sum_in_fixed_order(expected));
    CHECK_SAME(sum(x, Axis{1}).to_vector(), sums);
    const auto element = [&](auto i, auto j, auto k, auto c) { return x(i, j, k, c); };
    CHECK_SAME(fold(shape, std::uint64_t{0}, element, std::plus(), Axis{1}).to_vector(), sums);
  }
}

TEST_CASE("what cannot work on blocks is refused, and the group goes on", "[ranks]") {
  const DeviceGroup group = test::groups_on_one_device()[1];
  const int size = group.size();
  using Plane = PartitionedArray<int, 2>;
  const Plane u(group, {6, 6}, Halo{1}, Blocks{1, size});
  const Plane v(group, {6, 6}, {}, Blocks{1, size});
  const Plane rows(group, {6, 6});
  CHECK_REFUSED(Plane(group, {6, 6}, {}, Blocks{2, size}), ArgumentError, "Blocks of 2 x", "a group of");
  CHECK_REFUSED(Plane(group, {6, 6}, {}, Blocks{-1, -size}), ArgumentError, "a group of");
  CHECK_REFUSED(Plane(group, {6, 6}, {}, Blocks{1, 1, size}), ArgumentError, "the shape 6 x 6");
  CHECK_REFUSED(balanced_blocks(group, {6, 6}, 4), ArgumentError, "not 4");
  CHECK_REFUSED(u.indices(0, 2), ArgumentError, "out of range");
  const auto loop = [&](const auto& body) { return parallel_for(Space{4, 4}, body); };
  CHECK_REFUSED(loop([&](auto r, auto c) { u(r, c + 1) = 1; }), ArgumentError, "own cell");
  CHECK_REFUSED(loop([&](auto r, auto c) { v(r, c) = u(r, c + 2); }), ArgumentError, "2 cells along axis 1",
                "halo is 1");
  CHECK_REFUSED(loop([&](auto r, auto c) { v(r, c) = u(c, r); }), ArgumentError, "anywhere()");
  CHECK_REFUSED(loop([&](auto r, auto c) { v(r, c) = rows(r, c); }), ArgumentError, "split differently", "blocks 1 x");
  CHECK_REFUSED(loop([&](auto r, auto c) { v(r, c) = u.anywhere()(r, c); }), ArgumentError, "call it before");
  CHECK_REFUSED(parallel_for(6, [&](auto r) { u(r, 0) = 1; }), ArgumentError, "2 axes", "has 1");
  const auto around = u.anywhere(Boundary::wrap);
  CHECK_REFUSED(loop([&](auto r, auto c) { v(r, c) = around(r - 2, c); }), ArgumentError, "out of range", "the halo");
  CHECK_REFUSED(around(0, 0), ArgumentError, "for lambdas");
  CHECK_REFUSED(stencil(u, v, 2, Boundary::wrap, [](auto w) { return w(0, -2); }), ArgumentError, "axis 1", "Halo{2}");
  const auto store_to_input = [&](auto w, auto r, auto c) { return u(r, c) = w(0, 0); };
  CHECK_REFUSED(stencil(u, v, 0, Boundary::wrap, store_to_input), ArgumentError, "store to the input");
  u.fill(3);
  CHECK(u(5, 5) == 3);
  if (test::over_mpi()) return;
  const Program program =
      Program::from_source("#include <gridloom/grid.cl>\nkernel void k(loom_space s, global int* x) {}");
  CHECK_REFUSED(program.kernel("k")(u.shape(), u), ArgumentError, "argument 1", "Blocks");
}
