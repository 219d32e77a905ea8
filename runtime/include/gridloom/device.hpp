#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gridloom {

namespace detail {
class DeviceState;
}

enum class DeviceKind { cpu, gpu, accelerator };

/// "CPU", "GPU" or "accelerator".
[[nodiscard]] std::string_view to_string(DeviceKind kind);

/// A device's limits and optional features.
struct Capabilities {
  DeviceKind kind = DeviceKind::cpu;  ///< A CPU gets contiguous schedules, the others coalesced ones.
  std::int64_t compute_units = 0;
  std::int64_t max_group_size = 0;
  std::array<std::int64_t, 3> max_group_shape{};  ///< In OpenCL's order: dimension 0 first.
  std::int64_t memory_bytes = 0;
  std::int64_t max_allocation_bytes = 0;
  std::int64_t local_memory_bytes = 0;
  std::int64_t constant_memory_bytes = 0;
  int address_bits = 0;
  bool fp64 = false;
  bool atomics64 = false;
  bool denormals = false;       ///< float keeps subnormal values.
  bool exact_division = false;  ///< float division and square root can be correctly rounded.
  bool sub_groups = false;
  bool shares_host_memory = false;  ///< Arrays live in host memory: host access and borrow() copy nothing.
  bool timers = false;              ///< Event::seconds() tells real times.
  /// Of all of a kernel's parameters together: at least 256. emulate() takes 0 for the hardware's.
  std::int64_t max_parameter_bytes = 0;
  bool images = false;                               ///< Image and Sampler can be used.
  std::array<std::int64_t, 2> max_image_shape_2d{};  ///< In OpenCL's order: the width first. It bounds 1-D images too.
  std::array<std::int64_t, 3> max_image_shape_3d{};
};

/// A handle to an OpenCL device. It is cheap to copy and stays valid until the program ends.
class Device {
 public:
  explicit Device(detail::DeviceState& state) : state_(&state) {}

  [[nodiscard]] const std::string& name() const;
  [[nodiscard]] const std::string& vendor() const;
  [[nodiscard]] const std::string& platform_name() const;
  [[nodiscard]] const std::string& driver_version() const;
  [[nodiscard]] const std::string& opencl_version() const;
  /// Faults of the driver that the library cannot make up for, in words. Usually empty.
  [[nodiscard]] const std::string& known_defects() const;
  [[nodiscard]] const Capabilities& capabilities() const;
  [[nodiscard]] DeviceKind kind() const { return capabilities().kind; }
  [[nodiscard]] bool is_gpu() const { return kind() == DeviceKind::gpu; }
  [[nodiscard]] bool is_cpu() const { return kind() == DeviceKind::cpu; }
  [[nodiscard]] bool has_extension(std::string_view extension) const;

  /// Waits for the work given so far to every stream of this device.
  void wait() const;

  [[nodiscard]] detail::DeviceState& state() const { return *state_; }
  friend bool operator==(const Device&, const Device&) = default;

 private:
  detail::DeviceState* state_;
};

/// An installed OpenCL driver. It may have no devices.
struct Platform {
  std::string name;
  std::string version;
  std::vector<Device> devices;
  std::string problem;  ///< Why devices are missing from the list, where the driver gave a reason.
};

[[nodiscard]] const std::vector<Platform>& platforms();

/// The devices of all platforms, in the order that a numeric selector counts them. It may be empty.
[[nodiscard]] const std::vector<Device>& devices();

/// The device named by an index into devices(), by "gpu" or "cpu", or by part of a device's, vendor's or platform's
/// name in any letter case. Of several matches, or for an empty selector, the best: a GPU before a CPU, a discrete GPU
/// before an integrated one, then the most compute units times clock rate.
/// Throws a DeviceError that lists what there is when nothing matches.
[[nodiscard]] Device select_device(std::string_view selector);

/// The devices of this one's platform and kind, itself included: a node's GPUs, for one of them.
[[nodiscard]] std::vector<Device> similar_devices(const Device& device);

/// The device given to set_default_device(), else the one that GRIDLOOM_DEVICE selects, else the best.
[[nodiscard]] Device default_device();
void set_default_device(const Device& device);

/// A separate device on the same hardware that claims `capabilities`, for trying code against a machine that is not at
/// hand: a CPU that claims to be a GPU with its own memory runs a GPU's schedules and transfers.
/// Throws ArgumentError for a limit or feature beyond the hardware's; `kind` and `compute_units` are free.
[[nodiscard]] Device emulate(const Device& hardware, const Capabilities& capabilities);

}  // namespace gridloom
