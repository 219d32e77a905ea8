#include "stream/submit.hpp"

#include <algorithm>
#include <utility>

#include <gridloom/error.hpp>

#include "base/format.hpp"
#include "memory/storage.hpp"
#include "queue/parking.hpp"
#include "record/recording.hpp"
#include "stream/capture.hpp"

namespace gridloom::detail {
namespace {

/// Calls `action` once for each Storage, in order of address, which is the order in which every thread locks them.
template <class F>
void for_each_storage(std::span<const Use> uses, const F& action) {
  const std::less<> before;
  for (Storage* last = nullptr;;) {
    Storage* next = nullptr;
    for (const Use& use : uses) {
      Storage* storage = use.view->storage.get();
      if (before(last, storage) && (next == nullptr || before(storage, next))) next = storage;
    }
    if (next == nullptr) return;
    action(*next);
    last = next;
  }
}

/// Holds the mutex of each use's Storage.
class StorageLocks {
 public:
  explicit StorageLocks(std::span<const Use> uses) : uses_(uses) {
    for_each_storage(uses_, [](Storage& storage) { storage.mutex().lock(); });
  }
  ~StorageLocks() {
    for_each_storage(uses_, [](Storage& storage) { storage.mutex().unlock(); });
  }
  StorageLocks(const StorageLocks&) = delete;
  StorageLocks& operator=(const StorageLocks&) = delete;

