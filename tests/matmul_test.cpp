/// \file
/// matmul() has the bits of its documented order, for any shape, view and type, on a CPU's schedule and a GPU's.
#include "driver/device_state.hpp"
#include "support/test.hpp"

namespace {

template <class T, int Rank>
Array<T, Rank> random_array(const Shape& shape, unsigned seed) {
  std::vector<T> values;
  for (const float value : test::random_values<float>(shape.size(), seed)) values.push_back(T(value));
  return Array<T, Rank>(shape, values);
}

template <class Out, class T, int RankA, int RankB>
std::vector<Out> on_host(const Array<T, RankA>& a, const Array<T, RankB>& b) {
  using Sum = ComputeType<T>;
  const std::vector<T> left = a.to_vector();
  const std::vector<T> right = b.to_vector();
  const std::int64_t rows = a.extent(RankA - 2);
  const std::int64_t depth = a.extent(RankA - 1);
  const std::int64_t columns = b.extent(RankB - 1);
  const std::int64_t batches = RankA == 3 ? a.extent(0) : RankB == 3 ? b.extent(0) : 1;
  std::vector<Out> product;
  for (std::int64_t at = 0; at < batches * rows * columns; ++at) {
    const T* row = left.data() + (RankA == 3 ? at / columns : at / columns % rows) * depth;
    const T* column = right.data() + (RankB == 3 ? at / columns / rows * depth * columns : 0) + at % columns;
    Sum total = 0;
    for (std::int64_t first = 0; first < depth; first += 1024) {
      Sum sum = 0;
      for (std::int64_t k = first; k < std::min(depth, first + 1024); ++k)
        sum = std::fma(static_cast<Sum>(row[k]), static_cast<Sum>(column[k * columns]), sum);
      total = first == 0 ? sum : total + sum;
    }
    product.push_back(Out(total));
  }
  return product;
}

template <class T, int RankA, int RankB>
void check_product(const Array<T, RankA>& a, const Array<T, RankB>& b) {
  CAPTURE(a.shape(), b.shape(), sizeof(T));
  CHECK_SAME(matmul(a, b).to_vector(), on_host<T>(a, b));
}

template <class T>
void check_shape(std::int64_t rows, std::int64_t depth, std::int64_t columns) {
  check_product(random_array<T, 2>({rows, depth}, 1), random_array<T, 2>({depth, columns}, 2));
}

}  // namespace

TEST_CASE("a product of floats keeps its order, in whole blocks and partial ones", "[kernels]") {
  ON_BOTH_KINDS();
  check_shape<float>(33, 19, 37);
  check_shape<float>(36, 20, 40);
  check_shape<float>(3, 1030, 5);
}

TEST_CASE("large, thin and deep products keep the same order") {
  ON_BOTH_KINDS();
  check_shape<float>(1, 1, 1);
  check_shape<float>(513, 61, 515);
  check_shape<float>(300, 1028, 12);
  check_shape<float>(2, 120 * 1024 + 1, 3);
  check_product(random_array<float, 3>({70, 4, 2052}, 1), random_array<float, 3>({70, 2052, 8}, 2));
}

TEMPLATE_TEST_CASE("other types are summed in their compute type, and rounded once", "", double, half, bfloat16) {
  ON_BOTH_KINDS();
  if (std::same_as<TestType, double> && !test::needs(current_device().capabilities().fp64, "double")) return;
  check_shape<TestType>(21, 1100, 17);
  const auto a = random_array<TestType, 3>({60, 4, 1028}, 1);
  const auto b = random_array<TestType, 2>({1028, 8}, 2);
  check_product(a, b);
  const Array<ComputeType<TestType>, 3> wide(Shape{60, 4, 8});
  matmul(a, b, wide);
  CHECK_SAME(wide.to_vector(), on_host<ComputeType<TestType>>(a, b));
}

TEST_CASE("a GPU's largest blocks keep the order") {
  if (!test::needs(current_device().capabilities().kind == DeviceKind::gpu, "a GPU")) return;
  const auto a = random_array<float, 2>({4090, 1036}, 1);
  const auto b = random_array<float, 2>({1036, 4096}, 2);
  const Range some_rows{0, 4090, 141};
  CHECK_SAME(matmul(a, b).section(some_rows, Range{4096}).to_vector(),
             on_host<float>(a.section(some_rows, Range{1036}), b));
}

