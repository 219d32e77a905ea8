#include <map>
#include <sstream>

#include "support/test.hpp"

namespace {

// Each kernel counts its visits to the points of a 64 x 64 x 64 box around the origin.
constexpr const char* source = R"(#include <gridloom/grid.cl>
#define VISIT(z, y, x) atomic_inc(&hits[((z + 32) * 64 + y + 32) * 64 + x + 32])
kernel void rank1(loom_space space, global int* hits) { LOOM_FOR(space, x) VISIT(0, 0, x); }
kernel void rank2(loom_space space, global int* hits) { LOOM_FOR_2D(space, y, x) VISIT(0, y, x); }
kernel void rank3(loom_space space, global int* hits) { LOOM_FOR_3D(space, z, y, x) VISIT(z, y, x); }
kernel void add_index(loom_space space, long first, global int* x) { LOOM_FOR(space, i) x[i - first] += i - first + 1; }
kernel void leave(loom_space space, global int* x) {
  LOOM_FOR(space, i) {
    if (i % 3 == 0) break;
    if (i % 3 == 1) continue;
    x[i] = 1;
  }
}
kernel void geometry(loom_space space, global int* sizes) { sizes[get_global_id(0)] = get_local_size(0); }
)";

Kernel kernel(const std::string& name, Traversal traversal) {
  static std::map<Traversal, Program> programs;
  if (!programs.contains(traversal))
    programs.emplace(traversal, Program::from_source(source, {.traversal = traversal}));
  return programs.at(traversal).kernel(name);
}

std::vector<std::int64_t> indices(const Space& space, int from_innermost) {
  if (from_innermost >= space.rank()) return {0};
  const Range range = space[space.rank() - 1 - from_innermost];
  std::vector<std::int64_t> all;
  for (std::int64_t i = range.begin; range.step > 0 ? i < range.end : i > range.end; i += range.step) all.push_back(i);
  return all;
}

}  // namespace

TEST_CASE("LOOM_FOR visits each point of its loops once", "[kernels]") {
  const Traversal traversal = GENERATE(Traversal::contiguous, Traversal::strided);
  const std::vector<Space> spaces{0,
                                  1,
                                  -4,
                                  Range{-3, 2},
                                  Range{5, 2},
                                  Range{30, -31, -7},
                                  Range{-31, 31, 2},
                                  Space(9).with_group_size(4),
                                  Space(31).with_group_size(4).with_group_count(2),
                                  {Range{-2, 2}, Range{-2, 2}},
                                  {Range{31, -30, -1}, 3},
                                  {7, 0},
                                  Space(13, 3).with_group_size(4).with_group_count(3),
                                  {Range{-5, 6, 2}, 7, Range{9, -20, -1}},
                                  {0, 5, 5},
                                  Space(3, 5, 7).with_group_size(4)};
  for (const Space& space : spaces) {
    CAPTURE(traversal, to_string(space.shape()));
    std::vector<int> expected(1 << 18);
    for (const std::int64_t z : indices(space, 2)) {
      for (const std::int64_t y : indices(space, 1)) {
        for (const std::int64_t x : indices(space, 0))
          ++expected[static_cast<std::size_t>(((z + 32) * 64 + y + 32) * 64 + x + 32)];
      }
    }
    const Array<int> hits(1 << 18);
    kernel("rank" + std::to_string(space.rank()), traversal)(space, hits);
    CHECK_SAME(hits.to_vector(), expected);
  }
}

TEST_CASE("a long loop is covered, with indices beyond 32 bits", "[kernels]") {
  const Traversal traversal = GENERATE(Traversal::contiguous, Traversal::strided);
  const std::int64_t first = -(std::int64_t{5} << 32);
  for (const std::int64_t n : test::sizes({64, 128})) {
    const Array<int> x(n + 2);
    kernel("add_index", traversal)(Range{first, first + n}, first, x.slice(1, n + 1));
    std::vector<int> expected = test::iota<int>(n + 2);
    expected.back() = 0;
    CHECK_SAME(x.to_vector(), expected);
  }
}

TEST_CASE("break and continue end one point under every traversal", "[kernels]") {
  const Array<int> x(3000);
  kernel("leave", GENERATE(Traversal::contiguous, Traversal::strided))(Space(3000).with_group_count(2), x);
  std::vector<int> expected(3000);
  for (std::size_t i = 2; i < 3000; i += 3) expected[i] = 1;
  CHECK_SAME(x.to_vector(), expected);
}

TEST_CASE("return and barrier are refused inside LOOM_FOR") {
  const auto build = [](const std::string& body) {
    return Program::from_source("#include <gridloom/grid.cl>\nkernel void k(loom_space s, global int* x) {\n" + body +
                                "\n}");
  };
  CHECK_REFUSED(build("LOOM_FOR(s, i) { if (x[i]) return; }"), BuildError, "<source>:3", "use continue");
  CHECK_REFUSED(build("LOOM_FOR(s, i) if (x[i]) x[i] = 0; else barrier(CLK_LOCAL_MEM_FENCE);"), BuildError, "barrier");
  CHECK_NOTHROW(build("LOOM_FOR(s, i) x[i] = 0; barrier(CLK_LOCAL_MEM_FENCE); return;"));
}

TEST_CASE("a fixed group size and count are obeyed", "[kernels]") {
  const Array<int> sizes(16);
  kernel("geometry", GENERATE(Traversal::contiguous, Traversal::strided))(
      Space(1000).with_group_size(5).with_group_count(3), sizes);
  std::vector<int> expected(16, 5);
  expected.back() = 0;
  CHECK(sizes.to_vector() == expected);
}

TEST_CASE("a shape prints as its extents") {
  std::ostringstream text;
  text << Shape{3, 4};
  CHECK(text.str() == "3 x 4");
}

TEST_CASE("a space that cannot run is refused") {
  const Array<int> hits(1);
  const Kernel rank1 = kernel("rank1", Traversal::strided);
  CHECK_REFUSED(Space(Range{0, 5, 0}), ArgumentError, "step of 0");
  CHECK_REFUSED(Space(Range{INT64_MIN, INT64_MAX}), ArgumentError, "too large");
  CHECK_REFUSED(Space(1).with_group_size(0), ArgumentError, "group size");
  CHECK_REFUSED(rank1(Space(1).with_group_size(1 << 20), hits), ArgumentError, "rank1", "1048576");
  CHECK_REFUSED(rank1(Space(2, 2), hits), ArgumentError, "rank 1", "rank 2");
}
