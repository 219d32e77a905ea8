#include "support/test.hpp"

namespace {

/// The indices of each point of a space, in row-major order.
std::vector<std::array<std::int64_t, max_rank>> points_of(const Space& space) {
  std::vector<std::array<std::int64_t, max_rank>> points(static_cast<std::size_t>(space.size()));
  for (std::size_t k = 0; k < points.size(); ++k) {
    auto rest = static_cast<std::int64_t>(k);
    for (int axis = space.rank() - 1; axis >= 0; rest /= space.shape()[axis--])
      points[k].at(static_cast<std::size_t>(axis)) = space[axis].begin + rest % space.shape()[axis] * space[axis].step;
  }
  return points;
}

/// Each point's indices, which are below 10, as the digits of a number.
std::vector<std::int64_t> digits_of(const Space& space) {
  std::vector<std::int64_t> numbers;
  for (const auto& point : points_of(space)) {
    numbers.push_back(std::accumulate(point.begin(), point.begin() + space.rank(), std::int64_t{0},
                                      [](std::int64_t number, std::int64_t digit) { return 10 * number + digit; }));
  }
  return numbers;
}

/// What a loop leaves that adds 1 to the element whose index has its point's digits.
std::vector<int> visits_of(const Space& space) {
  std::vector<int> visits(1'000'000);
  for (const std::int64_t number : digits_of(space)) ++visits[static_cast<std::size_t>(number)];
  return visits;
}

Space odd_space(int rank) {
  const std::array loops{Range(1, 4), Range(8, 2, -3), Range(3), Range(2, 9, 4), Range(7, 9), Range(9, -1, -2)};
  return Space(std::span(loops).last(static_cast<std::size_t>(rank)));
}

}  // namespace

TEST_CASE("an array of six axes is row-major") {
  const Array<int, 6> a(Shape{2, 3, 1, 4, 2, 5}, test::iota<int>(240));
  CHECK(a(1, 2, 0, 3, 0, 4) == 234);
  CHECK(a.row(1).shape() == Shape{3, 1, 4, 2, 5});
  CHECK(a.row(1).row(1)(0, 1, 1, 1) == 176);
  CHECK(a.reshape(4, 5, 6, 2)(3, 0, 1, 1) == 183);
  CHECK(Array<int, 5>().shape() == Shape{0, 0, 0, 0, 0});
  CHECK(Array<float, 2>({3, 4}).shape() == Shape{3, 4});
  CHECK(Array<float, 4>({3, 4, 5, 6}).size() == 360);
}

TEST_CASE("shapes that are too large, or have too many axes, are refused with their numbers") {
  CHECK_REFUSED((Array<char, 6>(Shape{4096, 4096, 4096, 4096, 4096, 4096})), ArgumentError, "4096 x 4096", "overflows");
  CHECK_REFUSED((Array<int, 4>(Shape{2, 3, 4})), ArgumentError, "rank 4", "2 x 3 x 4");
  CHECK_REFUSED(Space(std::vector<Range>(7, 2)), ArgumentError, "at most 6");
  CHECK_REFUSED(parallel_for({2, 2, 2, 2}, [](auto, auto, auto) {}), ArgumentError, "rank 4", "3 indices");
}

TEST_CASE("a lambda of four to six loops visits each point once", "[kernels]") {
  ON_BOTH_KINDS();
  const Array<int> visits(1'000'000);
  const auto visit = [&](auto... indices) {
    Value<std::int64_t> number = 0;
    ((number = 10 * number + indices), ...);
    visits[number] += 1;
  };
  const auto check = [&](const Space& space, const auto& body) {
    visits.fill(0);
    parallel_for(space, body);
    CHECK_SAME(visits.to_vector(), visits_of(space));
  };
  for (const Space& space : {odd_space(4), Space(2, 1, 9, 7), Space(3, 0, 2, 2)})
    check(space, [&](auto a, auto b, auto c, auto d) { visit(a, b, c, d); });
  check(odd_space(5), [&](auto a, auto b, auto c, auto d, auto e) { visit(a, b, c, d, e); });
  check(odd_space(6), [&](auto a, auto b, auto c, auto d, auto e, auto f) { visit(a, b, c, d, e, f); });
}

TEST_CASE("an elementwise lambda of many loops runs as one, and others keep their indices") {
  const Shape shape{3, 2, 4, 5};
  const Array<int, 4> x(shape, test::iota<int>(120));
  const Array<int, 4> y(shape);
  const auto twice = [&](auto a, auto b, auto c, auto d) { y(a, b, c, d) = 2 * x(a, b, c, d); };
  CHECK(generated_source(shape, twice).find("#define LOOM_RANK 1") != std::string::npos);
  parallel_for(shape, twice);
  CHECK(y(2, 1, 3, 4) == 238);
  y.fill(0);
  parallel_for({3, 2, 4, 4}, twice);
  CHECK(y(2, 1, 3, 3) == 236);
  CHECK(y(0, 0, 0, 4) == 0);
  parallel_for(shape, [&](auto a, auto b, auto c, auto d) { y(a, b, c, d) = x(a, b, c, d) + x(a, 1, c, d); });
  CHECK(y(2, 0, 3, 4) == 99 + 119);
  CHECK_REFUSED(parallel_for(shape, [&](auto a, auto b, auto c, auto d) { y(a, b + 1, c, d) = 0; }), ArgumentError,
                "index 2", "extent of 2");
}