TEST_CASE("a GPU's products of doubles keep the order in each size of block, with subnormal sums too") {
  const Capabilities& device = current_device().capabilities();
  if (!test::needs(device.kind == DeviceKind::gpu && device.fp64, "a GPU with double")) return;
  for (const double scale : {1.0, 0x1p-520}) {
    const auto array = [&](const Shape& shape, unsigned seed) {
      std::vector<double> values = test::random_values<double>(shape.size(), seed);
      for (double& value : values) value *= scale / 3;
      return Array<double, 2>(shape, values);
    };
    for (const int n : {50, 700, 1100, 2047}) check_product(array({n, 22}, 1), array({22, n + 1}, 2));
  }
}

TEMPLATE_TEST_CASE("tensor cores give the exact product of small integers, in every layout", "", half, bfloat16) {
  const auto integers = [](const Shape& shape, unsigned seed, bool by_columns) {
    std::vector<TestType> values;
    for (const std::uint8_t bits : test::random_values<std::uint8_t>(shape.size(), seed))
      values.push_back(TestType(static_cast<float>(bits % 7 - 3)));
    return by_columns ? Array<TestType, 3>(Shape{shape[0], shape[2], shape[1]}, values).permuted({0, 2, 1})
                      : Array<TestType, 3>(shape, values);
  };
  const auto check = [&](std::int64_t batches, std::int64_t rows, std::int64_t depth, std::int64_t columns,
                         int layout) {
    CAPTURE(batches, rows, depth, columns, layout);
    const auto a = integers({batches, rows, depth}, 1, layout % 2 != 0);
    const auto b = integers({batches, depth, columns}, 2, layout / 2 != 0);
    CHECK_SAME(matmul(a, b, {.tensor_cores = true}).to_vector(), on_host<TestType>(a, b));
  };
  check(1, 13, 8, 11, 2);
  if (!test::needs(current_device().state().quirks.ptx >= 80, "tensor cores")) return;
  for (int layout = 0; layout < 4; ++layout) {
    check(1, 136, 1096, 264, layout);
    check(150, 72, 88, 80, layout);
    check(1, 515, 37, 513, layout);
    check(80, 8, 168, 1032, layout);
  }
}

TEST_CASE("any of the three may be a view", "[kernels]") {
  ON_BOTH_KINDS();
  const auto a = random_array<float, 2>({24, 20}, 1).permuted({1, 0});
  const auto b = random_array<float, 3>({2, 12, 24}, 2).permuted({0, 2, 1});
  check_product(a, b);
  const auto sparse = random_array<float, 2>({41, 75}, 3).section(Range{40, 0, -2}, Range{1, 73, 3});
  const Array<float, 3> whole(Shape{2, 25, 21});
  whole.fill(7);
  const auto c = whole.section(Range{2}, Range{1, 25, 2}, Range{20, 0, -1}).permuted({0, 2, 1});
  matmul(sparse, b, c);
  CHECK_SAME(c.to_vector(), on_host<float>(sparse, b));
  CHECK(std::ranges::count(whole.to_vector(), 7.0f) == whole.size() - c.size());
}

TEST_CASE("a product keeps -0, and gives every NaN the same bits") {
  ON_BOTH_KINDS();
  if (!test::needs(current_device().capabilities().denormals, "denormals")) return;
  const Array<float, 2> a(Shape{3, 1}, std::vector{-1e-30f, INFINITY, 1.0f});
  const Array<float, 2> b(Shape{1, 2}, std::vector{1e-30f, 0.0f});
  CHECK_SAME(
      matmul(a, b).reinterpret<std::uint32_t>().to_vector(),
      std::vector<std::uint32_t>{0x80000000, 0, 0x7f800000, 0x7fc00000, std::bit_cast<std::uint32_t>(1e-30f), 0});
}

TEST_CASE("an empty inner axis gives zeros, and shapes that do not match are refused") {
  const Array<float, 2> c(Shape{2, 3});
  c.fill(1);
  matmul(Array<float, 2>(Shape{2, 0}), Array<float, 2>(Shape{0, 3}), c);
  CHECK(c.to_vector() == std::vector<float>(6));
  CHECK(matmul(Array<float, 2>(Shape{0, 2}), c).shape() == Shape{0, 3});
  CHECK_REFUSED(matmul(c, c), ArgumentError, "2 x 3 and 2 x 3");
  CHECK_REFUSED(matmul(c, transpose(c), c), ArgumentError, "product is 2 x 2", "output is 2 x 3");
  CHECK_REFUSED(matmul(Array<float, 3>(Shape{4, 2, 2}), Array<float, 3>(Shape{5, 2, 2})), ArgumentError,
                "4 and 5 matrices");
  const Array<float, 2> square(Shape{3, 3});
  CHECK_REFUSED(matmul(square, square, square), ArgumentError, "overlaps");
}
