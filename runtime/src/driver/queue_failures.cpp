/// \file
/// Which of a Queue's commands have failed, or have worked on what a failed one left.
#include <algorithm>

#include "driver/queue.hpp"

namespace gridloom::detail {
namespace {

std::atomic<std::uint64_t> spoiling_count;

}  // namespace

std::uint64_t spoilings() { return spoiling_count; }

void count_spoiling() { ++spoiling_count; }

void Queue::note_failure(std::uint64_t first, std::uint64_t position, std::shared_ptr<Fault> fault) {
  const std::scoped_lock lock(failures_mutex_);
  for (const Failure& old : failures_) {
    if (old.fault->spoils && old.first <= first && first <= old.last) first = old.last + 1;
  }
  if (first > position) return;
  const bool spoils = fault->spoils;
  failures_.push_back({first, spoils ? last_.load() : position, std::move(fault)});
  has_failures_ = true;
  ++unthrown_;
  if (spoils) count_spoiling();
}

std::shared_ptr<Fault> Queue::spoiler(std::uint64_t position) const {
  if (!has_failures_) return nullptr;
  const std::scoped_lock lock(failures_mutex_);
  for (const Failure& failure : failures_) {
    if (failure.fault->spoils && failure.first <= position && position <= failure.last) return failure.fault;
  }
  return nullptr;
}

std::vector<std::exception_ptr> Queue::take_unreported(std::uint64_t position) {
  std::vector<std::exception_ptr> errors;
  if (unthrown_ == 0) return errors;
  const std::scoped_lock lock(failures_mutex_);
  for (Failure& failure : failures_) {
    if (failure.first > position || std::exchange(failure.passed, true)) continue;
    --unthrown_;
    if (!failure.fault->reported.exchange(true)) errors.push_back(failure.fault->error);
  }
  return errors;
}

void Queue::wait(std::uint64_t position) {
  refuse_inside_host_function("wait");
  if (known_done(position)) return;
  settle(position);
  if (const auto errors = take_unreported(position); !errors.empty()) std::rethrow_exception(errors.front());
}

void Queue::wait_for_command(std::uint64_t position) {
  wait(position);
  if (!has_failures_) return;
  const std::scoped_lock lock(failures_mutex_);
  for (const Failure& failure : failures_) {
    if (failure.first <= position && position <= failure.last) std::rethrow_exception(failure.fault->error);
  }
}

std::uint64_t Queue::first_failure() const {
  if (!has_failures_) return 0;
  const std::scoped_lock lock(failures_mutex_);
  const auto earlier = [](const Failure& a, const Failure& b) { return a.first < b.first; };
  return std::min_element(failures_.begin(), failures_.end(), earlier)->first;
}

bool Queue::all_reported() const {
  const std::scoped_lock lock(failures_mutex_);
  return std::all_of(failures_.begin(), failures_.end(),
                     [](const Failure& each) { return each.fault->reported.load(); });
}

void Queue::note_upstream(std::uint64_t position, std::span<const Mark> after) {
  for (const Mark& mark : after) {
    if (!mark.queue || mark.queue.get() == this) continue;
    // Work that is given after a failure has been reported is a new attempt.
    if (const auto fault = mark.queue->spoiler(mark.position); fault && fault->reported) continue;

    if (upstream_.empty()) unvetted_from_ = position;
    upstream_.push_back({position, mark.queue, mark.position});
  }
}

void Queue::vet(std::uint64_t position) {
  while (unvetted_from_ <= position) {
    Lock lock(mutex_);
    if (upstream_.empty() || upstream_.front().position > position) return;
    const Upstream oldest = upstream_.front();
    const std::uint64_t turn = vetted_;
    lock.unlock();
    std::shared_ptr<Fault> fault;
    // A queue with a failure is kept for as long as this may ask.
    if (const std::shared_ptr<Queue> queue = oldest.queue.lock()) {
      queue->settle(oldest.awaited);
      fault = queue->spoiler(oldest.awaited);
    }
    lock.lock();
    if (turn != vetted_) continue;
    if (fault) note_failure(oldest.position, oldest.position, std::move(fault));
    ++vetted_;
    upstream_.pop_front();
    unvetted_from_ = upstream_.empty() ? UINT64_MAX : upstream_.front().position;
  }
}

}  // namespace gridloom::detail
