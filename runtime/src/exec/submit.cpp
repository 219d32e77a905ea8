#include "exec/submit.hpp"

#include <algorithm>

#include <gridloom/error.hpp>

#include "base/format.hpp"
#include "lambda/recording.hpp"
#include "memory/storage.hpp"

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

}  // namespace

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

Event submit(DeviceState& device, std::span<const Use> uses, Enqueue enqueue) {
  refuse_inside_lambda("launch, fill or copy; do that before it");
  Queue& queue = current_queue(device);
  Event event;
  bool open_on_host = false;
  {
    const StorageLocks locks(uses);
    std::vector<Mark> after;
    for (const auto& [view, writes] : uses) {
      if (view->storage) view->storage->before_command(range_of(*view), writes, queue, after);
    }
    event = queue.submit(after, enqueue);
    for (const auto& [view, writes] : uses) {
      if (view->storage && view->storage->after_command(range_of(*view), writes, event.mark())) open_on_host = true;
    }
  }
  if (open_on_host) for_each_storage(uses, [](Storage& storage) { storage.refresh_open_spans(); });
  return event;
}

}  // namespace gridloom::detail
