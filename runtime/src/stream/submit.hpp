/// \file
/// The one path by which a command reaches a device.
#pragma once

#include <span>
#include <string_view>

#include <gridloom/detail/view.hpp>

#include "driver/queue.hpp"

namespace gridloom::detail {

/// Memory that a command touches.
struct Use {
  const View* view;
  bool writes;
  bool overwrites = false;  ///< It writes every byte, and reads none.

  [[nodiscard]] Access access() const {
    return overwrites ? Access::overwrite : writes ? Access::read_write : Access::read;
  }
};

/// The queue of current_stream(device).
Queue& current_queue(DeviceState& device);

/// The device that holds the views' memory, or null if none has any.
/// Throws an ArgumentError that starts with `where` and names both, if there are two.
DeviceState* common_device(std::span<const Use> uses, std::string_view where);

/// Puts a command in the current stream, after whatever conflicts with it. While the command's `now` or `later` runs,
/// the mutex of each use's Storage is held.
Event submit(DeviceState& device, std::span<const Use> uses, const Command& command);

// The parts of that.

/// Holds the mutex of each use's Storage.
class StorageLocks {
 public:
  explicit StorageLocks(std::span<const Use> uses);
  ~StorageLocks();
  StorageLocks(const StorageLocks&) = delete;
  StorageLocks& operator=(const StorageLocks&) = delete;

 private:
  std::span<const Use> uses_;
};

/// Storage::before_command() for each use.
void hand_to_device(std::span<const Use> uses, const Queue& queue, std::vector<Mark>& after);
/// Storage::after_command() for each use. Gives true if any did.
bool note_command(std::span<const Use> uses, const Mark& mark);

}  // namespace gridloom::detail
