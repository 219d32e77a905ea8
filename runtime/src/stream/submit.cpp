#include "stream/submit.hpp"

#include <algorithm>

#include <gridloom/error.hpp>

#include "base/format.hpp"
#include "memory/storage.hpp"
#include "record/recording.hpp"
#include "stream/parking.hpp"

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

}  // namespace

StorageLocks::StorageLocks(std::span<const Use> uses) : uses_(uses) {
  for_each_storage(uses_, [](Storage& storage) { storage.mutex().lock(); });
}

StorageLocks::~StorageLocks() {
  for_each_storage(uses_, [](Storage& storage) { storage.mutex().unlock(); });
}

void hand_to_device(std::span<const Use> uses, const Queue& queue, std::vector<Mark>& after) {
  for (const Use& use : uses) {
    if (use.view->storage) use.view->storage->before_command(range_of(*use.view), use.access(), queue, after);
  }
}

bool note_command(std::span<const Use> uses, const Mark& mark) {
  bool open_on_host = false;
  for (const Use& use : uses) {
    if (use.view->storage && use.view->storage->after_command(range_of(*use.view), use.access(), mark))
      open_on_host = true;
  }
  return open_on_host;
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

namespace {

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

}  // namespace

Event submit(DeviceState& device, std::span<const Use> uses, const Command& command) {
  refuse_inside_lambda("launch, fill or copy; do that before it");
  refuse_inside_host_function("launch, fill or copy");
  pass_gate();
  Queue& queue = current_queue(device);
  // A host function's transfers take their own turns.
  return device.quirks.shares_buffers || command.on_host ? submit_to(queue, uses, command)
                                                         : submit_in_turn(queue, uses, command);
}

}  // namespace gridloom::detail
