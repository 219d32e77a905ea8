#include <gridloom/interop.hpp>

#include "driver/device_state.hpp"
#include "support/test.hpp"

namespace {

/// out = in + 1, slowly enough that a missing wait shows.
Event slow_increment(const Array<const int>& in, const Array<int>& out) {
  static const Kernel kernel = Program::from_source(R"(#include <gridloom/grid.cl>
    kernel void k(loom_space space, global const int* in, global int* out) {
      LOOM_FOR(space, i) {
        for (volatile int spin = 0; spin < 2000; ++spin) {}
        out[i] = in[i] + 1;
      }
    })")
                                   .kernel("k");
  return kernel(in.size(), in, out);
}

/// Holds the current stream's use of an array back until it is opened.
class Gate {
 public:
  explicit Gate(const Array<int>& written) : event_(clCreateUserEvent(interop::context(written.device()), nullptr)) {
    interop::enqueue({{written, Access::read_write}}, [&](cl_command_queue queue, const auto&) {
      clEnqueueBarrierWithWaitList(queue, 1, &event_, nullptr);
    });
  }
  ~Gate() { clReleaseEvent(event_); }
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;

  void open() const { clSetUserEventStatus(event_, CL_COMPLETE); }

 private:
  cl_event event_;
};

}  // namespace

TEST_CASE("reads and writes are ordered across streams") {
  ON_BOTH_KINDS();
  const std::array<Stream, 3> streams;
  const Array<int> a(1000);
  const Array<int> b(1000);
  const auto on = [&](std::size_t stream, const auto& work) {
    const StreamScope scope(streams[stream % 3]);
    work();
  };
  for (std::size_t round = 0; round < 40; ++round) {
    on(round, [&] { slow_increment(a, b); });
    on(round + 1, [&] { a.fill(-100); });
    on(round + 2, [&] { copy(b, a); });
  }
  CHECK_SAME(a.to_vector(), std::vector(1000, 40));
}

TEST_CASE("work waits only for the bytes that it touches") {
  if (!test::needs(default_device().state().quirks.shares_buffers, "buffers that queues may share")) return;
  const Array<int> x(4096);
  current_stream().wait();
  const Stream first;
  const Stream second;
  const StreamScope on_first(first);
  const Gate gate(x.slice(0, 2048));
  const StreamScope on_second(second);
  x.slice(2048, 4096).fill(1).wait();
  const Event overlapping = x.slice(2047, 2049).fill(2);
  CHECK_FALSE(overlapping.done());
  gate.open();
  CHECK(x.slice(2046, 2050).to_vector() == std::vector{0, 2, 2, 1});
  CHECK(overlapping.done());
}

TEST_CASE("a stream waits for an event of another") {
  const Array<int> x(1);
  const Stream other;
  const Gate gate(x);
  other.wait(current_stream().record());
  const Event behind = other.record();
  CHECK_FALSE(behind.done());
  gate.open();
  behind.wait();
  CHECK(behind.done());
}

TEST_CASE("an array and its stream may be dropped while a kernel uses them") {
  ON_BOTH_KINDS();
  const Array<int> out(5000);
  for (int round = 0; round < 10; ++round) {
    {
      const StreamScope scope(Stream{});
      slow_increment(Array<int>(std::vector(5000, round)), out);
    }
    Array<int>(5000).fill(-1);
    CHECK_SAME(out.to_vector(), std::vector(5000, round + 1));
  }
}

TEST_CASE("events of a timing stream tell device time") {
  const Array<int> x(5000);
  CHECK_REFUSED(slow_increment(x, x).seconds(), ArgumentError, "timing");
  const StreamScope scope(Stream{{.timing = true}});
  const Event first = slow_increment(x, x);
  const Event second = slow_increment(x, x);
  if (!test::needs(default_device().capabilities().timers, "timers")) return;
  CHECK(second.seconds() > 0);
  CHECK(second.seconds_since(first) >= second.seconds());
}

TEST_CASE("foreign commands on an exposed buffer are ordered with gridloom's") {
  ON_BOTH_KINDS();
  const Array<int> x(test::iota<int>(100));
  const Array<int> tail = x.slice(90, 100);
  const int value = 7;
  CHECK(x[99] == 99);
  REQUIRE(clEnqueueFillBuffer(interop::queue(current_stream()), interop::buffer(tail), &value, sizeof(int),
                              sizeof(int) * static_cast<std::size_t>(interop::offset(tail)), 10 * sizeof(int), 0,
                              nullptr, nullptr) == CL_SUCCESS);
  CHECK(x[99] == 7);
  CHECK(x[89] == 89);
  cl_event event = interop::retained_event(slow_increment(x, x));
  CHECK(clWaitForEvents(1, &event) == CL_SUCCESS);
  clReleaseEvent(event);
}

TEST_CASE("a caller's context, queue and buffer are adopted") {
  cl_device_id id = interop::device_id(default_device());
  cl_context context = clCreateContext(nullptr, 1, &id, nullptr, nullptr, nullptr);
  cl_command_queue queue = clCreateCommandQueue(context, id, 0, nullptr);
  std::array values{1, 2, 3};
  cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof(values), values.data(), nullptr);
  {
    const StreamScope scope(interop::adopt(queue));
    CHECK(current_device() == interop::adopt(context, id));
    const Array<int> x = interop::adopt<int>(current_device(), buffer, 3);
    slow_increment(x, x);
    CHECK_REFUSED(interop::adopt<int>(current_device(), buffer, 4), ArgumentError, "16 bytes");
    CHECK_REFUSED(interop::adopt<int>(default_device(), buffer, 3), ArgumentError, "another context");
  }
  clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof(values), values.data(), 0, nullptr, nullptr);
  CHECK(values == std::array{2, 3, 4});
  clReleaseMemObject(buffer);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
}
