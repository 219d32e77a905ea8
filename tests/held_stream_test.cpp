#include <atomic>
#include <future>
#include <gridloom/interop.hpp>

#include "queue/queue.hpp"
#include "support/test.hpp"

namespace {

void add_one(const Array<int>& from, const Array<int>& to) {
  parallel_for(from.size(), [&](auto i) { to[i] = from[i] + 1; });
}

}  // namespace

TEST_CASE("a wait may come before its record, on one thread", "[kernels]") {
  ON_BOTH_KINDS();
  const Array<int> x(3000);
  const Array<int> y(3000);
  const Array<std::int64_t> total(1);
  const Stream producer;
  const Stream consumer;
  const ReusableEvent ready;
  Event consumed;
  ready.wait(consumer);
  {
    const StreamScope on(consumer);
    const Array<int> temporary(3000);
    add_one(x, temporary);
    copy(temporary, y);
    sum(y, into(total));
    consumed = consumer.record();
  }
  CHECK(!consumed.done());
  x[0] = 1000;
  {
    const StreamScope on(producer);
    x.slice(1, 3000).fill(5);
  }
  current_device().wait();
  ready.record(producer);
  CHECK(total[0] == 1001 + 2999 * 6);
  CHECK(y[1] == 6);
}

TEST_CASE("waits pair with records in order, whichever side runs ahead", "[kernels]") {
  const int order = GENERATE(0, 1, 2);
  const int count = test::simulated() ? 5 : 200;
  const Array<int> buffer(1);
  const Array<int> results(count);
  const ReusableEvent full;
  const ReusableEvent empty;
  const auto produce = [&] {
    const StreamScope on{Stream()};
    for (int item = 0; item < count; ++item) {
      if (item > 0) empty.wait(on.stream());
      buffer.fill(item - 1);
      full.record(on.stream());
    }
  };
  const auto consume = [&] {
    const StreamScope on{Stream()};
    for (int item = 0; item < count; ++item) {
      full.wait(on.stream());
      add_one(buffer, results.slice(item, item + 1));
      empty.record(on.stream());
    }
  };
  auto producer = std::async(order == 2 ? std::launch::async : std::launch::deferred, produce);
  if (order == 0) producer.wait();
  consume();
  if (order == 1) producer.wait();
  CHECK(results.to_vector() == test::iota<int>(count));
}

TEST_CASE("a host wait blocks until its record, and one record can serve several waits") {
  const ReusableEvent ready(2);
  const Stream first;
  const Stream second;
  std::atomic<int> value = 0;
  auto seen = std::async(std::launch::async, [&] {
    ready.wait();
    return value.load();
  });
  CHECK(seen.wait_for(std::chrono::milliseconds(20)) == std::future_status::timeout);
  ready.wait(second);
  int also_seen = 0;
  call(second, [&] { also_seen = value; });
  call(first, [&] { value = 7; });
  ready.record(first);
  second.wait();
  CHECK((seen.get() == 7 && also_seen == 7));
  CHECK_REFUSED(ReusableEvent(0), ArgumentError, "at least one");
}

TEST_CASE("a wait whose event ends without a record fails, and the stream goes on") {
  const Stream stream;
  ReusableEvent().wait(stream);
  CHECK_REFUSED(stream.wait(), ArgumentError, "record 1", "ended without it");
  const ReusableEvent own;
  own.wait(stream);
  own.record(stream);
  CHECK_REFUSED(stream.wait(), ArgumentError, "made itself");
  const StreamScope on(stream);
  CHECK(sum(Array<int>{1, 2}) == 3);
}

TEST_CASE("a borrowed view that parked work writes is up to date when it ends") {
  ON_BOTH_KINDS();
  std::vector<int> values{1, 2};
  const ReusableEvent ready;
  const StreamScope on{Stream()};
  ready.wait(on.stream());
  std::future<Event> recorded;
  {
    const Array<int> view = borrow(values);
    add_one(view, view);
    recorded = std::async(std::launch::async, [&] { return ready.record(Stream()); });
  }
  CHECK(values == std::vector{2, 3});
}

TEST_CASE("a host function runs in its stream's order, and is ordered by its arrays", "[kernels]") {
  ON_BOTH_KINDS();
  const Array<int> x{1, 2, 3};
  const Array<int> y(3);
  const PinnedArray<int> pinned(3);
  const Stream stream(StreamOptions{.timing = true});
  std::promise<void> release;
  std::vector<int> seen;
  call(stream, [started = release.get_future()] { started.wait(); });
  add_one(x, x);
  const auto reverse = [](std::span<const int> from, std::span<int> to) {
    std::reverse_copy(from.begin(), from.end(), to.begin());
  };
  call(stream, reverse, read_only(x), y);
  add_one(y, y);
  x.fill(0);
  const StreamScope on(stream);
  const Event copied = copy(y, pinned);
  const Event last = call(
      stream, [&](std::span<const int> values) { seen.assign(values.begin(), values.end()); }, read_only(pinned));
  CHECK(!last.done());
  release.set_value();
  interop::enqueue({{y, Access::read}}, [&](cl_command_queue, const std::vector<cl_mem>&) { CHECK(last.done()); });
  last.wait();
  CHECK(seen == std::vector{5, 4, 3});
  CHECK(copied.seconds() >= 0);
  CHECK(x.to_vector() == std::vector{0, 0, 0});
}

