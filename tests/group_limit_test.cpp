// CL_KERNEL_WORK_GROUP_SIZE may lie below the device's limit, and is known only once a kernel is built.
#include "driver/device_state.hpp"
#include "support/fixed_order.hpp"
#include "support/shim.hpp"
#include "support/test.hpp"

namespace {

/// A GPU of its own, on which no kernel runs groups of more than `most` while this lives.
struct LimitedGpu {
  explicit LimitedGpu(std::size_t most) : limit(most) {}

  test::KernelGroupLimit limit;
  StreamScope scope{current_stream(test::emulated([](Capabilities& has) { has.kind = DeviceKind::gpu; }))};
};

/// The library does not believe a driver that understates the limit.
bool limit_is_heeded() {
  return test::needs(!default_device().state().quirks.understates_kernel_group_size, "a true kernel limit") &&
         test::needs(test::shim_is_linked(), "a static library");
}

void check_stencil_and_transpose() {
  const Shape shape{40, 1100};
  const auto values = test::random_values<float>(shape.size());
  const Array<float, 2> in(shape, values);
  const Array<float, 2> out(shape);
  stencil(in, out, 1, Boundary::constant(0.0f), [](auto w) { return w(-1, 0) - w(0, 1); });
  std::vector<float> differences(values.size());
  std::vector<float> transposed(values.size());
  for (std::size_t at = 0; at < values.size(); ++at) {
    differences[at] = (at < 1100 ? 0 : values[at - 1100]) - (at % 1100 == 1099 ? 0 : values[at + 1]);
    transposed[at % 1100 * 40 + at / 1100] = values[at];
  }
  CHECK_SAME(out.to_vector(), differences);
  CHECK_SAME(transpose(in).to_vector(), transposed);
}

void check_reductions() {
  const auto values = test::random_values<float>(33 * 300);
  const Array<float> x(values);
  CHECK(test::bits(sum(x)) == test::bits(test::sum_in_fixed_order(values)));
  std::vector<float> row_sums;
  for (auto row = values.begin(); row != values.end(); row += 33)
    row_sums.push_back(test::sum_in_fixed_order(std::vector(row, row + 33)));
  const Array<float, 2> matrix = x.reshape(300, 33);
  const Array<float> ones(std::vector(33, 1.0f));
  CHECK_SAME(gemv(matrix, ones).to_vector(), row_sums);
  const Array<float> y(300);
  gemv(transpose(matrix), ones, y, {.transposed = true});
  CHECK_SAME(y.to_vector(), row_sums);
}

void check_scans() {
  auto values = test::random_values<std::uint32_t>(9001);
  const Array<std::uint32_t> x(values);
  const Array<std::uint32_t> sums(x.size());
  inclusive_scan(x, sums);
  std::vector<std::uint32_t> expected(values.size());
  std::inclusive_scan(values.begin(), values.end(), expected.begin());
  CHECK_SAME(sums.to_vector(), expected);

  expected = values;
  std::erase_if(expected, [](std::uint32_t value) { return value >= 1U << 31; });
  CHECK_SAME(copy_if(x, [](auto value) { return value < 1U << 31; }).to_vector(), expected);
  CHECK(histogram(x, 2, 0, 0x1p32).to_vector() == std::vector{std::ssize(expected), x.size() - std::ssize(expected)});

  sort(x);
  std::sort(values.begin(), values.end());
  CHECK_SAME(x.to_vector(), values);
}

}  // namespace

TEST_CASE("stencils and transpositions keep to a kernel's own group limit") {
  if (!limit_is_heeded()) return;
  const LimitedGpu gpu(GENERATE(100U, 16U));
  check_stencil_and_transpose();
}

TEST_CASE("gemv runs where a kernel's group limit is under a team") {
  if (!limit_is_heeded()) return;
  const LimitedGpu gpu(16);
  const Array<float, 2> matrix(Shape{2, 3}, test::iota<float>(6));
  CHECK(gemv(matrix, Array<float>{1, 10, 100}).to_vector() == std::vector<float>{210, 543});
}

TEST_CASE("every algorithm keeps to any group limit", "[.][sweep]") {
  if (!limit_is_heeded()) return;
  const std::size_t most = GENERATE(1U, 31U, 32U, 100U, 255U);
  CAPTURE(most);
  const LimitedGpu gpu(most);
  check_stencil_and_transpose();
  check_reductions();
  check_scans();
}
