#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include <gridloom/device_group.hpp>

#include "base/function_ref.hpp"
#include "cluster/transport.hpp"

namespace gridloom::detail {

struct Group : std::enable_shared_from_this<Group> {
  /// `members` has a device for each local member. Throws ArgumentError for bad weights.
  Group(std::vector<std::optional<Device>> members, std::vector<double> shares, std::unique_ptr<Transport> carrier);

  [[nodiscard]] int size() const { return static_cast<int>(devices.size()); }
  [[nodiscard]] bool is_local(int member) const { return devices[static_cast<std::size_t>(member)].has_value(); }
  [[nodiscard]] Device device(int member) const;

  /// Runs `work`. If it throws, this tells the other processes, so that they do not wait for this one, and rethrows.
  void together(FunctionRef<void()> work) const;

  /// Call the Transport's functions of these names, and update `bytes_sent`.
  void move(std::string_view purpose, std::span<const Move> moves);
  void all_gather(std::string_view purpose, std::byte* all, std::span<const std::int64_t> cuts);

  std::vector<std::optional<Device>> devices;
  std::vector<int> local;
  std::vector<double> weights;
  std::unique_ptr<Transport> transport;
  std::atomic<std::int64_t> bytes_sent = 0;
  std::atomic<std::int64_t> arrays_made = 0;
};

}  // namespace gridloom::detail
