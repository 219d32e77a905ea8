#include "support/fixed_order.hpp"
#include "support/test.hpp"

namespace {

template <class T>
void check_transpose(std::int64_t rows, std::int64_t columns, std::int64_t offset = 0) {
  INFO(rows << " x " << columns << ", elements of " << sizeof(T) << " bytes");
  const std::int64_t n = rows * columns;
  std::vector<T> values(static_cast<std::size_t>(n + offset));
  const auto bytes = test::random_values<std::uint8_t>(std::ssize(values) * std::int64_t{sizeof(T)});
  std::copy(bytes.begin(), bytes.end(), reinterpret_cast<std::uint8_t*>(values.data()));
  std::vector<T> expected(static_cast<std::size_t>(n));
  for (std::int64_t at = 0; at < n; ++at)
    expected[static_cast<std::size_t>(at % columns * rows + at / columns)] =
        values[static_cast<std::size_t>(offset + at)];
  const Array<T, 2> out = transpose(Array<T>(values).slice(offset, offset + n).reshape(rows, columns));
  CHECK(out.shape() == Shape{columns, rows});
  CHECK_SAME(out.to_vector(), expected);
}

template <class T>
void check_gemv(std::int64_t rows, std::int64_t columns, const GemvOptions& options, std::int64_t offset = 0) {
  INFO(rows << " x " << columns << (options.transposed ? ", transposed" : ""));
  const std::int64_t length = options.transposed ? rows : columns;
  const auto a = test::random_values<T>(rows * columns, 1);
  const auto x = test::random_values<T>(length + offset, 2);
  auto expected = test::random_values<T>(options.transposed ? columns : rows, 3);
  const Array<T> y(expected);
  if (options.beta == 0) y.fill(NAN);
  for (std::int64_t line = 0; line < std::ssize(expected); ++line) {
    std::vector<T> products;
    for (std::int64_t k = 0; k < length; ++k) {
      products.push_back(a[static_cast<std::size_t>(options.transposed ? k * columns + line : line * columns + k)] *
                         x[static_cast<std::size_t>(k + offset)]);
    }
    T& result = expected[static_cast<std::size_t>(line)];
    const T scaled = static_cast<T>(options.alpha) * test::sum_in_fixed_order(products);
    result = options.beta == 0 ? scaled : scaled + static_cast<T>(options.beta) * result;
  }
  gemv(Array<T, 2>(Shape{rows, columns}, a), Array<T>(x).slice(offset, offset + length), y, options).wait();
  CHECK_SAME(y.to_vector(), expected);
}

}  // namespace

TEST_CASE("transpose moves every element, whatever its size and the shape", "[kernels]") {
  ON_BOTH_KINDS();
  for (const auto& [rows, columns] :
       {std::pair{0, 3}, {1, 9}, {9, 1}, {3, 211}, {211, 3}, {63, 65}, {64, 64}, {129, 70}})
    check_transpose<float>(rows, columns, rows % 2);
  check_transpose<std::uint8_t>(70, 67, 1);
  check_transpose<double>(37, 67);
  if (test::needs_narrow_structs()) check_transpose<std::array<std::uint8_t, 3>>(70, 33);
  check_transpose<std::array<double, 2>>(37, 33);
  check_transpose<std::array<int, 25>>(13, 17);
  if (!test::simulated()) check_transpose<int>(4099, 4093);
}

TEST_CASE("gemv has the bits of a dot product for each row or column", "[kernels]") {
  ON_BOTH_KINDS();
  const bool transposed = GENERATE(false, true);
  for (const auto& [lines, length] : {std::pair{0, 3},
                                      {3, 0},
                                      {1, 2050},
                                      {301, 1},
                                      {301, 3},
                                      {301, 4},
                                      {257, 8},
                                      {300, 16},
                                      {131, 33},
                                      {70, 64},
                                      {8, 15},
                                      {264, 101},
                                      {17, 128},
                                      {9, 129},
                                      {5, 1024},
                                      {3, 4099}}) {
    check_gemv<float>(transposed ? length : lines, transposed ? lines : length, {.transposed = transposed});
    check_gemv<float>(transposed ? length : lines, transposed ? lines : length, {0.3, -1.7, transposed}, 1);
  }
  if (test::simulated()) return;
  check_gemv<float>(7, 300007, {.transposed = transposed});
  check_gemv<float>(300007, 7, {.transposed = transposed});
  if (test::needs(current_device().capabilities().fp64, "double")) {
    check_gemv<double>(211, 1031, {2, 0, transposed});
    check_gemv<double>(1031, 24, {2, 0, transposed});
    check_gemv<double>(1031, 4, {2, 1, transposed});
  }
}

TEST_CASE("gemv keeps an infinity to its own row, and gives 0 for products of -0", "[kernels]") {
  ON_BOTH_KINDS();
  const std::size_t length = GENERATE(5U, 8U, 13U);
  std::vector<float> a(32 * length, -0.0f);
  std::vector<float> expected(32);
  a[3 * length] = expected[3] = INFINITY;
  const Array<float> x(std::vector<float>(length, 1));
  CHECK_SAME(gemv(Array<float, 2>(Shape{32, x.size()}, a), x).to_vector(), expected);
}

TEST_CASE("matrices that do not fit together are refused") {
  const Array<float, 2> a(Shape{2, 3}, std::array{1.0f, 2.0f, 3.0f, 4.0f, 5.0f, 6.0f});
  const Array<float> x{1, 10, 100};
  CHECK(gemv(a, x).to_vector() == std::vector<float>{321, 654});
  CHECK_REFUSED(gemv(a, x, x), ArgumentError, "2 x 3", "not 3 and 3");
  CHECK_REFUSED(gemv(a, x, x.slice(1, 3)), ArgumentError, "overlaps");
  CHECK_REFUSED(gemv(a, x.clone(test::counterpart())), ArgumentError, "two devices");
  CHECK_REFUSED(transpose(a, a.clone()), ArgumentError, "must be 3 x 2");
  CHECK_REFUSED(transpose(a, a.reshape(3, 2)), ArgumentError, "overlaps");
}
