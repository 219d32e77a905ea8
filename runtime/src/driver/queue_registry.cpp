/// \file
/// Making queues, and keeping each until its work is done, at the latest when the process ends.
#include <cstdlib>
#include <thread>

#include <gridloom/error.hpp>

#include "base/trace.hpp"
#include "driver/queue.hpp"

namespace gridloom::detail {
namespace {

struct AllQueues {
  std::mutex mutex;
  std::vector<std::shared_ptr<Queue>> queues;
};

std::vector<std::shared_ptr<Queue>> all_queues() {
  auto& all = immortal<AllQueues>();
  const std::scoped_lock lock(all.mutex);
  return all.queues;
}

std::atomic<bool> exit_begun;
thread_local bool main_thread_ends = false;

void drain_all() {
  for (const auto& queue : all_queues()) queue->drain();
}

// A driver that is still compiling or running a kernel crashes when its static objects go. Some of those are made
// late, and so go before an atexit handler runs. The main thread's thread-local objects go before any of them.
struct DrainAtExit {
  DrainAtExit() = default;
  DrainAtExit(const DrainAtExit&) = delete;
  DrainAtExit& operator=(const DrainAtExit&) = delete;
  ~DrainAtExit() {
    drain_all();
    main_thread_ends = true;
  }
};

const std::thread::id main_thread = []() noexcept {
  static thread_local const DrainAtExit guard;
  return std::this_thread::get_id();
}();

// Oclgrind has thread-local objects of its own, and only one made after those goes before them.
void drain_before_the_driver_goes() {
  if (std::this_thread::get_id() != main_thread) return;
  static thread_local const DrainAtExit guard;
}

}  // namespace

bool exiting() { return exit_begun || main_thread_ends; }

const StreamScope*& innermost_scope() {
  thread_local const StreamScope* scope = nullptr;
  return scope;
}

std::shared_ptr<Queue> Queue::enlist(DeviceState& device, const cl::CommandQueue& handle, bool timing, bool profiling) {
  drain_before_the_driver_goes();
  // This covers exit() from another thread.
  [[maybe_unused]] static const int registered = std::atexit([] {
    drain_all();
    exit_begun = true;
  });
  auto& all = immortal<AllQueues>();
  const std::scoped_lock lock(all.mutex);
  for (const auto& queue : all.queues) {
    if (queue->handle() == handle()) return queue;
  }
  const auto is_vetted = [](const auto& queue) {
    queue->look_at_finished();
    return queue->unvetted_from_ == UINT64_MAX;
  };
  const bool may_forget_failures = std::any_of(all.queues.begin(), all.queues.end(),
                                               [](const auto& queue) { return queue->has_failures_.load(); }) &&
                                   std::all_of(all.queues.begin(), all.queues.end(), is_vetted);
  std::erase_if(all.queues, [&](const auto& queue) {
    return queue.use_count() == 1 && queue->poll(queue->last_) &&
           (!queue->has_failures_ || (may_forget_failures && queue->all_reported()));
  });
  return all.queues.emplace_back(new Queue(device, handle, timing, profiling));
}

std::shared_ptr<Queue> Queue::create(DeviceState& device, bool timing) {
  cl_int status = CL_SUCCESS;
  const bool profiling = tracing() || timing;
  const cl_command_queue_properties properties = profiling ? CL_QUEUE_PROFILING_ENABLE : 0;
  const cl::CommandQueue handle(device.context(), device.handle, properties, &status);
  check(status, "create a stream");
  return enlist(device, handle, timing, profiling);
}

std::shared_ptr<Queue> Queue::adopt(DeviceState& device, const cl::CommandQueue& handle) {
  const auto properties = info<cl_command_queue_properties>(handle, CL_QUEUE_PROPERTIES, "query a queue");
  if ((properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) {
    throw ArgumentError("adopt: the queue is out-of-order; a Stream needs an in-order queue");
  }
  const bool timing = (properties & CL_QUEUE_PROFILING_ENABLE) != 0;
  auto queue = enlist(device, handle, timing, timing);
  queue->share_with_foreign_code();
  return queue;
}

void wait_for_queues(DeviceState& device) {
  for (const auto& queue : all_queues()) {
    if (&queue->device() == &device) queue->wait(queue->end_of_admitted());
  }
}

}  // namespace gridloom::detail
