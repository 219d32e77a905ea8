/// \file
/// Tracks which of a Queue's commands have failed, or depend on one that has.
#include <algorithm>

#include "base/system.hpp"
#include "queue/chores.hpp"
#include "queue/queue.hpp"

namespace gridloom::detail {
namespace {

std::atomic<std::uint64_t> spoiling_count;

}  // namespace

std::uint64_t spoilings() { return spoiling_count; }

void count_spoiling() { ++spoiling_count; }

void Queue::note_failure(std::uint64_t first, std::uint64_t position, std::shared_ptr<Fault> fault) {
  const std::scoped_lock lock(failures_mutex_);
  for (const Spoiled& old : spoiled_) {
    if (old.first <= first && first <= old.last) first = old.last + 1;
  }
  if (first > position) return;
  if (fault->spoils) {
    spoiled_.push_back({first, last_, fault});
  } else {
    thrown_.emplace(position, fault);
  }
  unpassed_.emplace(first, fault);
  has_failures_ = true;
  ++unthrown_;
  if (fault->spoils) count_spoiling();
}

std::shared_ptr<Fault> Queue::spoiler(std::uint64_t position) const {
  if (!has_failures_) return nullptr;
  const std::scoped_lock lock(failures_mutex_);
  for (const Spoiled& spoiled : spoiled_) {
    if (spoiled.first <= position && position <= spoiled.last) return spoiled.fault;
  }
  return nullptr;
}

std::vector<std::exception_ptr> Queue::take_unreported(std::uint64_t position) {
  std::vector<std::exception_ptr> errors;
  if (unthrown_ == 0) return errors;
  const std::scoped_lock lock(failures_mutex_);
  for (auto next = unpassed_.begin(); next != unpassed_.end() && next->first <= position;
       next = unpassed_.erase(next)) {
    --unthrown_;
    if (!next->second->reported.exchange(true)) errors.push_back(next->second->error);
  }
  return errors;
}

void Queue::wait(std::uint64_t position) {
  refuse_inside_host_function("wait");
  const bool sound = known_done(position);
  if (!sound) settle(position);
  run_due_chores();
  if (!forked()) close_unused_libraries();
  if (sound) return;
  if (const auto errors = take_unreported(position); !errors.empty()) std::rethrow_exception(errors.front());
}

void Queue::wait_for_command(std::uint64_t position) {
  wait(position);
  if (!has_failures_) return;
  std::shared_ptr<Fault> fault = spoiler(position);
  const std::scoped_lock lock(failures_mutex_);
  if (const auto found = thrown_.find(position); found != thrown_.end()) fault = found->second;
  if (fault) std::rethrow_exception(fault->error);
}

std::uint64_t Queue::first_failure() const {
  if (!has_failures_) return 0;
  const std::scoped_lock lock(failures_mutex_);
  std::uint64_t first = thrown_.empty() ? UINT64_MAX : thrown_.begin()->first;
  for (const Spoiled& spoiled : spoiled_) first = std::min(first, spoiled.first);
  return first;
}

bool Queue::all_reported() const {
  const std::scoped_lock lock(failures_mutex_);
  return std::all_of(spoiled_.begin(), spoiled_.end(),
                     [](const Spoiled& each) { return each.fault->reported.load(); }) &&
         std::all_of(thrown_.begin(), thrown_.end(), [](const auto& each) { return each.second->reported.load(); });
}

void Queue::note_upstream(std::uint64_t position, std::span<const Mark> after) {
  for (const Mark& mark : after) {
    if (!mark.queue || mark.queue.get() == this) continue;
    // Work submitted after a failure was reported is a fresh attempt, and does not inherit it.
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
    // forget_finished() keeps a failed queue alive until this has run, so an expired one had no failure.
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