TEST_CASE("LOOM_FOR takes four to six loops", "[kernels]") {
  ON_BOTH_KINDS();
  const Program program = Program::from_source(R"(
      #include <gridloom/grid.cl>
      kernel void visit4(loom_space s, global int* n) { LOOM_FOR_4D(s, a, b, c, d) ++n[1000 * a + 100 * b + 10 * c + d]; }
      kernel void visit5(loom_space s, global int* n) {
        LOOM_FOR_5D(s, a, b, c, d, e) ++n[10000 * a + 1000 * b + 100 * c + 10 * d + e];
      }
      kernel void visit6(loom_space s, global int* n) {
        LOOM_FOR_6D(s, a, b, c, d, e, f) ++n[100000 * a + 10000 * b + 1000 * c + 100 * d + 10 * e + f];
      }
      int doubled(int a) { return 2 * a; }
      kernel void count(loom_space s, global int* n) { LOOM_FOR(s, i) n[i] = loom_size(s); })");
  for (const Space& space :
       {odd_space(4), odd_space(5), odd_space(6), odd_space(6).with_group_size(4), Space(3, 0, 2, 2)}) {
    const Array<int> visits(1'000'000);
    program.kernel("visit" + std::to_string(space.rank()))(space, visits);
    CHECK_SAME(visits.to_vector(), visits_of(space));
  }
  // A slice at an odd offset takes a second build of the kernel.
  const Array<int> shifted = Array<int>(1'000'001).slice(1, 1'000'001);
  program.kernel("visit4")(odd_space(4), shifted);
  CHECK_SAME(shifted.to_vector(), visits_of(odd_space(4)));
  const auto doubled = program.function<int(int)>("doubled");
  parallel_for(Range(2, 3), [&](auto i) { shifted[i] = doubled(i); });
  CHECK(shifted[2] == 4);
  const Array<int> counts(3);
  program.kernel("count")(3, counts);
  CHECK(counts.to_vector() == std::vector{3, 3, 3});
  CHECK_REFUSED(program.kernel("visit4")(odd_space(5), counts), ArgumentError, "rank 4", "rank 5");
  const Kernel plain = Program::from_source("kernel void nothing(int a) {}").kernel("nothing");
  CHECK_REFUSED(plain({.global = {1, 2, 3, 4}}, 0), ArgumentError, "1 x 2 x 3 x 4", "three dimensions");
}

TEST_CASE("reductions take each of five axes, and keep the order of their points") {
  ON_BOTH_KINDS();
  const Space space = odd_space(5);
  const Array<std::int64_t, 5> x(space.shape(), digits_of(space));
  const auto digits = [](auto a, auto b, auto c, auto d, auto e) {
    return 10000 * a + 1000 * b + 100 * c + 10 * d + e;
  };
  const auto later = [](auto a, auto b) { return select(b < 0, a, b); };
  for (int axis = 0; axis < 5; ++axis) {
    std::array rest{space[0], space[1], space[2], space[3], space[4]};
    rest.at(static_cast<std::size_t>(axis)) = Range(1);
    const auto weight = static_cast<std::int64_t>(std::pow(10, 4 - axis));
    std::vector<std::int64_t> sums = digits_of(Space(rest));
    std::vector<std::int64_t> lasts = sums;
    const std::vector<std::int64_t> along = digits_of(space[axis]);
    for (std::int64_t& each : sums) each = each * std::ssize(along) + weight * std::reduce(along.begin(), along.end());
    for (std::int64_t& each : lasts) each += weight * along.back();
    const Array<std::int64_t, 4> totals = sum(x, Axis{axis});
    CHECK(totals.extent(3) == space.shape()[axis == 4 ? 3 : 4]);
    CHECK(totals.to_vector() == sums);
    CHECK(fold(space, std::int64_t{-1}, digits, later, Axis{axis}).to_vector() == lasts);
  }
}

TEST_CASE("a partitioned array has four axes too") {
  const Shape shape{5, 2, 3, 4};
  const DeviceGroup group({default_device(), test::counterpart()});
  const PartitionedArray<int, 4> x(group, shape, test::iota<int>(120), Halo{1});
  const PartitionedArray<int, 4> y(group, shape);
  parallel_for({Range(1, 5), 2, 3, 4}, [&](auto a, auto b, auto c, auto d) { y(a, b, c, d) = x(a - 1, b, c, d); });
  CHECK(y.to_vector(1, 5) == test::iota<int>(96));
  const auto element = [&](auto a, auto b, auto c, auto d) { return x(a, b, c, d); };
  CHECK(reduce(shape, 0, element, std::plus()) == 119 * 60);
  CHECK(sum(x, Axis{1})(4, 2, 3) == 107 + 119);
  CHECK(sum(x, Axis{0})(0, 0, 1) == 5 + 24 * 10);
}
