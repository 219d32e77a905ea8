/// \file
/// Back-pressure: slows a thread that submits commands faster than they run.
#include <algorithm>
#include <thread>

#include "queue/queue.hpp"

namespace gridloom::detail {

bool Allowance::wait_for(Queue& queue, std::uint64_t position) {
  const int doublings = doublings_;
  if (queue.settle_unless_stuck(position, std::chrono::milliseconds(250 << doublings))) return true;
  doublings_ = std::min(doublings + 1, 20);
  return false;
}

bool Queue::settle_unless_stuck(std::uint64_t position, std::chrono::milliseconds patience) {
  for (Lock lock(mutex_); position > issued_;) {
    const std::uint64_t before = issued_;
    wake_at_ = std::min(wake_at_, position);
    if (progress_.wait_for(lock, patience) == std::cv_status::timeout && issued_ == before && work_may_wait_for_user())
      return false;
  }
  // Foreign commands may block indefinitely, and OpenCL has no wait with a timeout, so poll.
  for (auto deadline = std::chrono::steady_clock::now() + patience; has_foreign_commands();) {
    const std::uint64_t before = done_;
    if (poll(position)) break;
    const auto now = std::chrono::steady_clock::now();
    if (done_ != before) deadline = now + patience;
    if (now > deadline) return false;
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  settle(position);
  return true;
}

void Queue::keep_driver_short() {
  const std::uint64_t done = done_;
  const std::uint64_t issued = issued_;
  if (issued > done && in_driver_.is_exceeded(static_cast<std::int64_t>(issued - done), 4 * pace))
    in_driver_.wait_for(*this, (issued / pace - 2) * pace);
}

void Queue::keep_pace() {
  constexpr std::uint64_t most_held = 16 * pace;
  const std::uint64_t issued = issued_;
  const std::uint64_t last = last_;
  if (held_back_.is_exceeded(static_cast<std::int64_t>(last - issued), most_held))
    held_back_.wait_for(*this, (last - most_held / 2) / pace * pace);
  if (last == issued) keep_driver_short();
  if (const std::uint64_t done = done_; done > 64 && unvetted_from_ < done - 64) vet(done);
  // A failure spoils everything submitted before it is noticed. So inherit new ones now, before more work is added.
  if (const std::uint64_t now = spoilings(); now != spoilings_seen_ && spoilings_seen_.exchange(now) != now)
    vet(issued);
}

}  // namespace gridloom::detail
