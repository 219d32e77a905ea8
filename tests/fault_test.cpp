

#include "support/shim.hpp"
#include "support/test.hpp"

namespace {

using test::Failing;

/// Each gives whether its result is right.
bool dot_job() { return dot(Array<int>(test::iota<int>(40000)), Array<int>(std::vector(40000, 2))) == 39999 * 40000; }

bool lambda_job() {
  std::vector<int> values{1, 2, 3};
  const Array<int> y(3);
  const Array<int> x = borrow(values);
  {
    const StreamScope on{Stream()};
    parallel_for(3, [&](auto i) { y[i] += 2 * x[i]; });
  }
  parallel_for(3, [&](auto i) { x[i] += y[i]; });
  return x.to_vector() == std::vector{3, 6, 9};
}

bool sort_job() {
  std::vector<std::uint16_t> values = test::random_values<std::uint16_t>(3000);
  const Array<std::uint16_t> keys(values);
  sort(keys);
  std::sort(values.begin(), values.end());
  return keys.to_vector() == values;
}

bool pipeline_job() {
  struct Slot {
    PinnedArray<int> host{Shape{4}};
    Array<int> device = Array<int>(4);
  };
  std::vector<int> seen;
  Pipeline<Slot> line(2);
  line.host("read", [](Slot& slot, std::int64_t item) { slot.host.host()[0] = static_cast<int>(item); })
      .device("upload", [](Slot& slot) { copy(slot.host, slot.device); })
      .device("compute", [](Slot& slot) { parallel_for(4, [&](auto i) { slot.device[i] += 10; }); })
      .device("download", [](Slot& slot) { copy(slot.device, slot.host); })
      .host("write", [&](Slot& slot) { seen.push_back(slot.host.host_read()[0]); });
  const std::vector all{10, 11, 12};
  try {
    line.run(3);
  } catch (const PipelineError& error) {
    if (!std::equal(seen.begin(), seen.end(), all.begin()) || std::ssize(seen) < error.item()) return false;
    throw;
  }
  return seen == all;
}

bool chunked_job() {
  const auto values = test::random_values<std::uint64_t>(1'100'000);
  return Array<std::uint64_t>(values).to_vector() == values;
}

/// Gives false once the job makes fewer calls than that.
bool survives(bool (*job)(), Failing how, std::int64_t number) {
  std::string outcome;
  {
    const test::InjectedFault fault(how, number);
    try {
      outcome = job() ? "right" : "wrong";
    } catch (const Error& error) {
      outcome = error.what();
    }
  }
  INFO("call " << number << ", " << test::struck_function() << ": " << outcome);
  REQUIRE(outcome != "wrong");
  REQUIRE(job());
  return !test::struck_function().empty();
}

/// What is left once everything that is kept for reuse has been let go.
std::pair<std::int64_t, std::int64_t> holdings() {
  current_stream().record().wait();
  release_pooled_memory();
  static_cast<void>(Stream());
  return {memory_usage().used_bytes, test::live_objects()};
}

bool has_shim() {
  static_cast<void>(devices());
  return test::needs(test::shim_is_linked(), "a static library");
}

void fail_later(const std::function<void()>& launch) {
  const test::InjectedFault fault(Failing::later, 0);
  launch();
}

}  // namespace

TEST_CASE("whichever call fails, a job is right or throws, leaks nothing, and works the next time") {
  if (!has_shim()) return;
  ON_BOTH_KINDS();
  const auto job = GENERATE(dot_job, lambda_job, sort_job, pipeline_job, chunked_job);
  const Failing how = GENERATE(Failing::at_once, Failing::later);
  for (int round = 0; round < 3; ++round) REQUIRE(job());
  const auto [bytes, objects] = holdings();
  std::int64_t calls = 0;
  while (survives(job, how, calls)) ++calls;
  CHECK((calls > 0 || job == chunked_job));
  CHECK(holdings().first == bytes);
  CHECK(holdings().second <= objects + 2);
}

TEST_CASE("the same holds on a device's first use, with or without a cache") {
  if (!has_shim()) return;
  const test::Folder folder;
  const test::Variable place("GRIDLOOM_CACHE_DIR", folder.path().c_str());
  const bool cached = GENERATE(false, true);
  const test::Variable limit("GRIDLOOM_CACHE_MB", cached ? "64" : "0");
  static bool (*job)() = nullptr;
  static std::optional<Device> fresh;
  job = cached ? lambda_job : dot_job;
  const auto on_fresh_device = [] {
    const StreamScope on(current_stream(*fresh));
    return job();
  };
  std::int64_t calls = 0;
  const int step = select_device("").is_gpu() ? 11 : 1;  // A GPU's context takes long to make, and much memory.
  do {
    fresh = emulate(default_device(), default_device().capabilities());
  } while (survives(on_fresh_device, Failing::at_once, std::exchange(calls, calls + step)));
  CHECK(calls > 20);
}

TEST_CASE("child: discovery", "[.]") {
  const test::InjectedFault fault(Failing::at_once, std::stoll(std::getenv("FAILING_CALL")));
  const Device device = default_device();
  WARN("found " << devices().size() << device.name() << device.capabilities().shares_host_memory << '.');
  CHECK(!device.platform_name().empty());
  if (test::struck_function().empty()) WARN("no more calls");
}

