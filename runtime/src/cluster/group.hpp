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
  void move(std::string_view purpose, std::span<Move> moves);
  void all_gather(std::string_view purpose, std::byte* all, std::span<const std::int64_t> cuts);
  void all_reduce(std::string_view purpose, std::span<std::byte> bytes, Combine combine);
  void all_to_all(std::string_view purpose, std::span<std::vector<std::int64_t>> numbers);

  /// An all_reduce() that adds.
  void add_up(std::string_view purpose, std::span<std::int64_t> numbers);
  /// New memory on a local member's device. For a remote member, only a size.
  [[nodiscard]] View room(int member, std::int64_t bytes, Contents contents = Contents::uninitialized) const;

  std::vector<std::optional<Device>> devices;
  std::vector<int> local;
  std::vector<double> weights;
  std::unique_ptr<Transport> transport;
  std::atomic<std::int64_t> bytes_sent = 0;
  std::atomic<std::int64_t> arrays_made = 0;
};

/// For a call whose host code needs the data of several members: throws ArgumentError inside a capture.
void refuse_waiting_for_members(const Group& group, std::string_view what);

}  // namespace gridloom::detail
