/// \file
/// The side of `&&`, `||` or a select that C++ would skip touches no memory that it should not.
#include "lambda_forms.hpp"
#include "support/test.hpp"

namespace {

struct Cellmate {
  int id;
  std::array<int, 3> sizes;
};
GRIDLOOM_STRUCT(Cellmate, id, sizes);

auto steep(auto value) {
  if (value > 3) return value * value / 5;
  return value;
}

}  // namespace

TEST_CASE("a skipped side may have an index far outside its array", "[kernels]") {
  const test::Variable check("GRIDLOOM_CHECK", GENERATE(false, true) ? "1" : nullptr);
  constexpr std::int64_t n = 37;
  constexpr std::int64_t far = std::int64_t{1} << 40;
  const Array<int> x(test::iota<int>(n));
  const Array<Cellmate> mates(n);
  const Array<std::int64_t> places(n);
  parallel_for(n, [&](auto i) {
    places[i] = select(i % 3 == 0, far + i, i);
    mates[i].id = i;
    mates[i].sizes[1] = 2 * i;
  });
  const Array<int, 2> out(Shape{n, 9});
  const auto body = [&](auto i) {
    const auto j = places[i];
    out(i, 0) = j < n && x[j] > 4;
    out(i, 1) = j >= n || x[j] > 4;
    out(i, 2) = select(j < n, x[x[j]] + 1, -1);
    out(i, 3) = select(j >= n, Cellmate{}, mates[j]).sizes[1];
    out(i, 4) = i > 0 && (j >= n || 20 / x[j] > 1) && x[i - 1] > 1;
    out(i, 5) = select(j < 3, mates[i].sizes[j], select(j < n, x[j], 0));
    if (j < n && steep(x[j]) > 4) out(i, 6) = 1;
    const Var<bool> is_near = j < n;
    out(i, 7) = is_near && steep(x[j]) > 4;
    out(i, 8) = select(j < n, steep(x[j]), 0);
  };
  std::vector<int> expected;
  for (int i = 0; i < n; ++i) {
    const bool near = i % 3 != 0;
    const auto flag = [](bool holds) { return holds ? 1 : 0; };
    expected.insert(expected.end(), {flag(near && i > 4), flag(!near || i > 4), near ? i + 1 : -1, near ? 2 * i : 0,
                                     flag(i > 2 && (!near || 20 / i > 1)),
                                     i == 1          ? 2
                                     : near && i > 2 ? i
                                                     : 0,
                                     flag(near && steep(i) > 4), flag(near && steep(i) > 4), near ? steep(i) : 0});
  }
  for (const int points : {1, 4, 8}) {
    out.fill(0);
    test::run_with_points(points, n, body, {.traversal = points == 8 ? Traversal::contiguous : Traversal::strided});
    CHECK_SAME(out.to_vector(), expected);
  }
}

TEST_CASE("a guarded neighbour is not refused, and an unguarded one is") {
  const Array<int> x(test::iota<int>(5));
  const Array<int> y(5);
  parallel_for(5, [&](auto i) { y[i] = select(i > 0, x[i - 1], 9); });
  CHECK(y.to_vector() == std::vector{9, 0, 1, 2, 3});
  CHECK_REFUSED(parallel_for(5, [&](auto i) { y[i] = x[i - 1] > 0 && i > 0; }), ArgumentError, "index -1");
}

TEST_CASE("a value that was loaded before a store keeps its moment") {
  const Array<int> x(std::vector{4, 5});
  const Array<int> places(std::vector{0, 1});
  const Array<int> y(2);
  parallel_for(2, [&](auto i) {
    const auto before = x[places[i]];
    x[i] = 0;
    y[i] = select(x[i] == 0, before, -1);
  });
  CHECK(y.to_vector() == std::vector{4, 5});
}

TEST_CASE("a load that is in range has no branch, until a launch takes it out of range") {
  const test::Variable check("GRIDLOOM_CHECK", nullptr);
  const Array<int> x(test::iota<int>(100));
  const Array<int> y(1000);
  std::int64_t stride = 1;
  const auto body = [&](auto i) { y[i] = select(i * stride < 100, x[i * stride], -1); };
  const auto has_branch = [&] {
    detail::Recorder recorder("parallel_for", {});
    const Space space(100);
    detail::record_over<void>(recorder, space, body);
    const detail::Closure closure(recorder.recording(), {space, {}, {.purpose = detail::ir::Purpose::loop}});
    return closure.lowered().module.has(detail::Op::branch);
  };
  CHECK(!has_branch());
  stride = std::int64_t{1} << 36;
  CHECK(has_branch());
  parallel_for(100, body);
  CHECK(y.slice(0, 3).to_vector() == std::vector{0, -1, -1});
}
