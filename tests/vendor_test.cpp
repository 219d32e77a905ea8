#include "driver/device_state.hpp"
#include "support/test.hpp"

namespace {

/// The algorithms that are built for a GPU's groups, on elements of one type.
template <class T>
void run_algorithms(std::int64_t n) {
  std::vector<T> values = test::random_values<T>(n);
  const Array<T> x(values);
  const Array<T> y(n);
  const auto is_odd = [](auto value) { return value % 2 == 1; };
  CHECK(sum(x) == std::accumulate(values.begin(), values.end(), std::uint64_t{0}));
  CHECK(sum(x, Segments{0, n})[0] == sum(x));
  inclusive_scan(x, y);
  CHECK(y[n - 1] == static_cast<T>(sum(x)));
  CHECK(copy_if(x, is_odd).size() == std::count_if(values.begin(), values.end(), is_odd));
  CHECK(sum(histogram(x, 256, 0, std::numeric_limits<T>::max())) == n);
  CHECK(sum(histogram(x, 1 << 16, 0, std::numeric_limits<T>::max())) == n);
  CHECK(sum(sum(x, Segments(test::iota<int>(n + 1)))) == sum(x));
  CHECK(sum(reduce_by_key(x, x).values) == sum(x));
  copy(x, y);
  sort(y, [](auto a, auto b) { return a < b; });
  sort_by_key(x, Array<int>(n));
  std::sort(values.begin(), values.end());
  CHECK_SAME(x.to_vector(), values);
  CHECK_SAME(y.to_vector(), values);
}

}  // namespace

// scripts/amd_registers.sh compiles the programs that this builds.
TEST_CASE("the algorithms run with the limits of AMD's GPUs", "[.amd]") {
  const Device device = test::emulated([](Capabilities& has) {
    has.kind = DeviceKind::gpu;
    has.max_group_size = 256;
    has.local_memory_bytes = 64 << 10;
  });
  static_cast<detail::VendorPaths&>(device.state().quirks) = {.requirable_group_size = 1024};
  const StreamScope on(current_stream(device));
  run_algorithms<std::uint8_t>(1'000'003);
  run_algorithms<std::uint32_t>(1'000'003);
  run_algorithms<std::uint64_t>(1'000'003);
}

TEST_CASE("no vendor's path is on", "[.no_vendor]") {
  const detail::DeviceState& device = default_device().state();
  CHECK((device.quirks.ptx == 0 && !device.quirks.amdgcn && !device.quirks.earlier_groups_progress &&
         !device.has_shuffles()));
}

TEST_CASE("GRIDLOOM_VENDOR_PATHS=0 turns the vendors' paths off") {
  const test::Variable off("GRIDLOOM_VENDOR_PATHS", "0");
  CHECK(test::run_child("[no_vendor]").status == 0);
}

TEST_CASE("arrays and whole pages lie in host memory", "[.shares]") {
  const Array<int> x(3);
  if (test::needs(!default_device().state().discrete, "memory in common with the host"))
    CHECK(reinterpret_cast<std::uintptr_t>(x.host_read().data()) % 4096 == 0);
  alignas(4096) std::array<int, 1025> memory{};
  for (const std::size_t count : {std::size_t{1024}, memory.size()})
    borrow(std::span(memory).first(count)).fill(static_cast<int>(count));
  CHECK((memory.front() == 1025 && memory.back() == 1025));
}

TEST_CASE("GRIDLOOM_SHARE_MEMORY=1 keeps to the sizes that integrated GPUs need") {
  const test::Variable on("GRIDLOOM_SHARE_MEMORY", "1");
  const test::Outcome outcome = test::run_child("[shares]");
  INFO(outcome.output);
  CHECK(outcome.status == 0);
}
