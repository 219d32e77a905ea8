#include "queue/parking.hpp"

#include <deque>
#include <map>

#include <gridloom/error.hpp>

namespace gridloom::detail {
namespace {

struct ParkedQueues {
  std::mutex mutex;
  std::map<std::shared_ptr<Queue>, std::deque<Parked>> queues;
};

bool try_admit_wait(Queue& queue, std::uint64_t position, const Awaited& awaited) {
  std::vector<Mark> after;
  Enqueue enqueue;
  try {
    const std::optional<Mark> mark = awaited();
    if (mark && mark->queue.get() == &queue && mark->position > position)
      throw ArgumentError("A stream waited for a record that it made itself afterwards, which could never complete");
    if (!mark || (mark->queue && !mark->queue->is_admitted(mark->position))) return false;
    after.push_back(*mark);
  } catch (...) {
    enqueue = rethrow_when_issued();
  }
  queue.admit(position, std::move(after), std::move(enqueue));
  return true;
}

}  // namespace

std::mutex& parking_mutex() { return immortal<ParkedQueues>().mutex; }

Enqueue rethrow_when_issued() {
  return [error = std::current_exception()](const Placement&) { std::rethrow_exception(error); };
}

void add_parked(Queue& queue, Parked parked) {
  immortal<ParkedQueues>().queues[queue.shared_from_this()].push_back(std::move(parked));
}

void wait_when_known(Queue& queue, Awaited awaited) {
  const std::scoped_lock lock(parking_mutex());
  const std::optional<Mark> mark = queue.is_parked() ? std::nullopt : awaited();
  if (mark && (!mark->queue || mark->queue->is_admitted(mark->position))) {
    if (!known_done(*mark)) queue.record({&*mark, 1});
    return;
  }
  const std::uint64_t position = queue.park({}).mark().position;
  add_parked(queue, {[&queue, position, what = std::move(awaited)] { return try_admit_wait(queue, position, what); }});
}

void release_parked() {
  // These outlive the lock: one may hold an array's last handle, whose destructor can wait for the device.
  std::vector<Parked> admitted;
  {
    auto& all = immortal<ParkedQueues>();
    const std::scoped_lock lock(all.mutex);
    // Admitting one queue's record may unblock another queue, so repeat until nothing changes.
    for (std::size_t before = SIZE_MAX; before != admitted.size();) {
      before = admitted.size();
      for (auto& [queue, parked] : all.queues) {
        for (; !parked.empty() && parked.front().try_admit(); parked.pop_front())
          admitted.push_back(std::move(parked.front()));
      }
    }
    std::erase_if(all.queues, [](const auto& entry) { return entry.second.empty(); });
  }
  for (const Parked& parked : admitted) {
    if (parked.after_admission) parked.after_admission();
  }
}

}  // namespace gridloom::detail
