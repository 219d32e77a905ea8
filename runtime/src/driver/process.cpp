// exit() destroys the calling thread's thread-local objects, and then runs atexit handlers and static destructors in
// reverse order of registration. finish_work() must run before the driver's statics are destroyed, but the driver's
// compiler keeps creating new ones, so registering it once is not enough. It is reached in three ways:
//  - If the main thread exits: from the destructor of a thread-local object.
//  - If another thread that has used the library exits: its thread-local destructor cannot tell exit() from the
//    thread's normal end, so it registers the handler again, which makes that the first to run.
//  - If any other thread exits: the handler is registered again every millisecond while the driver is compiling.
#include "driver/process.hpp"

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <mutex>
#include <thread>

#include <gridloom/error.hpp>

#include "base/immortal.hpp"
#include "base/system.hpp"

namespace gridloom::detail {
namespace {

using namespace std::chrono_literals;
using ExitClock = std::chrono::steady_clock;

/// How long exit() pauses other threads. It must be finite, since a static destructor may join them.
constexpr auto exit_pause = 2s;

std::atomic<bool> driver_used;
std::atomic<bool> is_forked;
std::atomic<bool> exit_begun;
std::atomic<bool> exit_from_stream;
std::atomic<bool> work_finished;
std::atomic<ExitClock::time_point> pause_ends = ExitClock::time_point::max();
std::atomic<int> driver_calls;
std::atomic<void (*)()> drain_at_exit;  ///< Null until there is a queue.
thread_local bool is_stream_thread = false;
thread_local int own_driver_calls = 0;
thread_local bool this_thread_exits = false;

void finish_work() {
  if (is_forked) return;
  this_thread_exits = true;
  exit_from_stream = on_stream_thread();
  exit_begun = true;
  // A compiler that calls exit() itself may hold locks that the other calls wait for.
  while (own_driver_calls == 0 && driver_calls != 0) std::this_thread::sleep_for(1ms);
  if (const auto drain = drain_at_exit.load()) drain();
  if (!work_finished.exchange(true)) pause_ends = ExitClock::now() + exit_pause;
}

class ExitHandler {
 public:
  /// Each atexit() call costs memory, so their number is capped. By the cap, a compiler has long since made its
  /// statics.
  void renew_for_thread() {
    const std::scoped_lock lock(mutex);
    renew(for_threads_);
  }

  void compiling_begins() {
    const std::scoped_lock lock(mutex);
    ++compilations_;
    if (watching_ || for_compiling_ == 0) return;
    try {
      std::thread([this] { watch(); }).detach();
      watching_ = true;
    } catch (const std::system_error&) {
      // The handler is still renewed when the compilation ends.
    }
  }

  void compiling_ends() {
    const std::scoped_lock lock(mutex);
    --compilations_;
    renew(for_compiling_);
  }

  std::mutex mutex;  ///< Held across fork(), so that the child does not inherit atexit's own lock.

 private:
  static void renew(int& allowance) {
    if (allowance != 0 && !exit_begun && std::atexit(finish_work) == 0) --allowance;
  }

  void watch() {
    for (bool more = true; more;) {
      std::this_thread::sleep_for(1ms);
      const std::scoped_lock lock(mutex);
      renew(for_compiling_);
      more = watching_ = compilations_ != 0 && for_compiling_ != 0 && !exit_begun;
    }
  }

  int for_threads_ = 1 << 16;
  int for_compiling_ = 1 << 14;
  int compilations_ = 0;
  bool watching_ = false;
};

class ThreadEnd {
 public:
  ThreadEnd() noexcept = default;
  ThreadEnd(const ThreadEnd&) = delete;
  ThreadEnd& operator=(const ThreadEnd&) = delete;
  ~ThreadEnd() {
    if (!driver_used || is_forked) return;
    is_main_thread() ? finish_work() : immortal<ExitHandler>().renew_for_thread();
  }
};

void watch_this_thread() noexcept {
  // Constructing a thread_local with a destructor takes the dynamic loader's lock, which a thread that is waiting for
  // this stream may hold.
  if (on_stream_thread()) return;
  static thread_local const ThreadEnd end;
}

// main() may leave all the work to other threads.
const bool main_thread_is_watched = is_main_thread() && (watch_this_thread(), true);

void prepare_for_driver() {
  if (driver_used || driver_used.exchange(true)) return;
  // The driver keeps callbacks into this code, and the library's threads run it.
  keep_own_library_loaded();
  on_fork([] { immortal<ExitHandler>().mutex.lock(); }, [] { immortal<ExitHandler>().mutex.unlock(); },
          [] {
            is_forked = true;
            immortal<ExitHandler>().mutex.unlock();
          });
}

}  // namespace

bool forked() { return is_forked; }

void become_stream_thread() { is_stream_thread = true; }

bool on_stream_thread() { return is_stream_thread; }

bool driver_is_off_limits() { return work_finished || is_forked; }

void refuse_after_fork() {
  if (is_forked) {
    throw DeviceError(
        "This process was forked after its parent had used OpenCL, and a driver does not survive that. Fork before "
        "the first use of gridloom, or call exec in the child");
  }
}

// Stream threads are not paused, because exit() waits for their work. The exception is an exit() called from a host
// function: that work can never finish.
bool must_pause() {
  return exit_begun && !this_thread_exits && own_driver_calls == 0 && (exit_from_stream || !on_stream_thread()) &&
         ExitClock::now() < pause_ends.load();
}

void pass_gate() {
  refuse_after_fork();
  watch_this_thread();
  if (must_pause()) std::this_thread::sleep_for(exit_pause);
}

DriverCall::DriverCall(Kind kind) : kind_(kind) {
  refuse_after_fork();
  prepare_for_driver();
  watch_this_thread();
  // Increment before checking: then either exit() sees this call and waits, or this call sees exit() and pauses.
  ++driver_calls;
  if (must_pause()) {
    --driver_calls;
    pass_gate();
    ++driver_calls;
  }
  ++own_driver_calls;
  if (kind == Kind::compiling) immortal<ExitHandler>().compiling_begins();
}

DriverCall::~DriverCall() {
  if (kind_ == Kind::compiling) immortal<ExitHandler>().compiling_ends();
  --own_driver_calls;
  --driver_calls;
}

void note_compiling_until(cl::Event& event) {
  immortal<ExitHandler>().compiling_begins();
  const auto ends = [](cl_event, cl_int, void*) { immortal<ExitHandler>().compiling_ends(); };
  if (event.setCallback(CL_COMPLETE, ends) != CL_SUCCESS) immortal<ExitHandler>().compiling_ends();
}

void guard_new_queue(void (*drain)()) {
  drain_at_exit = drain;
  [[maybe_unused]] static const int registered = std::atexit(finish_work);
  if (on_stream_thread()) return;
  // Oclgrind has thread-local objects of its own. This one is constructed after them, so it is destroyed before them.
  static thread_local const ThreadEnd end;
}

}  // namespace gridloom::detail
