// Loops that give work faster than it is done, and the things that they could pile up.
#include <atomic>
#include <deque>
#include <future>
#include <gridloom/interop.hpp>

#include "base/recently_used.hpp"
#include "support/shim.hpp"
#include "support/test.hpp"

using namespace std::chrono_literals;
using test::increment;

TEST_CASE("a loop is slowed to the pace of its host functions") {
  const Stream stream;
  std::atomic<int> ran = 0;
  int deepest = 0;
  for (int given = 1; given <= 40000; ++given) {
    call(stream, [&] {
      if (++ran % 32 == 0) std::this_thread::sleep_for(1ms);
    });
    deepest = std::max(deepest, given - ran);
  }
  stream.wait();
  CHECK(ran == 40000);
  CHECK(deepest <= 16385);
}

TEST_CASE("launches behind a host function that waits for their thread all run, a few thousand at a time") {
  const StreamScope on{Stream()};
  const Array<int> x(1);
  increment(x).wait();
  const std::int64_t before = test::live_objects();
  std::promise<void> release;
  call(on.stream(), [released = release.get_future()] { released.wait(); });
  for (int k = 0; k < 20000; ++k) increment(x);
  CHECK(test::live_objects() <= before);
  test::deepest_backlog();
  release.set_value();
  CHECK(x[0] == 20001);
  CHECK(test::deepest_backlog() <= 5 * 1024);
}

TEST_CASE("a stream that foreign code has seen keeps its pace too") {
  const StreamScope on{Stream()};
  CHECK(interop::queue(on.stream()) != nullptr);
  const Array<int> x(1);
  test::deepest_backlog();
  const Array<int> slow(1 << 22);
  for (int k = 0; k < 10; ++k) increment(slow);
  for (int k = 0; k < 12000; ++k) increment(x);
  CHECK(x[0] == 12000);
  CHECK(test::deepest_backlog() <= 9 * 1024);
}

TEST_CASE("a loop that uploads a temporary for each command is slowed to fit the device") {
  constexpr std::int64_t memory = 16 << 20;
  const std::int64_t count = GENERATE(memory / 128, memory / 16);
  const StreamScope on{
      Stream(test::emulated([](Capabilities& c) { c.memory_bytes = c.max_allocation_bytes = memory; }))};
  const std::vector<int> chunk(static_cast<std::size_t>(count), 1);
  std::atomic<std::int64_t> total = 0;
  std::int64_t most = 0;
  for (int given = 1; given <= 60; ++given) {
    call(
        on.stream(),
        [&](std::span<const int> values) {
          std::this_thread::sleep_for(10ms);
          total += values.back();
        },
        read_only(Array<int>(chunk)));
    most = std::max(most, given - total);
  }
  on.stream().wait();
  CHECK(total == 60);
  CHECK(most * count * 4 <= memory);
}

TEST_CASE("freed memory never passes the device's, however long a host function takes") {
  constexpr std::int64_t memory = 16 << 20;
  const StreamScope on{
      Stream(test::emulated([](Capabilities& c) { c.memory_bytes = c.max_allocation_bytes = memory; }))};
  std::atomic<int> given = 0;
  int given_meanwhile = 0;
  call(on.stream(), [&] {
    std::this_thread::sleep_for(2s);
    given_meanwhile = given;
  });
  for (const std::vector<int> chunk(memory / 16); given < 12; ++given) Array<int>(chunk).fill(1);
  on.stream().wait();
  CHECK(given_meanwhile <= 4);
}

TEST_CASE("temporaries behind a foreign event do not hold up the thread that is to set it") {
  constexpr std::int64_t memory = 64 << 20;
  const StreamScope on{
      Stream(test::emulated([](Capabilities& c) { c.memory_bytes = c.max_allocation_bytes = memory; }))};
  cl_event gate = clCreateUserEvent(interop::context(current_device()), nullptr);
  const Array<int> last(1);
  interop::enqueue(
      {}, [&](cl_command_queue queue, const auto&) { clEnqueueBarrierWithWaitList(queue, 1, &gate, nullptr); });
  for (int k = 0; k < 12; ++k) copy(Array<int>(std::vector<int>(memory / 128, k)).slice(0, 1), last);
  clSetUserEventStatus(gate, CL_COMPLETE);
  clReleaseEvent(gate);
  CHECK(last[0] == 11);
}

