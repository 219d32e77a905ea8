#include "memory/turns.hpp"

#include <algorithm>
#include <tuple>

namespace gridloom::detail {
namespace {

cl_int status_of(const Turns::Taken& taken) {
  cl_int status = CL_QUEUED;
  taken.event.getInfo(CL_EVENT_COMMAND_EXECUTION_STATUS, &status);
  return status;
}

}  // namespace

void in_turn(std::vector<Turn> turns, const Placement& at, FunctionRef<void(const Placement&)> enqueue) {
  std::erase_if(turns, [](const Turn& turn) { return !turn.of; });
  if (turns.empty()) return enqueue(at);
  // Keep one entry for each buffer, preferring a write. Sorting by address also gives all threads one locking order.
  std::sort(turns.begin(), turns.end(),
            [](const Turn& a, const Turn& b) { return std::tie(a.of, b.writes) < std::tie(b.of, a.writes); });
  turns.erase(std::unique(turns.begin(), turns.end(), [](const Turn& a, const Turn& b) { return a.of == b.of; }),
              turns.end());

  std::vector<std::unique_lock<std::mutex>> locks;
  std::vector<cl_event> waits(at.wait_list, at.wait_list + at.waits);
  for (const auto& [buffer, writes] : turns) {
    locks.emplace_back(buffer->mutex);
    for (const Turns::Taken& earlier : buffer->taken) {
      // Do not wait for a failed command: it is over, and its own queue reports the failure.
      if (earlier.queue != at.queue && (writes || earlier.writes) && status_of(earlier) >= 0)
        waits.push_back(earlier.event());
    }
  }
  cl::Event event;
  enqueue({at.queue, static_cast<cl_uint>(waits.size()), waits.empty() ? nullptr : waits.data(), &event()});
  if (event() == nullptr) return;  // The driver refused it.

  for (const Turn& turn : turns) {
    const bool crowded = turn.of->taken.size() > 16;
    std::erase_if(turn.of->taken, [&](const Turns::Taken& earlier) {
      return turn.writes || (!earlier.writes && earlier.queue == at.queue) ||
             (crowded && status_of(earlier) == CL_COMPLETE && earlier.event.wait() == CL_SUCCESS);
    });
    turn.of->taken.push_back({at.queue, event, turn.writes});
  }
  if (at.event != nullptr) *at.event = std::exchange(event(), nullptr);
}

}  // namespace gridloom::detail