TEST_CASE("a host function's exception reaches the next wait, and what would deadlock is refused") {
  const Stream stream;
  const Array<int> x{1, 2};
  const Event failed = call(stream, [] { throw std::logic_error("broken"); });
  CHECK_REFUSED(stream.wait(), std::logic_error, "broken");
  stream.wait();
  CHECK_REFUSED(failed.wait(), std::logic_error, "broken");
  CHECK_REFUSED(call(stream, [&] { static_cast<void>(x.host()); }).wait(), ArgumentError, "use an Array", "call()");
  CHECK_REFUSED(call(stream, [&] { x.fill(0); }).wait(), ArgumentError, "launch");
  CHECK_REFUSED(call(stream, [&] { stream.wait(); }).wait(), ArgumentError, "cannot wait");
  CHECK_REFUSED(call(
                    stream, [](auto, auto) {}, x, x),
                ArgumentError, "overlap");
  CHECK(sum(x) == 3);
  const Array<int> apart(test::counterpart(), 1);
  const auto half_done = [](std::span<int> values) {
    values[0] = 7;
    throw DeviceError("broken");
  };
  CHECK_REFUSED(call(stream, half_done, apart).wait(), DeviceError, "broken");
  CHECK(apart[0] == 7);
}

TEST_CASE("a host function may hold the last handle to borrowed or pinned memory") {
  ON_BOTH_KINDS();
  std::vector<int> values{1, 2};
  const StreamScope on{Stream()};
  const Stream other;
  const Array<int> flag(1);
  std::promise<void> release;
  Event last;
  {
    const Array<int> view = borrow(values);
    const PinnedArray<int> pinned(1);
    call(
        on.stream(),
        [view, pinned, released = release.get_future()](std::span<int> span, std::span<int>) {
          released.wait();
          span[0] = static_cast<int>(view.size() + pinned.size());
        },
        view, pinned);
    add_one(view, view);
    const StreamScope elsewhere(other);
    add_one(view, view);
    last = flag.fill(1);
  }
  release.set_value();
  SECTION("a wait sees the result") {
    last.wait();
    CHECK(values[0] == 5);
  }
  SECTION("so does a poll") {
    while (!last.done()) std::this_thread::yield();
    CHECK(values[0] == 5);
  }
  SECTION("and a later host function") {
    std::promise<int> seen;
    call(other, [&] { seen.set_value(values[0]); });
    CHECK(seen.get_future().get() == 5);
    other.wait();
  }
  SECTION("and a read of what followed, when that is already complete") {
    other.queue()->settle(last.mark().position);
    CHECK(flag[0] == 1);
    CHECK(values[0] == 5);
  }
  SECTION("and a new view") { CHECK(borrow(values)[0] == 5); }
  on.stream().wait();
  other.wait();
  CHECK(values == std::vector{5, 4});
}

TEST_CASE("the end of a borrowed view keeps its data, and leaves a host function's exception to the next wait") {
  ON_BOTH_KINDS();
  std::vector<int> values{1, 2};
  const StreamScope on{Stream()};
  call(on.stream(), [] { throw std::logic_error("broken"); });
  borrow(values).fill(3);
  CHECK(values == std::vector{3, 3});
  CHECK_REFUSED(on.stream().wait(), std::logic_error, "broken");
}

TEST_CASE("a stream waits for another device's event without blocking the host") {
  std::promise<void> release;
  const Event gate = call(Stream(test::counterpart()), [&] { release.get_future().wait(); });
  const StreamScope on{Stream()};
  on.stream().wait(gate);
  const Array<int> x(1);
  CHECK(!x.fill(4).done());
  release.set_value();
  CHECK(x[0] == 4);
}

TEST_CASE("work is left held back at exit", "[.]") {
  static const ReusableEvent never;
  const StreamScope on{Stream()};
  call(on.stream(), [] {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    throw std::logic_error("the function ran");
  });
  never.wait(on.stream());
  CHECK(!Array<int>(5).fill(1).done());
}

TEST_CASE(
    "a program that ends runs its host functions and tells of their failures, and does not hang on a missing record") {
  const test::Outcome outcome = test::run_child("work is left held back at exit");
  CHECK((outcome.status == 0 && outcome.output.find("the function ran") != std::string::npos));
}

TEST_CASE("large transfers from ordinary memory arrive whole, from several threads") {
  const Device device = default_device().is_cpu() ? test::counterpart() : default_device();
  const auto round_trip = [&](std::uint64_t seed) {
    const auto values = test::random_values<std::uint8_t>((11 << 20) + 7 * static_cast<std::int64_t>(seed), seed);
    const Array<std::uint8_t> room(device, values.size() + 4);
    copy(values, room.slice(3, values.size() + 3));
    return room.slice(3, values.size() + 3).to_vector() == values && room[2] == 0 && room[values.size() + 3] == 0;
  };
  auto other = std::async(std::launch::async, round_trip, 1);
  CHECK(round_trip(0));
  CHECK(other.get());
}
