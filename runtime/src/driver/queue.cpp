#include "driver/queue.hpp"

#include <algorithm>
#include <cstdlib>

#include <gridloom/error.hpp>

#include "base/format.hpp"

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

void drain_all() {
  for (const auto& queue : all_queues()) clFinish(queue->handle());
}

// A driver that is still compiling or running a kernel crashes when its static objects go. Some of those are made
// late, and so go before an atexit handler runs. The main thread's thread-local objects go before any of them.
struct DrainAtExit {
  DrainAtExit() = default;
  DrainAtExit(const DrainAtExit&) = delete;
  DrainAtExit& operator=(const DrainAtExit&) = delete;
  ~DrainAtExit() { drain_all(); }
};

[[maybe_unused]] const bool main_thread_drains = []() noexcept {
  static thread_local const DrainAtExit guard;
  return true;
}();

cl_int execution_status(const cl::Event& event) {
  cl_int state = CL_COMPLETE;
  const cl_int status = event.getInfo(CL_EVENT_COMMAND_EXECUTION_STATUS, &state);
  return status != CL_SUCCESS ? status : state;
}

}  // namespace

bool exiting() { return exit_begun; }

std::shared_ptr<Queue> Queue::enlist(DeviceState& device, const cl::CommandQueue& handle, bool timing) {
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
  std::erase_if(all.queues, [](const auto& queue) { return queue.use_count() == 1 && queue->poll(queue->last_); });
  return all.queues.emplace_back(new Queue(device, handle, timing));
}

std::shared_ptr<Queue> Queue::create(DeviceState& device, bool timing) {
  cl_int status = CL_SUCCESS;
  const cl_command_queue_properties properties = timing ? CL_QUEUE_PROFILING_ENABLE : 0;
  const cl::CommandQueue handle(device.context(), device.handle, properties, &status);
  check(status, "create a stream");
  return enlist(device, handle, timing);
}

std::shared_ptr<Queue> Queue::adopt(DeviceState& device, const cl::CommandQueue& handle) {
  const cl_command_queue_properties properties = handle.getInfo<CL_QUEUE_PROPERTIES>();
  if ((properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) {
    throw ArgumentError("adopt: the queue is out-of-order; a Stream needs an in-order queue");
  }
  auto queue = enlist(device, handle, (properties & CL_QUEUE_PROFILING_ENABLE) != 0);
  queue->share_with_foreign_code();
  return queue;
}

Event Queue::submit(std::span<const Mark> after, Enqueue enqueue) {
  std::vector<cl::Event> foreign_events;
  for (const Mark& mark : after) {
    if (mark.queue.get() == this) continue;
    if (cl::Event event = mark.queue->event_for(mark.position); event() != nullptr)
      foreign_events.push_back(std::move(event));
  }

  const std::scoped_lock lock(mutex_);
  if (!foreign_events.empty()) {
    check(handle_.enqueueBarrierWithWaitList(&foreign_events), "make one stream wait for another");
    eager_ = eager_run;
  }
  cl::Event event;
  enqueue(handle_(), timing_ || eager_ > 0 ? &event() : nullptr);
  const std::uint64_t position = ++last_;
  std::shared_ptr<const Stopwatch> stopwatch;
  if (event() != nullptr) {
    eager_ = std::max(eager_ - 1, 0);
    if (timing_) stopwatch = std::make_shared<Stopwatch>(Stopwatch{event});
    milestones_.push_back({position, std::move(event)});
    if (milestones_.size() % 64 == 0) retire_finished();
  }
  // A failure here shows again in the next wait. Throwing now would lose track of a command that is on its way.
  if (!device_.quirks.starts_without_flush) handle_.flush();
  return Event({shared_from_this(), position}, std::move(stopwatch));
}

Event Queue::record(std::span<const Mark> after) {
  return submit(after, [](cl_command_queue queue, cl_event* event) {
    if (event != nullptr) check(clEnqueueMarkerWithWaitList(queue, 0, nullptr, event), "record an event");
  });
}

const Queue::Milestone* Queue::milestone_from(std::uint64_t position) {
  const auto found = std::partition_point(milestones_.begin(), milestones_.end(),
                                          [&](const Milestone& milestone) { return milestone.position < position; });
  const Milestone* milestone = found == milestones_.end() ? nullptr : &*found;
  // The caller is about to wait for more than it asked. Programs repeat themselves, so be ready next time.
  if ((milestone != nullptr ? milestone->position : last_.load()) != position) eager_ = eager_run;
  return milestone;
}

cl::Event Queue::event_for(std::uint64_t position) {
  const std::scoped_lock lock(mutex_);
  if (position <= done_) return {};
  const Milestone* milestone = milestone_from(position);
  if (milestone == nullptr) {
    cl::Event marker;
    check(handle_.enqueueMarkerWithWaitList(nullptr, &marker), "record an event");
    milestone = &milestones_.emplace_back(Milestone{last_, std::move(marker)});
  }
  cl::Event event = milestone->event;
  if (milestones_.size() % 64 == 0) retire_finished();
  // A queue may wait forever on a command that another queue has not yet sent to its device.
  check(handle_.flush(), "send commands to the device");
  return event;
}

void Queue::retire_finished() {
  while (!milestones_.empty()) {
    const Milestone& oldest = milestones_.front();
    const cl_int status = execution_status(oldest.event);
    if (status > CL_COMPLETE) break;
    if (status < 0) {
      failures_.push_back({oldest.position, status, false});
      has_failures_ = true;
    }
    done_ = std::max(done_.load(), oldest.position);
    milestones_.pop_front();
  }
}

void Queue::throw_failure(std::uint64_t position) {
  cl_int status = CL_SUCCESS;
  for (Failure& failure : failures_) {
    if (failure.position == position || (failure.position < position && !failure.thrown)) {
      failure.thrown = true;
      if (status == CL_SUCCESS) status = failure.status;
    }
  }
  if (status != CL_SUCCESS) {
    throw DeviceError(formatted("A command failed on {} with {}", device_.name, status_name(status)), status);
  }
}

void Queue::wait(std::uint64_t position) {
  if (known_done(position)) return;
  std::unique_lock lock(mutex_);
  if (position > done_) {
    const Milestone* milestone = milestone_from(position);
    const cl::Event event = milestone != nullptr ? milestone->event : cl::Event();
    const std::uint64_t reached = milestone != nullptr ? milestone->position : last_.load();
    lock.unlock();
    const cl_int status = event() != nullptr ? event.wait() : handle_.finish();
    lock.lock();
    retire_finished();
    throw_failure(reached);
    check(status, "wait for the device (a kernel may have gone out of bounds)");
    done_ = std::max(done_.load(), reached);
  }
  throw_failure(position);
}

bool Queue::poll(std::uint64_t position) {
  if (position <= done_) return true;
  event_for(position);
  const std::scoped_lock lock(mutex_);
  retire_finished();
  return position <= done_;
}

void wait_for(std::span<const Mark> marks) {
  for (const Mark& mark : marks) mark.queue->wait(mark.position);
}

void wait_for_queues(DeviceState& device) {
  for (const auto& queue : all_queues()) {
    if (&queue->device() == &device) queue->wait(queue->end());
  }
}

}  // namespace gridloom::detail
