#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <string>

#include <gridloom/device.hpp>

#include "driver/opencl.hpp"
#include "driver/quirks.hpp"

namespace gridloom::detail {

/// What a driver says of a device.
struct DeviceFacts {
  cl::Device handle;
  std::string name;
  std::string vendor;
  std::string platform_name;
  std::string platform_version;
  std::string driver_version;
  std::string opencl_version;
  std::string extensions;  ///< With a space at each end.
  Capabilities capabilities;
  Quirks quirks;
  std::int64_t base_alignment = 0;  ///< Of buffers and sub-buffers, in bytes.
  std::int64_t clock_mhz = 0;
  bool discrete = false;
};

DeviceFacts query_device(const cl::Device& handle);

/// A device and its context. It is never destroyed, so that handles in static objects outlive main().
class DeviceState : public DeviceFacts {
 public:
  /// A null context is made on first use.
  static DeviceState& create(DeviceFacts facts, cl::Context context = {});

  const cl::Context& context();

  /// Once, on standard error, if the driver has defects that the library cannot make up for.
  void warn_of_defects();

  /// What a higher layer keeps for each device, made on first use as T(*this).
  template <class T>
  T& part() {
    static const std::size_t slot = next_slot();
    void* found = parts_.at(slot).load(std::memory_order_acquire);
    if (found == nullptr) {
      const std::scoped_lock lock(mutex_);
      if (parts_.at(slot) == nullptr) parts_.at(slot) = new T(*this);
      found = parts_.at(slot);
    }
    return *static_cast<T*>(found);
  }

 private:
  DeviceState(DeviceFacts facts, cl::Context context) : DeviceFacts(std::move(facts)), context_(std::move(context)) {}
  static std::size_t next_slot();

  std::recursive_mutex mutex_;
  cl::Context context_;
  std::atomic<bool> warned_ = false;
  std::array<std::atomic<void*>, 16> parts_{};
};

/// A T that is never destroyed, for state that static destructors may still reach.
template <class T>
T& immortal() {
  static T* const instance = new T;
  return *instance;
}

}  // namespace gridloom::detail
