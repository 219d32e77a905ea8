/// \file
/// A sparse product has the bits of its documented order for rows of any length, and a malformed matrix is refused.
#include "base/arithmetic.hpp"
#include "support/groups.hpp"
#include "support/test.hpp"

namespace {

using detail::to_size;

template <class T>
T in_runs(const std::vector<T>& terms) {
  std::vector<T> sums(terms.empty() ? 1 : (terms.size() + 63) / 64);
  for (std::size_t k = 0; k < terms.size(); ++k) sums[k / 64] += terms[k];
  return sums.size() == 1 ? sums[0] : in_runs(sums);
}

template <class T>
struct HostMatrix {
  static constexpr int width = 97;
  std::vector<std::int64_t> starts{0};
  std::vector<int> columns;
  std::vector<T> values;

  explicit HostMatrix(const std::vector<int>& lengths) {
    for (const int length : lengths) starts.push_back(starts.back() + length);
    for (const std::uint32_t bits : test::random_values<std::uint32_t>(starts.back()))
      columns.push_back(static_cast<int>(bits % width));
    values = test::random_values<T>(starts.back(), 2);
  }

  [[nodiscard]] CsrMatrix<T> on_device() const { return {{starts.size() - 1, width}, starts, columns, values}; }

  [[nodiscard]] std::vector<T> times(const std::vector<T>& x) const {
    const std::size_t count = x.size() / width;
    std::vector<T> product;
    for (std::size_t at = 0; at < (starts.size() - 1) * count; ++at) {
      std::vector<T> terms;
      for (auto k = to_size(starts[at / count]); k < to_size(starts[at / count + 1]); ++k)
        terms.push_back(values[k] * x[to_size(columns[k]) * count + at % count]);
      product.push_back(in_runs(terms));
    }
    return product;
  }
};

}  // namespace

TEMPLATE_TEST_CASE("a sparse product keeps its order for rows of any length", "[kernels]", float, double) {
  ON_BOTH_KINDS();
  if (std::same_as<TestType, double> && !test::needs(current_device().capabilities().fp64, "double")) return;
  std::vector<int> lengths{0, 3, 64, 1, 0, 63, 27, 27, 27, 64, 64};
  lengths.resize(300);
  if (GENERATE(false, true)) lengths.insert(lengths.end(), {65, 2, 128, 4096, 0, 4097, 5});
  const HostMatrix<TestType> rows(lengths);
  const CsrMatrix<TestType> a = rows.on_device();
  const Array<TestType> x(test::random_values<TestType>(a.extent(1), 3));
  CHECK_SAME(matmul(a, x).to_vector(), rows.times(x.to_vector()));
  if (!std::same_as<TestType, float>) return;
  const Array<TestType, 2> block(Shape{a.extent(1), 3}, test::random_values<TestType>(3 * a.extent(1), 4));
  CHECK_SAME(matmul(a, block).to_vector(), rows.times(block.to_vector()));
}

TEST_CASE("a sparse product takes views, and sees values that have changed") {
  HostMatrix<float> rows({5, 70, 0, 9});
  const CsrMatrix<float> a({4, HostMatrix<float>::width}, Array<std::int64_t>(rows.starts), Array<int>(rows.columns),
                           Array<float>(rows.values));
  a.values()[6] = rows.values[6] = 12;
  const auto x = Array<float, 2>(Shape{2, a.extent(1)}, test::random_values<float>(2 * a.extent(1))).permuted({1, 0});
  const Array<float, 2> y = Array<float, 2>(Shape{4, 5}).section(Range{3, -1, -1}, Range{0, 4, 2});
  matmul(a, x, y);
  CHECK_SAME(y.to_vector(), rows.times(x.to_vector()));
  CHECK(a.starts().to_vector() == std::vector{0, 5, 75, 75, 84});
}

TEST_CASE("a sparse matrix may have no rows or no entries") {
  ON_BOTH_KINDS();
  const Array<float> x(HostMatrix<float>::width);
  CHECK(matmul(HostMatrix<float>({}).on_device(), x).size() == 0);
  const Array<float> y{1, 2};
  matmul(HostMatrix<float>({0, 0}).on_device(), x, y);
  CHECK(y.to_vector() == std::vector<float>{0, 0});
}

