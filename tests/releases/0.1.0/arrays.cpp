/// \file
/// Devices, arrays, streams, pipelines, and other OpenCL code beside them.
#include <algorithm>
#include <numeric>

#include <gridloom/array.hpp>
#include <gridloom/device.hpp>
#include <gridloom/error.hpp>
#include <gridloom/host_function.hpp>
#include <gridloom/host_span.hpp>
#include <gridloom/interop.hpp>
#include <gridloom/memory.hpp>
#include <gridloom/pinned_array.hpp>
#include <gridloom/pipeline.hpp>
#include <gridloom/reusable_event.hpp>
#include <gridloom/space.hpp>
#include <gridloom/stream.hpp>

#include "check.hpp"

namespace {

using namespace gridloom;

void choose_devices() {
  const Device device = default_device();
  CHECK(std::ranges::count(devices(), device) == 1 && std::ranges::count(similar_devices(device), device) == 1);
  CHECK(select_device("0") == devices()[0] && select_device(device.name()).name() == device.name());
  CHECK(std::ranges::count(platforms(), device.platform_name(), &Platform::name) >= 1);
  CHECK(!device.vendor().empty() && !device.driver_version().empty() && device.opencl_version().starts_with("OpenCL"));
  CHECK(device.is_cpu() == (device.kind() == DeviceKind::cpu) && !device.has_extension("cl_abacus"));
  CHECK_THROWS(DeviceError, select_device("abacus"));

  Capabilities claimed = device.capabilities();
  claimed.kind = DeviceKind::gpu;
  claimed.compute_units = 77;
  const Device gpu = emulate(device, claimed);
  CHECK(gpu != device && gpu.is_gpu() && gpu.capabilities().compute_units == 77);
  CHECK(gpu.known_defects() == device.known_defects());
  set_default_device(gpu);
  CHECK(current_device() == gpu && Array<int>(1).device() == gpu);
  set_default_device(device);
  CHECK(Array<int>{1, 2}.clone(gpu).to_vector() == Ints{1, 2});
  device.wait();
}

void make_arrays() {
  const Device device = current_device();
  const Ints six{0, 1, 2, 3, 4, 5};
  CHECK(Array<int>().empty() && Array<int>(2).to_vector() == Ints{0, 0} && Array<int>{2}.to_vector() == Ints{2});
  CHECK(Array(six).to_vector() == six && Array<int>(device, six).size() == 6 && Array<int>(device, 2).size() == 2);
  CHECK(Array<int>::uninitialized(3).size() == 3 && Array<int, 2>::uninitialized(device, {2, 3}).size() == 6);
  CHECK(Array<int, 3>(device, {1, 2, 3}, six)(0, 1, 2) == 5 && Array<bool>{true}.to_vector() == std::vector{true});

  const Array<int, 2> a({2, 3}, six);
  CHECK(a.shape() == Shape(2, 3) && a.extent(1) == 3 && a.size_bytes() == 24 && a.device() == device);
  CHECK(a.row(1).to_vector() == Ints{3, 4, 5} && a.slice(1, 2).shape() == Shape(1, 3));
  CHECK(a.reshape(3, 2)(2, 0) == 4 && a.reshape<3>(Shape{1, 6, 1}).extent(1) == 6);
  const Array<const int, 2> before = a.clone();
  const Array<int> flat = a.flatten();
  flat[0] = 10;
  a(0, 1) += 10;
  auto third = flat.ref(2);
  third = 12;
  swap(flat[3], flat[4]);
  flat.slice(5, 6).fill(15).wait();
  const int first = flat[0];
  CHECK(first == 10 && a.to_vector() == Ints{10, 11, 12, 4, 3, 15} && before.to_vector() == six);
  CHECK_THROWS(ArgumentError, flat[6]);
  CHECK_THROWS(ArgumentError, flat.slice(2, 7));
  CHECK_THROWS(OutOfMemory, Array<char>(std::int64_t{1} << 50));

  copy(six, a);
  copy(flat.slice(0, 4), flat.slice(1, 5)).wait();
  Ints back(6);
  copy(a, back);
  CHECK(back == Ints{0, 0, 1, 2, 3, 5});

  std::ranges::fill(flat.host_overwrite(), 1);
  flat.host()[2] = 7;
  const HostSpan<const int> seen = flat.host_read();
  CHECK(seen.size() == 6 && !seen.empty() && *seen.data() == 1 && std::accumulate(seen.begin(), seen.end(), 0) == 12);

  borrow(back).fill(9);
  CHECK(back == Ints(6, 9) && borrow(device, six)[5] == 5);
  CHECK(memory_usage().used_bytes >= 48);
  release_pooled_memory();
  release_pooled_memory(device);
  CHECK(memory_usage(device).pooled_bytes == 0);
}

void use_streams() {
  const Device device = current_device();
  const Stream timed(StreamOptions{.timing = true});
  const Stream other;
  const PinnedArray<int> pinned(4);
  const Array<int> x(4);
  const Array<int> y(4);
  std::ranges::fill(pinned.host(), 3);
  {
    const StreamScope scope(timed);
    CHECK(scope.stream() == timed && scope.outer() == nullptr && current_stream() == timed);
    const Event up = copy(pinned, x);
    const Event across = copy(x, y);
    CHECK(up.seconds() >= 0 && across.seconds_since(up) >= 0 && up.done());
    other.wait(across);
  }
  CHECK(current_stream(device) != timed && Stream(device).device() == Stream(device, {.timing = true}).device());
  const auto add = [](std::span<const int> from, std::span<int> to) { to[1] += from[1]; };
  call(other, add, read_only(x), y).wait();
  copy(y.slice(1, 2), pinned.slice(0, 1));
  CHECK(pinned.host_read()[0] == 6 && pinned.size() == 4 && PinnedArray<int>(device, 1).device() == device);
  Event(std::vector{timed.record(), other.record(), Event()}).wait();

  Ints order;
  const ReusableEvent once;
  once.wait(other);
  call(other, [&] { order.push_back(2); });
  call(timed, [&] { order.push_back(1); });
  once.record(timed).wait();
  other.wait();
  const ReusableEvent twice(2);
  twice.record(timed);
  twice.wait();
  twice.wait();
  CHECK(order == Ints{1, 2});
}

void run_pipelines() {
  Ints seen;
  Pipeline line(2, [] { return Array<int>(1); });
  line.host("ask", [](Array<int>& /*slot*/, std::int64_t item) { return item < 5; }, {.workers = 2})
      .device("fill", [](Array<int>& slot, std::int64_t item) { return slot.fill(static_cast<int>(item)); })
      .device(
          "rest", [](Array<int>& /*slot*/) {}, current_device())
      .host("read", [&](Array<int>& slot) { seen.push_back(slot[0]); });
  const PipelineReport report = line.run(2);
  CHECK(report.items == 2 && report.stages.at(1).name == "fill" && !to_string(report).empty());
  CHECK(line.run().items == 5 && line.run(1, {.threads = 1}).items == 1 && line.run({.threads = 2}).items == 5);
  CHECK(seen == Ints{0, 1, 0, 1, 2, 3, 4, 0, 0, 1, 2, 3, 4} && line.depth() == 2 && line.slot(1)[0] == 3);
  line.cancel();
  CHECK_THROWS(Cancelled, line.run(2));

  bool caught = false;
  try {
    Pipeline<int>(1).host("fail", [](int& slot) { slot = Ints(3, slot + 1).at(static_cast<std::size_t>(slot)); }).run();
  } catch (const PipelineError& error) {
    caught = error.stage() == "fail" && error.item() == 3;
    CHECK_THROWS(std::out_of_range, std::rethrow_exception(error.cause()));
  }
  CHECK(caught);
}

void share_with_opencl() {
  const Device device = current_device();
  const Array<int> x{1, 2, 3};
  const Array<int> tail = x.slice(1, 3);
  const auto clear = [&](cl_command_queue queue, const std::vector<cl_mem>& buffers) {
    const int zero = 0;
    const auto at = static_cast<std::size_t>(interop::offset(tail)) * sizeof zero;
    CHECK(clEnqueueFillBuffer(queue, buffers[0], &zero, sizeof zero, at, sizeof zero, 0, nullptr, nullptr) == 0);
  };
  const interop::Use use(tail, Access::read_write);
  CHECK(use.access == Access::read_write && !use.read_only);
  if (cl_event event = interop::retained_event(interop::enqueue({use}, clear))) CHECK(clReleaseEvent(event) == 0);
  CHECK(x.to_vector() == Ints{1, 0, 3});
  const Array<int> whole = interop::adopt<int>(device, interop::buffer(x), interop::offset(x) + 3);
  CHECK(whole[whole.size() - 1] == 3);

  const Device adopted = interop::adopt(interop::context(device), interop::device_id(device));
  const Stream stream = interop::adopt(interop::queue(current_stream()));
  CHECK(adopted.name() == device.name() && interop::queue(stream) == interop::queue(current_stream()));
}

void all_checks() {
  choose_devices();
  make_arrays();
  use_streams();
  run_pipelines();
  share_with_opencl();
}

}  // namespace

int main(int argc, char** argv) { return run(argc, argv, all_checks); }
