#include "stream/parking.hpp"

#include <deque>
#include <map>

#include <gridloom/error.hpp>

#include "memory/storage.hpp"

namespace gridloom::detail {
namespace {

/// A wait, or else a command.
struct Parked {
  std::uint64_t position;
  Awaited awaited{};
  Enqueue enqueue{};
  std::vector<View> views{};
  std::vector<Access> accesses{};
};

struct ParkedQueues {
  std::mutex mutex;
  std::map<std::shared_ptr<Queue>, std::deque<Parked>> queues;
};

/// A borrowed view must end with the user's last handle. Its destructor waits for parked commands instead.
View kept(const View& view) {
  if (!view.storage || !view.storage->borrowed()) return view;
  return {{std::shared_ptr<Storage>(), view.storage.get()}, view.offset, view.bytes};
}

/// Gives false for a wait that is still unknown. Storages that are open on the host are added to `open`.
bool admit(Queue& queue, Parked& parked, std::vector<std::weak_ptr<Storage>>& open) {
  std::vector<Mark> after;
  const auto fail = [&] {
    parked.enqueue = [error = std::current_exception()](const Placement&) { std::rethrow_exception(error); };
  };
  if (parked.awaited) {
    try {
      const std::optional<Mark> mark = parked.awaited();
      if (mark && mark->queue.get() == &queue && mark->position > parked.position)
        throw ArgumentError("A stream waited for a record that it made itself afterwards, which could never complete");
      if (!mark || (mark->queue && !mark->queue->is_admitted(mark->position))) return false;
      after.push_back(*mark);
    } catch (...) {
      fail();
    }
  }
  std::vector<Use> uses;
  for (std::size_t k = 0; k < parked.views.size(); ++k)
    uses.push_back({&parked.views[k], parked.accesses[k] != Access::read, parked.accesses[k] == Access::overwrite});
  const Mark mark{queue.shared_from_this(), parked.position};
  const StorageLocks locks(uses);
  try {
    hand_to_device(uses, queue, after);
  } catch (...) {
    fail();
  }
  if (note_command(uses, mark)) {
    for (const Use& use : uses) open.push_back(use.view->storage->weak_from_this());
  }
  for (const Use& use : uses) use.view->storage->unpark(mark);
  queue.admit(parked.position, std::move(after), std::move(parked.enqueue));
  return true;
}

}  // namespace

std::mutex& parking_mutex() { return immortal<ParkedQueues>().mutex; }

void wait_when_known(Queue& queue, Awaited awaited) {
  auto& all = immortal<ParkedQueues>();
  const std::scoped_lock lock(all.mutex);
  const std::optional<Mark> mark = queue.is_parked() ? std::nullopt : awaited();
  if (mark && (!mark->queue || mark->queue->is_admitted(mark->position))) {
    if (!known_done(*mark)) queue.record({&*mark, 1});
  } else {
    all.queues[queue.shared_from_this()].push_back({queue.park({}).mark().position, std::move(awaited)});
  }
}

std::optional<Event> park(Queue& queue, std::span<const Use> uses, const Command& command) {
  auto& all = immortal<ParkedQueues>();
  const std::scoped_lock lock(all.mutex);
  if (!queue.is_parked()) return std::nullopt;
  const StorageLocks locks(uses);
  Parked parked{.position = 0, .enqueue = (*command.later)()};
  Event event = queue.park(command);
  parked.position = event.mark().position;
  for (const Use& use : uses) {
    if (!use.view->storage) continue;
    use.view->storage->park(range_of(*use.view), use.writes, event.mark());
    parked.views.push_back(kept(*use.view));
    parked.accesses.push_back(use.access());
  }
  all.queues[queue.shared_from_this()].push_back(std::move(parked));
  return event;
}

void release_parked() {
  // An array's last handle may wait for the device as it goes, and an open span always does: not under the mutex.
  std::vector<Parked> admitted;
  std::vector<std::weak_ptr<Storage>> open;
  {
    auto& all = immortal<ParkedQueues>();
    const std::scoped_lock lock(all.mutex);
    for (std::size_t before = SIZE_MAX; before != admitted.size();) {
      before = admitted.size();
      for (auto& [queue, parked] : all.queues) {
        for (; !parked.empty() && admit(*queue, parked.front(), open); parked.pop_front())
          admitted.push_back(std::move(parked.front()));
      }
    }
    std::erase_if(all.queues, [](const auto& entry) { return entry.second.empty(); });
  }
  for (const auto& known : open) {
    if (const auto storage = known.lock()) storage->refresh_open_spans();
  }
}

}  // namespace gridloom::detail
