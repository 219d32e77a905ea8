#include "support/fixed_order.hpp"
#include "support/test.hpp"

namespace {

using Lines = std::vector<std::vector<float>>;

Lines lines_along(const std::vector<float>& values, const Shape& shape, int axis) {
  const auto length = static_cast<std::size_t>(shape[axis]);
  std::size_t inner = 1;
  std::size_t outer = 1;
  for (int other = 0; other < 3; ++other)
    (other < axis ? outer : inner) *= other == axis ? 1 : static_cast<std::size_t>(shape[other]);
  Lines lines(outer * inner);
  for (std::size_t k = 0; k < values.size(); ++k) lines[k / (length * inner) * inner + k % inner].push_back(values[k]);
  return lines;
}

/// Checks three kinds of operator on each line: one in the fixed order, one that counts places, and one in order.
template <class Form>
void check_lines(const Array<float, 3>& x, const Form& form, const Lines& lines) {
  using Hash = std::array<std::uint32_t, 2>;
  const auto append = [](const auto& a, const auto& b) { return make<Hash>(a[0] * b[1] + b[0], a[1] * b[1]); };
  std::vector<float> sums;
  std::vector<std::int64_t> places;
  std::vector<Hash> hashes;
  for (const std::vector<float>& line : lines) {
    sums.push_back(test::sum_in_fixed_order(line));
    places.push_back(line.empty() ? -1 : std::min_element(line.begin(), line.end()) - line.begin());
    Hash& hash = hashes.emplace_back(Hash{0, 1});
    for (const float value : line) hash = {hash[0] * 31 + std::bit_cast<std::uint32_t>(value), hash[1] * 31};
  }
  CHECK_SAME(sum(x, form).to_vector(), sums);
  std::vector<std::int64_t> found;
  for (const Extremum<float>& least : argmin(x, form).to_vector()) found.push_back(least.index);
  CHECK_SAME(found, places);
  const auto element = [&](auto z, auto y, auto c) { return make<Hash>(bit_cast<std::uint32_t>(x(z, y, c)), 31); };
  CHECK_SAME(fold(x.shape(), Hash{0, 1}, element, append, form).to_vector(), hashes);
}

}  // namespace

TEST_CASE("a sum of -0 is 0 at every length") {
  ON_BOTH_KINDS();
  const std::int64_t n = GENERATE(8, 128, 1024);
  const Array<float, 2> x(Shape{n, n});
  x.fill(-0.0f);
  CHECK(test::bits(sum(x.row(0))) == 0);
  for (const int axis : {0, 1}) CHECK(test::bits<float>(sum(x, Axis{axis})[0]) == 0);
}

TEST_CASE("each line along an axis has the bits that it has alone", "[kernels]") {
  ON_BOTH_KINDS();
  std::vector<Shape> shapes{{3, 17, 5}, {2, 0, 3}, {1, 130, 9}, {1025, 1, 2}, {2, 1, 1028}};
  if (!test::simulated())
    shapes.insert(shapes.end(), {{64, 128, 33}, {1, 3, 140'001}, {140'001, 1, 3}, {1, 1500, 2100}});
  for (const Shape& shape : shapes) {
    const auto values = test::random_values<float>(shape.size());
    for (int axis = 0; axis < 3; ++axis) {
      if (shape[axis] == 1 && shape.size() > 2000) continue;
      CAPTURE(to_string(shape), axis);
      check_lines(Array<float, 3>(shape, values), Axis{axis}, lines_along(values, shape, axis));
    }
  }
}