TEST_CASE("a loop that makes a stream for each command is slowed") {
  std::deque<Event> unfinished;
  std::size_t most = 0;
  const Array<int> slow(1 << 20);
  for (int k = 0; k < 3000; ++k) {
    const StreamScope on{Stream()};
    unfinished.push_back(slow.fill(k));
    while (!unfinished.empty() && unfinished.front().done()) unfinished.pop_front();
    most = std::max(most, unfinished.size());
  }
  CHECK(slow[0] == 2999);
  CHECK(most <= 2100);
}

TEST_CASE("a cache drops what is used once, and grows for what comes back") {
  detail::RecentlyUsed<int> cache(4);
  const auto misses = [&](int first, int last) {
    int count = 0;
    for (int key = first; key < last; ++key) {
      int& value = *cache.find_or_add(std::to_string(key));
      count += std::exchange(value, key) == key ? 0 : 1;
    }
    return count;
  };
  const std::weak_ptr<int> early = cache.find_or_add("early");
  const std::shared_ptr<int> in_use = cache.find_or_add("in use");
  *in_use = 5;
  CHECK(misses(1, 5) == 4);
  CHECK(misses(1, 5) == 0);
  CHECK((early.expired() && *in_use == 5));
  CHECK(misses(100, 150) == 50);
  CHECK(misses(100, 150) == 46);
  CHECK(misses(100, 150) == 0);
}

// Each kernel takes a driver a moment to compile.
TEST_CASE("a constant that changes at every step leaves a bounded number of kernels", "[.][sweep]") {
  const Array<int> x(1);
  const std::int64_t before = test::live_objects();
  for (int step = 0; step < 400; ++step) parallel_for(1, [&](auto i) { x[i] += constant(step); });
  CHECK(x[0] == 399 * 200);
  CHECK(test::live_objects() <= before + 2 * 256 + 100);
}

TEST_CASE("many borrowed views are alive at once, and overlaps among them are still found") {
  constexpr std::size_t count = 20000;
  std::vector<int> values(8 * count);
  const std::span<int> all(values);
  std::vector<Array<int>> writers;
  std::vector<Array<const int>> readers{borrow(std::span<const int>(all.subspan(4 * count, 2 * count)))};
  for (std::size_t k = 0; k < count; ++k) {
    writers.push_back(borrow(all.subspan(4 * k, 3)));
    readers.push_back(borrow(std::span<const int>(all.subspan(4 * count + k, 1 + k % 50))));
  }
  CHECK_REFUSED(borrow(all.subspan(4002, 2)), ArgumentError, "overlaps");
  CHECK_REFUSED(borrow(all.subspan(6 * count - 1, 2)), ArgumentError, "overlaps");
  borrow(all.subspan(4003, 1)).fill(1);
  borrow(all.subspan(6 * count, 1)).fill(2);
  borrow(all.subspan(4001, 1)).fill(3);
  CHECK(writers[1000].to_vector() == std::vector{0, 3, 0});
  writers.clear();
  readers.clear();
  CHECK(sum(borrow(values)) == 6);
}

TEST_CASE("each of many failed host functions keeps its own exception") {
  const Stream stream;
  std::vector<Event> events(5000);
  for (std::size_t k = 0; k < events.size(); ++k)
    events[k] = call(stream, [k] { throw std::logic_error(std::to_string(k)); });
  CHECK_REFUSED(stream.wait(), std::logic_error, "0");
  CHECK_REFUSED(events[4321].wait(), std::logic_error, "4321");
  stream.wait();
}
