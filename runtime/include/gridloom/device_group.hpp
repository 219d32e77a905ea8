/// \file
/// Devices that share one job (docs/several-devices.md).
#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include <gridloom/device.hpp>
#include <gridloom/error.hpp>

namespace gridloom {

namespace detail {
struct Group;
}

/// How rows are dealt out to a group's members.
enum class Shares {
  equal,
  by_speed,  ///< In proportion to measure_speed().
};

/// The bytes a second that a simple loop moves in the device's memory. It takes a fraction of a second.
[[nodiscard]] double measure_speed(const Device& device);

/// A shared handle to the members that a PartitionedArray is split over: devices of this process, or with
/// mpi::group() one device on each rank.
class DeviceGroup {
 public:
  /// The devices may be of different vendors, and one may be listed more than once. Throws ArgumentError for none.
  explicit DeviceGroup(const std::vector<Device>& devices, Shares shares = Shares::equal);
  /// Shares in proportion to `weights`. Throws ArgumentError unless there is one for each device, all are finite and
  /// not negative, and some are positive.
  DeviceGroup(const std::vector<Device>& devices, const std::vector<double>& weights);
  explicit DeviceGroup(std::shared_ptr<detail::Group> state) : state_(std::move(state)) {}

  /// The number of members, which count from 0. Over MPI, a member's number is its rank.
  [[nodiscard]] int size() const;
  /// The members whose devices are this process's.
  [[nodiscard]] const std::vector<int>& local_members() const;
  /// Throws ArgumentError for a member that is not local.
  [[nodiscard]] Device device(int member) const;
  /// The first local member's device, which gets the results of reductions.
  [[nodiscard]] Device device() const { return device(local_members().front()); }
  [[nodiscard]] const std::vector<double>& weights() const;
  /// What the local members have sent to others so far. What all members get counts once.
  [[nodiscard]] std::int64_t bytes_sent() const;
  /// Over MPI, this rank's messages so far, empty ones included. Else the copies from one member to another.
  [[nodiscard]] std::int64_t messages_sent() const;

  /// Waits for the work given so far to the local members' devices.
  void wait() const;

  [[nodiscard]] const std::shared_ptr<detail::Group>& state() const { return state_; }
  friend bool operator==(const DeviceGroup&, const DeviceGroup&) = default;

 private:
  std::shared_ptr<detail::Group> state_;
};

}  // namespace gridloom