TEST_CASE("segments of any mix of lengths have the bits that they have alone", "[kernels]") {
  ON_BOTH_KINDS();
  std::vector<int> lengths{0, 1, 8, 9, 16, 17, 0, 64, 65, 128, 129, 1024, 1025, 3, 2500, 2600, 0};
  if (GENERATE(false, true)) {
    // With a short mean, a GPU's schedule copies windows of the short ones to local memory.
    for (int k = 0; k < 450; ++k) lengths.push_back(k < 70 ? k : k % 7);
  } else if (!test::simulated()) {
    lengths.insert(lengths.end(), {65'537, 5, 131'073, 300'000});
  }
  std::vector<int> offsets{2};
  for (const int length : lengths) offsets.push_back(offsets.back() + length);
  const auto values = test::random_values<float>(offsets.back() + 3);
  Lines lines;
  for (std::size_t k = 0; k < lengths.size(); ++k)
    lines.emplace_back(values.begin() + offsets[k], values.begin() + offsets[k + 1]);
  check_lines(Array<float, 3>(Shape{1, 1, values.size()}, values), Segments(Array<int>(offsets)), lines);
}

TEST_CASE("the map of short segments runs once for each point") {
  ON_BOTH_KINDS();
  std::vector<int> offsets{0, 100};
  while (offsets.size() < 400) offsets.push_back(offsets.back() + 30);
  const Array<int> visits(offsets.back());
  const auto visit = [&](auto i) { return Value<int>(++visits[i]); };
  CHECK(sum(reduce(visits.size(), 0, visit, std::plus(), Segments(offsets))) == visits.size());
  CHECK(sum(visits) == visits.size());
}

TEST_CASE("each element of a short row, a column or a stencil has a fixed array of its own") {
  const std::vector<int> values = test::random_values<int>(64 * 64);
  const Array<int, 2> x(Shape{64, 64}, values);
  const auto shuffled = [](auto table, auto value) {
    table[cast<unsigned>(value & 3)] = value >> 8;
    return table[cast<unsigned>(value >> 2 & 3)] + 0;
  };
  const std::array first{1, 2, 3, 4};
  std::vector<int> each;
  std::array<std::vector<int>, 2> sums{std::vector<int>(64), std::vector<int>(64)};
  for (std::size_t k = 0; k < values.size(); ++k) {
    each.push_back(shuffled(first, values[k]));
    sums[0][k % 64] += each.back();
    sums[1][k / 64] += each.back();
  }
  const auto at = [&](auto y, auto z) { return shuffled(Var<std::array<int, 4>>(first), Value<int>(x(y, z))); };
  CHECK_SAME(reduce(x.shape(), 0, at, std::plus(), Axis{0}).to_vector(), sums[0]);
  CHECK_SAME(reduce(x.shape(), 0, at, std::plus(), Axis{1}).to_vector(), sums[1]);
  const Array<int, 2> out(x.shape());
  stencil(x, out, 1, Boundary::wrap, [&](auto /*window*/, auto y, auto z) { return at(y, z); });
  CHECK_SAME(out.to_vector(), each);
}

TEST_CASE("statistics along either axis have the bits of each line alone") {
  ON_BOTH_KINDS();
  const auto values = test::random_values<float>(3 * 2051);
  for (const int axis : {0, 1}) {
    const Shape shape = axis == 0 ? Shape{2051, 3, 1} : Shape{3, 2051, 1};
    std::vector<Statistics<float>> expected;
    for (const std::vector<float>& line : lines_along(values, shape, axis))
      expected.push_back(statistics(Array<float>(line)));
    CHECK_SAME(statistics(Array<float, 3>(shape, values), Axis{axis}).to_vector(), expected);
  }
}

TEST_CASE("an axis gives an array without it, or fills the caller's") {
  const Array<float, 2> x(Shape{2, 3}, test::iota<float>(6));
  CHECK(sum(x.reshape(1, 2, 3), Axis{1}).shape() == Shape{1, 3});
  const Array<float> totals(3);
  sum(x, into(totals.slice(1, 3), Axis{-1}));
  CHECK(totals.to_vector() == std::vector<float>{0, 3, 12});
  CHECK(sum(x, Segments(std::vector{4})).empty());
}

TEST_CASE("a bad axis, offset or output is refused") {
  const Array<float, 2> x(Shape{2, 3});
  CHECK_REFUSED(sum(x, Axis{2}), ArgumentError, "no axis 2", "2 x 3");
  CHECK_REFUSED(sum(x, into(x.row(0), Axis{0})), ArgumentError, "overlaps");
  CHECK_REFUSED(sum(x, Segments(std::vector{0, 7})), ArgumentError, "end at 7", "6 elements");
  CHECK_REFUSED(Segments(std::vector{0, 3, 2}), ArgumentError, "offset 2 is 2");
  CHECK_REFUSED(Segments(std::vector{-1, 3}), ArgumentError, "negative");
  CHECK_REFUSED(Segments(std::vector<int>{}), ArgumentError, "0 offsets");
  CHECK_REFUSED(sum(x, Segments(Array<int>{0, 7})), ArgumentError, "end at 7", "6 elements");
  CHECK_REFUSED(Segments(Array<int>{0, 3, 2}), ArgumentError, "offset 2 is 2");
  CHECK_REFUSED(Segments(Array<int>{-1}), ArgumentError, "negative");
  CHECK_REFUSED(Segments(Array<int>(0)), ArgumentError, "0 offsets");
}
