/// \file
/// The commands that a Queue holds back on the host.
#include <algorithm>
#include <chrono>
#include <thread>

#include <gridloom/error.hpp>

#include "base/format.hpp"
#include "base/trace.hpp"
#include "base/warning.hpp"
#include "queue/chores.hpp"
#include "queue/queue.hpp"

namespace gridloom::detail {
namespace {

std::atomic<std::int64_t> held_in_all_queues;
std::atomic<std::int64_t> running_or_parked;  ///< Host functions that are running, and commands that are parked.
std::atomic<bool> foreign_commands;
std::atomic<int> stream_threads;

}  // namespace

bool work_may_wait_for_user() { return running_or_parked != 0 || foreign_commands; }

void expect_foreign_commands() { foreign_commands = true; }

bool has_foreign_commands() { return foreign_commands; }

void wait_for_stream_threads() {
  while (stream_threads != 0) std::this_thread::yield();
}

bool any_queue_holds() { return held_in_all_queues != 0; }

void refuse_inside_host_function(std::string_view action) {
  if (on_stream_thread()) {
    throw ArgumentError(formatted(
        "A stream's host function cannot {}, as later commands wait for it. Pass its arrays to call(), which gives it "
        "spans",
        action));
  }
}

void Queue::share_with_foreign_code() {
  foreign_commands = foreign_ = true;
  if (has_deferred_waits_) record();
}

bool Queue::must_hold_for(const Mark& mark) const {
  if (!mark.queue || mark.queue.get() == this) return false;
  return mark.position > (&mark.queue->device() == &device_ ? mark.queue->issued_ : mark.queue->done_);
}

Queue::Held& Queue::hold(const Command& command) {
  Held& held = held_.emplace_back(Held{last_ + 1, std::string(command.label), command.on_host, command.first_launch,
                                       timing_ ? std::make_shared<Stopwatch>() : nullptr});
  ++last_;
  ++held_in_all_queues;
  return held;
}

Event Queue::park(const Command& command) {
  const std::scoped_lock lock(mutex_);
  const Held& held = hold(command);
  ++running_or_parked;
  if (!is_parked()) parked_from_ = held.position;
  return Event({shared_from_this(), held.position}, held.stopwatch);
}

void Queue::admit(std::uint64_t position, std::vector<Mark> after, Enqueue enqueue) {
  const std::scoped_lock lock(mutex_);
  const auto held = held_.begin() + static_cast<std::ptrdiff_t>(position - held_.front().position);
  for (const Mark& mark : std::exchange(deferred_waits_, {})) add_mark(after, mark);
  note_upstream(position, after);
  held->after = std::move(after);
  held->enqueue = enqueue ? std::move(enqueue) : enqueue_marker;
  held->admitted = true;
  --running_or_parked;
  const auto next = std::find_if(held, held_.end(), [](const Held& later) { return !later.admitted; });
  parked_from_ = next == held_.end() ? UINT64_MAX : next->position;
  start_worker();
}

void Queue::start_worker() {
  if (working_) return;
  ++stream_threads;
  try {
    std::thread([self = shared_from_this()]() mutable {
      std::exchange(self, nullptr)->work_off_held();
      run_due_chores();
      --stream_threads;
    }).detach();
  } catch (const std::system_error& error) {
    --stream_threads;
    throw Error(formatted("Could not start a stream's thread: {}", error.what()));
  }
  working_ = true;
}

void Queue::run_held(const Held& held) {
  if (!held.on_host) {
    keep_driver_short();
    const std::vector<cl::Event> events = events_for(held.after);
    // Skip a command whose input is spoiled: a kernel that reads indices from it could go out of bounds.
    if (std::any_of(held.after.begin(), held.after.end(),
                    [](const Mark& mark) { return mark.queue && mark.queue->spoiler(mark.position); }))
      vet(held.position);
    const Enqueue marker = enqueue_marker;
    const Enqueue& enqueue = spoiler(held.position) ? marker : held.enqueue;
    pass_gate();
    const std::scoped_lock lock(mutex_);
    return issue(held.position, held.label, events, enqueue, held.stopwatch.get(), held.first_launch);
  }
  for (const Mark& mark : held.after) {
    if (mark.queue) mark.queue->settle(mark.position);
  }
  if (foreign_) finish(handle_, device_.quirks);
  settle(held.position - 1);
  vet(held.position);
  if (spoiler(held.position)) return;
  run_due_chores();
  const TraceScope traced("host function", held.label);
  const auto start = std::chrono::steady_clock::now();
  ++running_or_parked;
  const std::unique_ptr<void, void (*)(void*)> running(this, [](void*) { --running_or_parked; });
  held.enqueue({});
  const std::scoped_lock lock(mutex_);
  busy_seconds_ += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

std::shared_ptr<Fault> Queue::try_held(const Held& held) {
  try {
    run_held(held);
    return nullptr;
  } catch (const HostException& carried) {
    auto fault = std::make_shared<Fault>(carried.thrown, false);
    fault->library = carried.library;
    return fault;
  } catch (const DeviceError&) {
    return std::make_shared<Fault>(std::current_exception(), true);
  } catch (const OutOfMemory&) {
    return std::make_shared<Fault>(std::current_exception(), true);
  } catch (...) {
    return std::make_shared<Fault>(std::current_exception(), false);
  }
}

void Queue::work_off_held() {
  become_stream_thread();
  Lock lock(mutex_);
  while (!held_.empty() && held_.front().admitted) {
    Held& held = held_.front();
    lock.unlock();
    std::shared_ptr<Fault> fault = try_held(held);
    held.enqueue = nullptr;
    lock.lock();
    if (fault) note_failure(held.position, held.position, std::move(fault));
    if (held.on_host && done_ + 1 == held.position) done_ = held.position;
    issued_ = held.position;
    retire_now_and_then();
    held_.pop_front();
    --held_in_all_queues;
    if (issued_ >= wake_at_) {
      wake_at_ = UINT64_MAX;
      progress_.notify_all();
    }
  }
  working_ = false;
  progress_.notify_all();
}

void Queue::wait_until_issued(Lock& lock, std::uint64_t position) {
  while (position > issued_) {
    wake_at_ = std::min(wake_at_, position);
    progress_.wait(lock);
  }
}

void Queue::wait_until_issued(std::uint64_t position) {
  refuse_after_fork();
  Lock lock(mutex_);
  wait_until_issued(lock, position);
}

void Queue::drain() {
  Lock lock(mutex_);
  if (!on_stream_thread()) progress_.wait(lock, [&] { return !working_; });
  const std::uint64_t issued = issued_;
  if (std::exchange(drained_at_, issued) == issued) return;
  lock.unlock();
  const cl_int status = finish(handle_, device_.quirks);
  lock.lock();
  retire_finished(status == CL_SUCCESS ? issued : 0);
  for (const std::exception_ptr& error : take_unreported(UINT64_MAX))
    warn_on_failure("a command failed, and nothing waited for it", [&] { std::rethrow_exception(error); });
}

}  // namespace gridloom::detail
