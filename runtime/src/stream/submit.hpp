/// \file
/// The one path by which a command reaches a device.
#pragma once

#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <gridloom/detail/view.hpp>

#include "queue/queue.hpp"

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

/// Uses that outlive their call, and keep their memory alive.
class SavedUses {
 public:
  explicit SavedUses(std::span<const Use> uses);

  /// They point into this.
  [[nodiscard]] std::vector<Use> list() const;

 private:
  std::vector<std::pair<View, Access>> saved_;
};

/// The device that holds the views' memory, or null if none has any.
/// Throws an ArgumentError that starts with `where` and names both, if there are two.
DeviceState* common_device(std::span<const Use> uses, std::string_view where);

/// Submits a command to the current stream, ordered after all commands that conflict with `uses`. The mutex of each
/// use's Storage is held while the command's `now` or `later` runs. Inside capture(), it goes to the graph.
Event submit(DeviceState& device, std::span<const Use> uses, const Command& command);

}  // namespace gridloom::detail
