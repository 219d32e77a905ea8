/// \file
/// Giving commands to the driver, and learning that they have finished.
#include "queue/queue.hpp"

#include <algorithm>
#include <utility>

#include <gridloom/error.hpp>

#include "base/format.hpp"
#include "base/trace.hpp"

namespace gridloom::detail {
namespace {

cl_int execution_status(const cl::Event& event) {
  cl_int state = CL_COMPLETE;
  cl_int status = event.getInfo(CL_EVENT_COMMAND_EXECUTION_STATUS, &state);
  // If the query fails, wait instead: the command may still be running, so its memory must not be reused yet.
  if (status != CL_SUCCESS) status = event.wait();
  return status != CL_SUCCESS ? status : state;
}

}  // namespace

void enqueue_marker(const Placement& at) {
  if (at.waits != 0) {
    check(clEnqueueBarrierWithWaitList(at.queue, at.waits, at.wait_list, at.event), "make one stream wait for another");
  } else if (at.event != nullptr) {
    check(clEnqueueMarkerWithWaitList(at.queue, 0, nullptr, at.event), "record an event");
  }
}

Queue::Queue(DeviceState& device, cl::CommandQueue handle, bool timing, bool profiling)
    : device_(device), handle_(std::move(handle)), timing_(timing), profiling_(profiling), track_(new_trace_track()) {
  // Otherwise keep_pace() would take an old failure for news, and block until this queue's first waits are over.
  spoilings_seen_ = spoilings();
  set_name("stream");
}

void Queue::set_name(std::string_view name) const {
  if (tracing()) name_trace_track(track_, formatted("{} on {}", name, device_.name));
}

std::vector<cl::Event> Queue::events_for(std::span<const Mark> after) {
  std::vector<cl::Event> events;
  for (const Mark& mark : after) {
    if (!mark.queue || mark.queue.get() == this) continue;
    if (&mark.queue->device() != &device_) {
      mark.queue->settle(mark.position);
    } else if (cl::Event event = mark.queue->event_for(mark.position); event() != nullptr) {
      events.push_back(std::move(event));
    }
  }
  return events;
}

Event Queue::submit(std::span<const Mark> after, const Command& command) {
  refuse_after_fork();
  if (!has_deferred_waits_) return submit_after(after, command);
  std::vector<Mark> all;
  {
    const std::scoped_lock lock(mutex_);
    all = std::exchange(deferred_waits_, {});
    has_deferred_waits_ = false;
  }
  for (const Mark& mark : after) add_mark(all, mark);
  try {
    return submit_after(all, command);
  } catch (const Error&) {
    for (const Mark& mark : all) defer_wait(mark);
    throw;
  }
}

Event Queue::submit_after(std::span<const Mark> after, const Command& command) {
  const bool holds =
      command.later && (command.on_host ||
                        std::any_of(after.begin(), after.end(), [&](const Mark& mark) { return must_hold_for(mark); }));
  const std::vector<cl::Event> events = holds ? std::vector<cl::Event>() : events_for(after);

  Lock lock(mutex_);
  // Another thread's exit() may have drained this queue since the caller's pass_gate().
  if (must_pause()) {
    lock.unlock();
    pass_gate();
    lock.lock();
  }
  if (!command.later) progress_.wait(lock, [&] { return held_.empty(); });
  if (holds || !held_.empty()) {
    Enqueue enqueue = (*command.later)();
    if (held_.empty()) start_worker();
    Held& held = hold(command);
    note_upstream(held.position, after);
    held.admitted = true;
    held.after.assign(after.begin(), after.end());
    held.enqueue = std::move(enqueue);
    return Event({shared_from_this(), held.position}, held.stopwatch);
  }
  auto stopwatch = timing_ ? std::make_shared<Stopwatch>() : nullptr;
  if (command.now) {
    issue(last_ + 1, command.label, events, *command.now, stopwatch.get(), command.first_launch);
  } else {
    issue(last_ + 1, command.label, events, (*command.later)(), stopwatch.get(), command.first_launch);
  }
  note_upstream(last_ + 1, after);
  issued_ = ++last_;
  retire_now_and_then();
  return Event({shared_from_this(), last_}, std::move(stopwatch));
}

void Queue::issue(std::uint64_t position, std::string_view label, const std::vector<cl::Event>& after,
                  FunctionRef<void(const Placement&)> enqueue, Stopwatch* stopwatch, bool first_launch) {
  static_assert(sizeof(cl::Event) == sizeof(cl_event));
  if (!after.empty()) eager_ = eager_run;
  // Where queues may not share buffers, in_turn() creates an event for the command anyway.
  if (first_launch || position % pace == 0 || !device_.quirks.shares_buffers) eager_ = std::max(eager_, 1);
  const bool traced = profiling_ && !label.empty() && tracing();
  const double now = traced ? trace_clock() : 0;
  cl::Event event;
  enqueue({handle_(), static_cast<cl_uint>(after.size()), after.empty() ? nullptr : &after.front()(),
           profiling_ || eager_ > 0 ? &event() : nullptr});
  if (event() != nullptr) {
    eager_ = std::max(eager_ - 1, 0);
    if (first_launch && device_.quirks.compiles_at_launch) note_compiling_until(event);
    if (stopwatch != nullptr) stopwatch->event = event;
    milestones_.push_back({position, std::move(event), std::string(traced ? label : ""), now});
  }
  // A failed flush shows up again in the next wait. Throwing now would lose track of a command that is already
  // enqueued.
  if (!device_.quirks.starts_without_flush && handle_.flush() != CL_SUCCESS) handle_.flush();
}

Event Queue::record(std::span<const Mark> after) {
  const auto later = [] { return Enqueue(enqueue_marker); };
  return submit(after, {.later = later});
}

void Queue::defer_wait(const Mark& mark) {
  if (detail::known_done(mark) || mark.queue.get() == this) return;
  if (foreign_) {
    record({&mark, 1});
    return;
  }
  const std::scoped_lock lock(mutex_);
  add_mark(deferred_waits_, mark);
  has_deferred_waits_ = true;
}

void Queue::forget_finished_waits() {
  if (!has_deferred_waits_) return;
  Lock lock(mutex_);
  const std::vector<Mark> marks = deferred_waits_;
  lock.unlock();
  for (const Mark& mark : marks) static_cast<void>(mark.queue->poll(mark.position));
  lock.lock();
  std::erase_if(deferred_waits_, [](const Mark& mark) { return detail::known_done(mark); });
}

const Queue::Milestone* Queue::milestone_from(std::uint64_t position) {
  const auto found = std::partition_point(milestones_.begin(), milestones_.end(),
                                          [&](const Milestone& milestone) { return milestone.position < position; });
  const Milestone* milestone = found == milestones_.end() ? nullptr : &*found;
  // No event sits exactly at `position`, so the caller will wait for later commands too. The pattern is likely to
  // repeat, so give the next commands events.
  if ((milestone != nullptr ? milestone->position : issued_.load()) != position) eager_ = eager_run;
  return milestone;
}

cl::Event Queue::event_for(std::uint64_t position) {
  refuse_after_fork();
  Lock lock(mutex_);
  wait_until_issued(lock, position);
  if (position <= done_) return {};
  const Milestone* milestone = milestone_from(position);
  const bool marked = milestone == nullptr;
  if (marked) {
    cl::Event marker;
    check(handle_.enqueueMarkerWithWaitList(nullptr, &marker), "record an event");
    milestone = &milestones_.emplace_back(Milestone{issued_, std::move(marker)});
  }
  cl::Event event = milestone->event;
  retire_now_and_then();
  // Flush first: a queue may wait forever on a command that another queue has not yet sent to its device. issue() has
  // flushed its own commands, but not this marker or foreign commands.
  if (marked || foreign_) check(handle_.flush(), "send commands to the device");
  return event;
}

void Queue::account_for(const Milestone& milestone) {
  cl_ulong queued = 0;
  cl_ulong start = 0;
  cl_ulong end = 0;
  if (milestone.event.getProfilingInfo(CL_PROFILING_COMMAND_START, &start) != CL_SUCCESS ||
      milestone.event.getProfilingInfo(CL_PROFILING_COMMAND_END, &end) != CL_SUCCESS || end < start) {
    return;
  }
  const double seconds = 1e-9 * static_cast<double>(end - start);
  busy_seconds_ += seconds;
  if (milestone.label.empty() || milestone.event.getProfilingInfo(CL_PROFILING_COMMAND_QUEUED, &queued) != CL_SUCCESS)
    return;
  // Device time is mapped to the trace's clock by equating the two at the moment of enqueueing. That is approximate, so
  // clamp the start: spans on one track must not overlap.
  const double begin =
      std::max(traced_until_, milestone.enqueued_at + 1e-9 * static_cast<double>(start - std::min(queued, start)));
  traced_until_ = std::max(begin, milestone.enqueued_at + 1e-9 * static_cast<double>(end - std::min(queued, start)));
  const bool kernel = milestone.event.getInfo<CL_EVENT_COMMAND_TYPE>() == CL_COMMAND_NDRANGE_KERNEL;
  trace_span(track_, kernel ? "kernel" : "transfer", milestone.label, begin, traced_until_);
}

void Queue::retire_now_and_then() {
  if (milestones_.size() < retire_at_) return;
  retire_finished();
  retire_at_ = milestones_.size() + 64;
}

void Queue::retire_finished(std::uint64_t awaited) {
  std::uint64_t done = done_;
  cl::Event newest;
  while (!milestones_.empty()) {
    Milestone& oldest = milestones_.front();
    const cl_int status = execution_status(oldest.event);
    if (status > CL_COMPLETE) break;
    if (status < 0) {
      // Not every command has an event, so any since the last known success may be the one that failed.
      const DeviceError error(formatted("A command failed on {} with {}", device_.name, status_name(status)), status);
      note_failure(std::min(done + 1, oldest.position), oldest.position,
                   std::make_shared<Fault>(std::make_exception_ptr(error), true));
    } else {
      if (profiling_) account_for(oldest);
      if (oldest.position > awaited) newest = std::move(oldest.event);
    }
    done = std::max(done, oldest.position);
    milestones_.pop_front();
    retire_at_ = std::min(retire_at_, milestones_.size() + 64);
  }
  // Seeing CL_COMPLETE is no synchronization point: only a wait makes the results visible to other queues.
  if (newest() != nullptr && newest.wait() != CL_SUCCESS) newest.wait();
  done_ = done;
}

void Queue::settle(Lock& lock, std::uint64_t position) {
  wait_until_issued(lock, position);
  if (position <= done_) return;
  const Milestone* milestone = milestone_from(position);
  const cl::Event event = milestone != nullptr ? milestone->event : cl::Event();
  const std::uint64_t reached = milestone != nullptr ? milestone->position : issued_.load();
  lock.unlock();
  const cl_int status = event() != nullptr ? event.wait() : finish(handle_, device_.quirks);
  // Retry once: the wait call itself may have failed while the commands are still running.
  if (status != CL_SUCCESS) event() != nullptr ? event.wait() : finish(handle_, device_.quirks);
  lock.lock();
  retire_finished(status == CL_SUCCESS ? reached : 0);
  try {
    if (done_ < reached) check(status, "wait for the device (a kernel may have gone out of bounds)");
  } catch (const Error&) {
    note_failure(done_ + 1, reached, std::make_shared<Fault>(std::current_exception(), true));
  }
  done_ = std::max(done_.load(), reached);
}

void Queue::settle(std::uint64_t position) {
  refuse_after_fork();
  if (position > done_) {
    Lock lock(mutex_);
    settle(lock, position);
  }
  vet(position);
}

bool Queue::poll(std::uint64_t position) {
  if (known_done(position)) return true;
  refuse_after_fork();
  if (position > issued_) return false;
  if (position > done_) {
    try {
      event_for(position);
    } catch (const Error&) {
      // Block instead, or the caller would poll a failing driver for ever.
      settle(position);
    }
    const std::scoped_lock lock(mutex_);
    retire_finished();
    if (position > done_) return false;
  }
  vet(position);
  return true;
}

void Queue::look_at_finished() {
  {
    const std::scoped_lock lock(mutex_);
    retire_finished();
  }
  vet(done_);
}

double Queue::busy_seconds() {
  const std::scoped_lock lock(mutex_);
  retire_finished();
  return busy_seconds_;
}

void wait_for(std::span<const Mark> marks) {
  if (marks.size() > 1) refuse_inside_host_function("wait");
  for (std::size_t k = 1; k < marks.size(); ++k) marks[k].queue->settle(marks[k].position);
  for (const Mark& mark : marks) mark.queue->wait(mark.position);
}

void add_mark(std::vector<Mark>& marks, const Mark& mark) {
  const auto same =
      std::find_if(marks.begin(), marks.end(), [&](const Mark& other) { return other.queue == mark.queue; });
  if (same == marks.end()) {
    marks.push_back(mark);
  } else {
    same->position = std::max(same->position, mark.position);
  }
}

}  // namespace gridloom::detail