TEST_CASE("a malformed sparse matrix is refused with its row") {
  const auto make = [](const std::vector<int>& starts, const std::vector<int>& columns, std::size_t values = 4) {
    return CsrMatrix<float>({3, 5}, starts, columns, std::vector<float>(values));
  };
  const std::vector columns{0, 4, 2, 1};
  CHECK_REFUSED(make({0, 2, 4}, columns), ArgumentError, "3 rows need 4 starts");
  CHECK_REFUSED(make({1, 2, 3, 5}, columns), ArgumentError, "row 0 starts at 1", "from 0");
  CHECK_REFUSED(make({0, 3, 2, 4}, columns), ArgumentError, "row 1 starts at 3", "at 2");
  CHECK_REFUSED(make({0, 9, 9, 9}, columns), ArgumentError, "row 0 ends at 9", "4 entries");
  CHECK_REFUSED(make({0, 1, 2, 3}, columns), ArgumentError, "last row ends at 3", "4 entries");
  CHECK_REFUSED(make({0, 2, 2, 4}, {0, 4, 5, -1}), ArgumentError, "row 2", "column 5");
  CHECK_REFUSED(make({0, 2, 2, 4}, {0, -1, 1, 1}), ArgumentError, "row 0", "column -1");
  CHECK_REFUSED(make({0, 2, 2, 4}, columns, 3), ArgumentError, "4 columns and 3 values");
  const CsrMatrix<float> a = make({0, 2, 2, 4}, columns);
  const Array<float> x(5);
  CHECK_REFUSED(matmul(a, x.slice(0, 4)), ArgumentError, "3 x 5", "array of 4");
  CHECK_REFUSED(matmul(a, x, x.slice(0, 3)), ArgumentError, "overlaps");
}

TEST_CASE("a sparse product over a group has the bits of one device", "[ranks]") {
  ON_EACH_GROUP();
  constexpr int width = HostMatrix<float>::width;
  const HostMatrix<float> rows(GENERATE(std::vector{5, 70, 0, 9, 1, 0, 0, 3}, std::vector{2}, std::vector{0, 0}));
  const PartitionedCsrMatrix<float> a(group, rows.on_device());
  const PartitionedArray<float> x(group, test::random_values<float>(width, 3));
  const PartitionedArray<float> y(group, a.extent(0));
  y.fill(1);
  const Graph product = capture([&] { matmul(a, x, y); });
  product.run();
  CHECK_SAME(y.to_vector(), rows.times(x.to_vector()));
  copy(Array(test::random_values<float>(width, 5)), x);
  CHECK_SAME(x.to_vector(), test::random_values<float>(width, 5));
  product.run();
  CHECK_SAME(y.to_vector(), rows.times(x.to_vector()));
  const PartitionedArray<float, 2> block(group, {width, 3}, test::random_values<float>(3 * width, 4));
  const Array<float, 2> image(Shape{a.extent(0), 3});
  copy(matmul(a, block), image);
  CHECK_SAME(image.to_vector(), rows.times(block.to_vector()));
}

TEST_CASE("a banded matrix over a group sends only halos") {
  const DeviceGroup group({default_device(), default_device(), default_device()});
  constexpr int width = HostMatrix<float>::width;
  HostMatrix<float> rows(std::vector(width, 3));
  for (int k = 0; k < 3 * width; ++k) rows.columns[to_size(k)] = std::clamp(k / 3 + k % 3 - 1, 0, width - 1);
  const PartitionedCsrMatrix<float> a(group, rows.on_device());
  a.values(0)[1] = rows.values[1] = 12;
  const PartitionedArray<float> x(group, test::random_values<float>(width), Halo{GENERATE(0, 1)});
  const PartitionedArray<float> y(group, width);
  const std::int64_t before = group.bytes_sent();
  matmul(a, x, y);
  CHECK(group.bytes_sent() - before == 4 * 4);
  CHECK_SAME(y.to_vector(), rows.times(x.to_vector()));
}

TEST_CASE("a sparse product over a group refuses what does not match") {
  const DeviceGroup group({default_device(), default_device()});
  constexpr int width = HostMatrix<float>::width;
  const HostMatrix<float> rows(std::vector(width, 1));
  CHECK_REFUSED(PartitionedCsrMatrix<float>(group, {width, width}, [&](const Range&) { return rows.on_device(); }),
                ArgumentError, "rows 0 to", "got 97 x 97");
  const PartitionedCsrMatrix<float> a(group, rows.on_device());
  const PartitionedArray<float> x(group, width);
  CHECK_REFUSED(matmul(a, x, x), ArgumentError, "also the input");
  CHECK_REFUSED(matmul(a, x, PartitionedArray<float>(group, 5)), ArgumentError, "97 x 97", "output of 5");
  CHECK_REFUSED(matmul(a, x, PartitionedArray<float>(DeviceGroup({default_device()}), width)), ArgumentError,
                "two groups");
  const PartitionedArray<float, 2> blocks(group, {width, 2}, Halo{}, Blocks{1, 2});
  CHECK_REFUSED(matmul(a, blocks, PartitionedArray<float, 2>(group, {width, 2})), ArgumentError, "without Blocks");
}