 private:
  std::span<const Use> uses_;
};

void hand_to_device(std::span<const Use> uses, const Queue& queue, std::vector<Mark>& after) {
  for (const Use& use : uses) {
    if (use.view->storage) use.view->storage->before_command(range_of(*use.view), use.access(), queue, after);
  }
}

/// Adds the command to its arrays' hazards. Gives true if it conflicts with an open HostSpan.
bool note_command(std::span<const Use> uses, const Mark& mark) {
  bool open_on_host = false;
  for (const Use& use : uses) {
    if (use.view->storage && use.view->storage->after_command(range_of(*use.view), use.access(), mark))
      open_on_host = true;
  }
  return open_on_host;
}

/// What a parked command keeps until it is admitted.
struct ParkedCommand {
  Enqueue enqueue;
  std::uint64_t position = 0;
  std::vector<View> views{};
  std::vector<Access> accesses{};
  std::vector<std::weak_ptr<Storage>> to_refresh{};  ///< Set on admission, if it conflicts with an open HostSpan.
  /// The original of a command that failed admission. It may own user objects, whose destructors must run unlocked.
  Enqueue refused{};
};

/// A copy of the view that keeps its Storage alive, unless the memory is borrowed. That must be handed back when the
/// user drops the last handle, so its destructor waits for parked commands instead.
View kept(const View& view) {
  if (!view.storage || !view.storage->borrowed()) return view;
  return {{std::shared_ptr<Storage>(), view.storage.get()}, view.offset, view.bytes};
}

/// Does for a parked command what submit_to() does at once for any other.
void admit(Queue& queue, ParkedCommand& parked) {
  std::vector<Use> uses;
  for (std::size_t k = 0; k < parked.views.size(); ++k)
    uses.push_back({&parked.views[k], parked.accesses[k] != Access::read, parked.accesses[k] == Access::overwrite});
  const Mark mark{queue.shared_from_this(), parked.position};
  const StorageLocks locks(uses);
  std::vector<Mark> after;
  try {
    hand_to_device(uses, queue, after);
  } catch (...) {
    parked.refused = std::exchange(parked.enqueue, rethrow_when_issued());
  }
  if (note_command(uses, mark)) {
    for (const Use& use : uses) parked.to_refresh.push_back(use.view->storage->weak_from_this());
  }
  for (const Use& use : uses) use.view->storage->unpark(mark);
  queue.admit(parked.position, std::move(after), std::move(parked.enqueue));
}

/// Gives nothing if the queue is no longer parked.
std::optional<Event> park(Queue& queue, std::span<const Use> uses, const Command& command) {
  const std::scoped_lock lock(parking_mutex());
  if (!queue.is_parked()) return std::nullopt;
  const StorageLocks locks(uses);
  const auto parked = std::make_shared<ParkedCommand>(ParkedCommand{(*command.later)()});
  Event event = queue.park(command);
  parked->position = event.mark().position;
  for (const Use& use : uses) {
    if (!use.view->storage) continue;
    use.view->storage->park(range_of(*use.view), use.writes, event.mark());
    parked->views.push_back(kept(*use.view));
    parked->accesses.push_back(use.access());
  }
  const auto try_admit = [&queue, parked] {
    admit(queue, *parked);
    return true;
  };
  const auto refresh = [parked] {
    for (const auto& known : parked->to_refresh) {
      if (const auto storage = known.lock()) storage->refresh_open_spans();
    }
  };
  add_parked(queue, {try_admit, refresh});
  return event;
}

Event submit_to(Queue& queue, std::span<const Use> uses, const Command& command) {
  queue.keep_pace();
  if (queue.is_parked()) {
    if (!command.later) {
      queue.wait_until_issued(queue.last_position());
    } else if (std::optional<Event> parked = park(queue, uses, command)) {
      return *parked;
    }
  }
  Event event;
  bool open_on_host = false;
  {
    const StorageLocks locks(uses);
    std::vector<Mark> after;
    hand_to_device(uses, queue, after);
    event = queue.submit(after, command);
    open_on_host = note_command(uses, event.mark());
  }
  if (open_on_host) for_each_storage(uses, [](Storage& storage) { storage.refresh_open_spans(); });
  return event;
}

/// For a driver whose queues may not share a buffer.
Event submit_in_turn(Queue& queue, std::span<const Use> uses, const Command& command) {
  std::vector<Turn> turns;
  for (const Use& use : uses) {
    if (use.view->bytes != 0 && !use.view->storage->pinned())
      turns.push_back({use.view->storage->buffer().turns, use.writes});
  }
  const auto now = [&](const Placement& at) { in_turn(turns, at, *command.now); };
  const auto later = [&]() -> Enqueue {
    return [turns, enqueue = (*command.later)()](const Placement& at) { in_turn(turns, at, enqueue); };
  };
  Command wrapped = command;
  if (command.now) wrapped.now = now;
  if (command.later) wrapped.later = later;
  return submit_to(queue, uses, wrapped);
}

void capture_command(DeviceState& device, std::span<const Use> uses, const Command& command) {
  if (!command.later) refuse_inside_capture("enqueue foreign commands", "Enqueue them between the runs of two graphs");
  active_capture->add_action(command.label, uses,
                             [&device, saved = SavedUses(uses), label = std::string(command.label),
                              enqueue = (*command.later)(), on_host = command.on_host] {
                               const auto later = [&] { return enqueue; };
                               return submit(device, saved.list(),
                                             {.label = label, .later = later, .on_host = on_host});
                             });
}

}  // namespace

SavedUses::SavedUses(std::span<const Use> uses) {
  for (const Use& use : uses) saved_.emplace_back(*use.view, use.access());
}

std::vector<Use> SavedUses::list() const {
  std::vector<Use> uses;
  uses.reserve(saved_.size());
  for (const auto& [view, access] : saved_)
    uses.push_back({&view, access != Access::read, access == Access::overwrite});
  return uses;
}

DeviceState* common_device(std::span<const Use> uses, std::string_view where) {
  DeviceState* device = nullptr;
  for (const Use& use : uses) {
    if (!use.view->storage) continue;
    DeviceState& here = use.view->storage->device();
    if (device != nullptr && device != &here) {
      throw ArgumentError(formatted("{}: its arrays are on two devices, {} and {}; move one with clone(device)", where,
                                    device->name, here.name));
    }
    device = &here;
  }
  return device;
}

Event submit(DeviceState& device, std::span<const Use> uses, const Command& command) {
  refuse_inside_lambda("launch, fill or copy; do that before it");
  refuse_inside_host_function("launch, fill or copy");
  if (active_capture != nullptr) {
    capture_command(device, uses, command);
    return {};
  }
  pass_gate();
  Queue& queue = current_queue(device);
  // A host function's transfers take their own turns.
  return device.quirks.shares_buffers || command.on_host ? submit_to(queue, uses, command)
                                                         : submit_in_turn(queue, uses, command);
}

}  // namespace gridloom::detail
