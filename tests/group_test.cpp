#include "support/fixed_order.hpp"
#include "support/test.hpp"

namespace {

const Program& group_program() {
  static const Program built = Program::from_source(R"(#include <gridloom/group.cl>
kernel void collect(global const float* x, global float* out, local float* scratch) {
  const uint id = loom_local_id();
  out += 4 * id;
  out[0] = loom_group_reduce_add_float(x[id], scratch);
  out[1] = loom_group_inclusive_scan_max_float(x[id], scratch);
  out[2] = loom_group_exclusive_scan_min_float(x[id], scratch);
  out[3] = loom_group_broadcast_float(x[id], loom_local_size() / 2, scratch);
}

// x -> a * x + b. Composing these does not commute.
typedef struct { uint a, b; } Map;
Map compose(Map f, Map g) { const Map h = {f.a * g.a, f.b * g.a + g.b}; return h; }
LOOM_DEFINE_GROUP_OPERATOR(maps, Map, compose, ((Map){1, 0}))
kernel void chain(global Map* maps, global Map* total, local Map* scratch) {
  const Map mine = maps[loom_local_id()];
  const Map all = loom_group_reduce_maps(mine, scratch);
  maps[loom_local_id()] = loom_group_exclusive_scan_maps(mine, scratch);
  if (loom_local_id() == loom_local_size() - 1) *total = all;
}

kernel void one_to_ten(global int* total, local int* scratch) {
  const int value = get_global_id(0) + 1;
  const int part = loom_group_reduce_add_int(value <= 10 ? value : 0, scratch);
  if (loom_local_id() == 0) atomic_add(total, part);
})");
  return built;
}

}  // namespace

TEST_CASE("a group of any size sums 1 to 10", "[kernels]") {
  for (const int group : {1, 5, 33, 48}) {
    const Array<int> total(1);
    group_program().kernel("one_to_ten")({.global = {10 * group}, .local = {group}}, total, Local<int>{group});
    CHECK(total[0] == 55);
  }
}

TEST_CASE("reduce, scan and broadcast work in a group of any shape", "[kernels]") {
  for (const Shape& shape : {Shape{1}, Shape{33}, Shape{7, 3, 5}, Shape{256}}) {
    if (!test::needs(shape.size() <= default_device().capabilities().max_group_size, "groups that large")) continue;
    const auto values = test::random_values<float>(shape.size());
    const Array<float> out(4 * shape.size());
    group_program().kernel("collect")({.global = shape, .local = shape}, Array<float>(values), out,
                                      Local<float>{shape.size()});
    const float total = test::adjacent_pairs(values, 0.0f, std::plus());
    std::vector<float> expected;
    float highest = -INFINITY;
    float lowest = INFINITY;
    for (const float value : values) {
      highest = std::max(highest, value);
      expected.insert(expected.end(), {total, highest, lowest, values[values.size() / 2]});
      lowest = std::min(lowest, value);
    }
    CHECK_SAME(out.to_vector(), expected);
  }
}

TEST_CASE("a group's operator need not commute", "[kernels]") {
  using Map = std::array<std::uint32_t, 2>;
  for (const std::uint32_t group : {5U, 61U}) {
    std::vector<Map> maps;
    std::vector<Map> before;
    Map all{1, 0};
    for (std::uint32_t k = 0; k < group; ++k) {
      const Map map = maps.emplace_back(Map{2 * k + 3, k * k + 1});
      before.push_back(all);
      all = {all[0] * map[0], all[1] * map[0] + map[1]};
    }
    const Array<Map> x(maps);
    const Array<Map> total(1);
    group_program().kernel("chain")({.global = {group}, .local = {group}}, x, total, Local<Map>{group});
    CHECK_SAME(x.to_vector(), before);
    CHECK_SAME(total.to_vector(), {all});
  }
}

TEST_CASE("a float's atomic addition keeps subnormal numbers") {
  if (!test::needs(default_device().capabilities().denormals, "subnormal floats")) return;
  // Subnormal terms, totals and differences, and terms on both sides of the size below which those matter.
  const std::vector<float> numbers{0,
                                   -0.0f,
                                   0x1p-149f,
                                   0x1.8p-127f,
                                   -0x1.fffffcp-127f,
                                   0x1p-126f,
                                   -0x1.8p-126f,
                                   0x1p-103f,
                                   -0x1.000002p-103f,
                                   0x1p-102f,
                                   0x1p-101f,
                                   -0x1.fffffep-102f,
                                   1,
                                   INFINITY};
  std::vector<float> before;
  std::vector<float> terms;
  std::vector<float> after;
  for (const float total : numbers) {
    for (const float term : numbers) {
      before.push_back(total);
      terms.push_back(term);
      after.push_back(total + term);
    }
  }
  const Array<float> totals(before);
  const Array<float> values(terms);
  const Array<float> shared(1);
  parallel_for(values.size(), [&](auto i) {
    values[i] = atomic_add(totals[i], values[i]);
    atomic_add(shared[0], 0x1p-149f);
  });
  CHECK_SAME(totals.to_vector(), after);
  CHECK_SAME(values.to_vector(), before);
  CHECK(test::bits<float>(shared[0]) == before.size());
}
