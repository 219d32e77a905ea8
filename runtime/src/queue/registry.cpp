/// \file
/// Making queues, and keeping each until its work is done, at the latest when the process ends.
#include <gridloom/error.hpp>

#include "base/trace.hpp"
#include "queue/chores.hpp"
#include "queue/queue.hpp"

namespace gridloom::detail {
namespace {

struct AllQueues {
  std::mutex mutex;
  std::vector<std::shared_ptr<Queue>> queues;
  std::size_t sweep_at = 0;  ///< The size at which forget_finished() is next called.
  Allowance abandoned;
};

std::vector<std::shared_ptr<Queue>> all_queues() {
  auto& all = immortal<AllQueues>();
  const std::scoped_lock lock(all.mutex);
  return all.queues;
}

}  // namespace

const StreamScope*& innermost_scope() {
  thread_local const StreamScope* scope = nullptr;
  return scope;
}

void Queue::forget_finished() {
  auto& all = immortal<AllQueues>();
  const std::scoped_lock lock(all.mutex);
  // A deferred wait owns its queue, so two queues that wait for each other would never be freed.
  for (const auto& queue : all.queues) queue->forget_finished_waits();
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
  all.sweep_at = all.queues.size() < 64 ? 0 : 2 * all.queues.size();
}

// Back-pressure across queues: a loop that makes a new stream for each launch never reaches one queue's limit.
void Queue::make_room_for_another() {
  auto& all = immortal<AllQueues>();
  std::unique_lock lock(all.mutex);
  if (all.queues.size() < all.sweep_at) return;
  lock.unlock();
  forget_finished();
  std::vector<std::shared_ptr<Queue>> busy = all_queues();
  std::erase_if(busy, [](const auto& queue) { return queue->done_ >= queue->last_; });
  if (on_stream_thread() || !all.abandoned.is_exceeded(std::ssize(busy), 1024)) return;
  busy.resize(busy.size() - 256);
  for (const auto& queue : busy) {
    if (!all.abandoned.wait_for(*queue, queue->last_)) return;
  }
  busy.clear();
  forget_finished();
}

std::shared_ptr<Queue> Queue::enlist(DeviceState& device, const cl::CommandQueue& handle, bool timing, bool profiling) {
  guard_new_queue(drain_queues);
  auto& all = immortal<AllQueues>();
  const std::scoped_lock lock(all.mutex);
  return all.queues.emplace_back(new Queue(device, handle, timing, profiling));
}

std::shared_ptr<Queue> Queue::create(DeviceState& device, bool timing) {
  refuse_after_fork();
  make_room_for_another();
  const DriverCall call;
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
  make_room_for_another();
  static std::mutex adopting;
  std::unique_lock lock(adopting);
  const std::vector<std::shared_ptr<Queue>> known = all_queues();
  const auto same =
      std::find_if(known.begin(), known.end(), [&](const auto& each) { return each->handle() == handle(); });
  const bool timing = (properties & CL_QUEUE_PROFILING_ENABLE) != 0;
  std::shared_ptr<Queue> queue = same != known.end() ? *same : enlist(device, handle, timing, timing);
  lock.unlock();
  queue->share_with_foreign_code();
  return queue;
}

void wait_for_queues(DeviceState& device) {
  refuse_after_fork();
  for (const auto& queue : all_queues()) {
    if (&queue->device() == &device) queue->wait(queue->end_of_admitted());
  }
}

void drain_queues() {
  for (const auto& queue : all_queues()) queue->drain();
  run_due_chores();
}

}  // namespace gridloom::detail