TEST_CASE("a failure while devices are listed hides none") {
  if (!has_shim()) return;
  const test::Variable real_devices("GRIDLOOM_TEST_LIMITS", nullptr);
  const auto found = [](int call) {
    const test::Variable number("FAILING_CALL", std::to_string(call).c_str());
    const test::Outcome outcome = test::run_child("child: discovery");
    REQUIRE(outcome.status == 0);
    const std::size_t at = outcome.output.find("found ");
    return std::pair(outcome.output.substr(at, outcome.output.find('\n', at) - at),
                     outcome.output.find("no more calls") == std::string::npos);
  };
  const std::string expected = found(100000).first;
  for (auto [call, struck] = std::pair(0, true); struck; ++call) {
    const auto outcome = found(call);
    CHECK(outcome.first == expected);
    struck = outcome.second;
  }
}

TEST_CASE("a failed command poisons what it should have written, and what was made from that") {
  if (!has_shim()) return;
  ON_BOTH_KINDS();
  const Array<int> x{1, 2, 3, 4};
  const Array<int> y(4);
  const Array<int> z(4);
  const Array<int> apart{5};
  const auto twice = [](const Array<int>& from, const Array<int>& to) {
    return parallel_for(to.size(), [&](auto i) { to[i] = 2 * from[i]; });
  };
  twice(x, y).wait();
  const Stream stream;
  Event failed;
  fail_later([&] { failed = twice(x, y.slice(0, 3)); });
  {
    const StreamScope other(stream);
    twice(y, z);
  }
  CHECK_REFUSED(z.to_vector(), DeviceError, "CL_OUT_OF_RESOURCES");
  CHECK_REFUSED(z.to_vector(), DeviceError, "lost when a command failed", "CL_OUT_OF_RESOURCES");
  CHECK_REFUSED(failed.wait(), DeviceError, "CL_OUT_OF_RESOURCES");
  CHECK_REFUSED(y[0], DeviceError, "lost");
  CHECK_REFUSED(y.host(), DeviceError, "lost");
  CHECK_REFUSED(sum(y), DeviceError, "lost");
  CHECK_REFUSED(parallel_for(4, [&](auto i) { y[i] += 1; }), DeviceError, "lost");
  CHECK_REFUSED(parallel_for(3, [&](auto i) { z[i] = 1; }), DeviceError, "lost");
  CHECK(y[3] == 8);
  CHECK(sum(x) + sum(apart) == 15);

  y.slice(0, 1).fill(7);
  copy(std::vector{8}, y.slice(1, 2));
  CHECK(y.slice(0, 2).to_vector() == std::vector{7, 8});
  CHECK_REFUSED(y[2], DeviceError, "lost");
  twice(x, z);
  CHECK(z.to_vector() == std::vector{2, 4, 6, 8});
}

TEST_CASE("a failure is never lost: among many events, after another, or before a parked command") {
  if (!has_shim()) return;
  const StreamScope on(Stream(StreamOptions{.timing = GENERATE(false, true)}));
  const Array<int> x(1);
  const auto increment = [&] { return parallel_for(1, [&](auto i) { x[i] += 1; }); };
  for (int before = 0; before < 70; ++before) {
    x.fill(0);
    for (int k = 0; k < before; ++k) increment();
    const auto job = [&] {
      Event failed;
      fail_later([&] { failed = increment(); });
      for (int k = 0; k < before; ++k) increment();
      failed.wait();
    };
    CHECK_REFUSED(job(), DeviceError, "CL_OUT_OF_RESOURCES");
    CHECK_REFUSED(x.to_vector(), DeviceError, "CL_OUT_OF_RESOURCES");
    CHECK_REFUSED(x.to_vector(), DeviceError, "lost");
  }

  const Array<int> y{1};
  const ReusableEvent ready;
  const Stream other;
  Event failed;
  fail_later([&] { failed = x.fill(1); });
  ready.wait(on.stream());
  y.fill(2);
  CHECK_REFUSED(failed.wait(), DeviceError, "CL_OUT_OF_RESOURCES");
  ready.record(other);
  CHECK_REFUSED(y.to_vector(), DeviceError, "lost");
}

TEST_CASE("a host function is not given what a failed command left") {
  if (!has_shim()) return;
  const Array<int> x{1, 2};
  const Array<int> y{0, 0};
  const Stream stream;
  fail_later([&] { x.fill(3); });
  bool ran = false;
  call(
      stream, [&](auto, auto) { ran = true; }, read_only(x), y);
  CHECK_REFUSED(y.to_vector(), DeviceError, "CL_OUT_OF_RESOURCES");
  CHECK_REFUSED(y.to_vector(), DeviceError, "lost");
  CHECK_FALSE(ran);
}

TEST_CASE("memory and the driver's objects stay flat over a million launches") {
  if (!has_shim()) return;
  const Array<std::int64_t> x(64);
  const std::array streams{Stream(), Stream()};
  const auto launch = [&](int count) {
    std::int64_t most = 0;
    for (int k = 0; k < count; ++k) {
      const StreamScope on(streams.at(static_cast<std::size_t>(k / 5000 % 2)));
      const Array<std::int64_t> part = x.slice(k % 4 * 16, k % 4 * 16 + 16);
      parallel_for(1, [&](auto i) { part[i] += 1; });
      if (k % 1000 == 0) most = std::max(most, test::live_objects());
    }
    return most;
  };
  const std::int64_t before = test::live_objects();
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  constexpr int tenth = 5000;
#else
  constexpr int tenth = 100'000;
#endif
  launch(tenth);
  const std::int64_t resident = test::resident_bytes();
  CHECK(launch(9 * tenth) <= before + 600);
  CHECK(test::resident_bytes() <= resident + (16 << 20));
  CHECK(sum(x) == 10 * tenth);
}
