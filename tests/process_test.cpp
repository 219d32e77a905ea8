// exit(), fork() and shutdown(). scripts/plugins.sh covers dlclose().
#include <sys/wait.h>
#include <unistd.h>

#include <future>
#include <gridloom/interop.hpp>

#include "support/shim.hpp"
#include "support/test.hpp"

namespace {

using namespace std::chrono_literals;
using test::increment;

/// A driver's own cache has never seen this kernel, so it compiles after the launch has returned.
Event launch_new_kernel(const Array<int>& x) {
  const auto number = static_cast<int>(std::random_device()() >> 1);
  return parallel_for(x.size(), [&](auto i) { x[i] += constant(number); });
}

/// The wait status of a forked child, which exits with what `work` gives, or is killed after a minute.
int forked_status(const std::function<int()>& work) {
  static_cast<void>(std::fflush(nullptr));
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    std::exit(work());
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

void check_passes_alone(const std::string& test_case) {
  const test::Outcome outcome = test::run_child(test_case);
  INFO(outcome.output);
  CHECK(outcome.status == 0);
}

}  // namespace

TEST_CASE("child: exit", "[.]") {
  alarm(120);
  const std::string who = std::getenv("EXITING");
  const Array<int> x(64);
  const auto leave = [] { std::exit(3); };
  if (who == "the launching thread") {
    std::thread([&] {
      launch_new_kernel(x);
      leave();
    }).join();
  } else if (who == "a thread that never used the library") {
    increment(x).wait();
    launch_new_kernel(x);
    std::thread(leave).join();
  } else if (who == "a host function") {
    increment(x).wait();
    call(Stream(), leave);
    for (;;) launch_new_kernel(x).wait();
  } else {
    std::promise<void> started;
    std::thread([&started, x] {
      increment(x).wait();
      started.set_value();
      for (;;) launch_new_kernel(x.clone());
    }).detach();
    started.get_future().wait();
    std::this_thread::sleep_for(20ms);
    leave();
  }
}

TEST_CASE("exit() from any thread ends the process with its status, while the driver is compiling") {
  const char* who = GENERATE("the launching thread", "a thread that never used the library", "a host function",
                             "the main thread, beside one that goes on launching");
  const test::Variable exiting("EXITING", who);
  const test::Outcome outcome = test::run_child("child: exit");
  INFO(who << ": " << outcome.output);
  CHECK((WIFEXITED(outcome.status) && WEXITSTATUS(outcome.status) == 3));
}

TEST_CASE("a forked child keeps what the host had, is refused the driver, and can exit") {
  ON_BOTH_KINDS();
  const Array<int> finished{1, 2};
  CHECK(finished[1] == 2);
  std::vector<int> values(64);
  std::optional busy = borrow(values);
  std::optional<ReusableEvent> never(std::in_place);
  std::promise<void> release;
  const StreamScope on{Stream()};
  call(on.stream(), [released = release.get_future()] { released.wait(); });
  const Event pending = increment(*busy);
  const std::vector<std::function<void()>> refused{
      [&] { increment(finished); },
      [&] { pending.wait(); },
      [&] { static_cast<void>(pending.done()); },
      [&] { static_cast<void>(busy->to_vector()); },
      [&] { static_cast<void>(sum(finished)); },
      [&] { call(on.stream(), [] {}); },
      [&] { never->wait(); },
      [] { static_cast<void>(Array<int>(1)); },
      [] { static_cast<void>(Stream()); },
      [] { static_cast<void>(Program::from_source("kernel void k() {}")); }};
  // A sanitizer's own locks do not survive a fork while a thread is starting or ending.
  std::this_thread::sleep_for(100ms);
  const int status = forked_status([&] {
    for (std::size_t k = 0; k < refused.size(); ++k) {
      if (test::refusal<DeviceError>(refused[k], {"forked"}) != "refused") return 10 + static_cast<int>(k);
    }
    busy.reset();
    never.reset();
    return finished[1] == 2 && !shutdown() ? 7 : 1;
  });
  release.set_value();
  CHECK(WIFEXITED(status));
  CHECK(WEXITSTATUS(status) == 7);
  CHECK((*busy)[63] == 1);
}

TEST_CASE("child: fork while tracing", "[.]") {
  Array<int>(4).fill(1).wait();
  CHECK(forked_status([] { return 0; }) == 0);
}

TEST_CASE("a forked child leaves its parent's trace alone") {
  const test::Folder folder;
  const test::Variable trace("GRIDLOOM_TRACE", (folder.path() / "trace.json").c_str());
  check_passes_alone("child: fork while tracing");
  const std::string text = test::read(folder.path() / "trace.json");
  CHECK(text.rfind("traceEvents") == 2);
  CHECK(text.find("]}") == text.size() - 3);
}

TEST_CASE("child: shutdown", "[.]") {
  const auto work = [] {
    for (const Device& device : {default_device(), test::counterpart()}) {
      const StreamScope on{Stream(device)};
      const std::vector<int> ones(5 << 20, 1);
      const Array<int> x(ones);
      increment(x);
      const PinnedArray<int> pinned(4);
      copy(x.slice(0, 4), pinned);
      CHECK(sum(x) == 10 << 20);
    }
  };
  const auto holds_nothing = [] { return !test::shim_is_linked() || test::live_objects() == 0; };
  Tuning values = tuning();
  values.loop.runs_per_unit = 7;
  set_tuning(values);
  work();
  bool ran = false;
  call(Stream(), [&] {
    std::this_thread::sleep_for(50ms);
    ran = true;
  });
  CHECK(shutdown());
  CHECK((ran && holds_nothing()));
  CHECK(tuning().loop.runs_per_unit == 7);
  CHECK(memory_usage().used_bytes + memory_usage().pooled_bytes == 0);

  int refusals = 0;
  for (int round = 0; round < (default_device().is_cpu() ? 200 : 2); ++round) {
    call(Stream(), [] {});
    refusals += shutdown() ? 0 : 1;
  }
  CHECK(refusals == 0);
  {
    // Stages that launch nothing leave their streams waiting for each other.
    struct Slot {
      Array<int> x = Array<int>(1);
    };
    Pipeline<Slot> line(1);
    line.device("first", [](Slot& slot, std::int64_t item) { return item < 2 && (increment(slot.x), true); })
        .device("second",
                [](Slot& slot, std::int64_t item) { static_cast<void>(item == 0 && (increment(slot.x), true)); });
    line.run();
  }
  CHECK(shutdown());

  work();
  {
    const Array<int> kept{1};
    CHECK_FALSE(shutdown());
    increment(kept);
    CHECK(kept[0] == 2);
  }
  call(Stream(), [] { throw std::logic_error("broken"); });
  CHECK_REFUSED(shutdown(), std::logic_error, "broken");
  CHECK_REFUSED(call(Stream(), [] { shutdown(); }).wait(), ArgumentError, "shut down");

  cl_device_id id = interop::device_id(default_device());
  cl_context context = clCreateContext(nullptr, 1, &id, nullptr, nullptr, nullptr);
  const Device adopted = interop::adopt(context, id);
  Array<int>(adopted, 1).fill(1);
  CHECK(shutdown());
  CHECK_REFUSED(Array<int>(adopted, 1), DeviceError, "adopt it again");
  CHECK(Array<int>(interop::adopt(context, id), 1)[0] == 0);
  CHECK(shutdown());
  clReleaseContext(context);
  CHECK(holds_nothing());
}

TEST_CASE("shutdown() waits, lets go of all that no handle needs, and leaves the library usable") {
  check_passes_alone("child: shutdown");
}
