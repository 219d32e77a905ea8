#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

#include <gridloom/device.hpp>

#include "base/immortal.hpp"
#include "driver/opencl.hpp"
#include "driver/process.hpp"
#include "driver/quirks.hpp"

namespace gridloom::detail {

/// A device's properties, as queried from its driver.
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
  bool lists_shuffles = false;
  bool lists_float_atomics = false;
  /// A GPU whose local memory is ordinary memory, as in Arm's Mali, so that staging data there gains nothing.
  bool lacks_local_memory = false;
  bool wide_vectors = false;  ///< Its registers hold sixteen floats.

  /// Whether the device has OpenCL 1.2 and no later version.
  [[nodiscard]] bool predates_opencl_2() const { return opencl_version.starts_with("OpenCL 1."); }
  /// Whether kernels are to shuffle with the sub-group extensions of Khronos or Intel.
  [[nodiscard]] bool has_shuffles() const { return lists_shuffles && capabilities.sub_groups; }
};

/// The largest flat work-group for a kernel that has reqd_work_group_size.
std::int64_t largest_required_group(const DeviceFacts& device);

DeviceFacts query_device(const cl::Device& handle);

/// A device and its context. It is never destroyed, so that handles in static objects outlive main().
class DeviceState : public DeviceFacts {
 public:
  /// A null context is made on first use.
  static DeviceState& create(DeviceFacts facts, cl::Context context = {});

  static std::vector<DeviceState*> all();

  /// Creates the context on first use. Throws DeviceError if it was adopted, and shutdown() has released it.
  const cl::Context& context();
  [[nodiscard]] bool has_context(cl_context wanted);

  /// Prints the driver's known defects, if any, to standard error the first time that it is called.
  void warn_of_defects();

  /// Per-device state of a higher room, constructed on first use as T(*this). release_parts() calls its member let_go()
  /// if it has one, and otherwise destroys it.
  ///
  /// T must be in an unnamed namespace. GCC would otherwise share its slot between plugins that each hold the library.
  template <std::constructible_from<DeviceState&> T>
  T& part() {
    refuse_after_fork();
    static const std::size_t slot = next_slot();
    Part& kept = parts_.at(slot);
    void* found = kept.object.load(std::memory_order_acquire);
    if (found == nullptr) {
      const std::scoped_lock lock(mutex_);
      if (kept.object == nullptr) kept.object = new T(*this);
      if constexpr (requires(T & object) { object.let_go(); }) {
        kept.let_go = [](void* object) { static_cast<T*>(object)->let_go(); };
      } else {
        kept.destroy = [](void* object) { delete static_cast<T*>(object); };
      }
      found = kept.object;
    }
    return *static_cast<T*>(found);
  }

  // These two are for shutdown(), during which no other thread uses the library.

  void release_parts();
  /// Releases the context if it has no ContextUser. Gives whether there is no context afterwards.
  bool close_if_unused();

 private:
  friend class ContextUser;

  struct Part {
    std::atomic<void*> object = nullptr;
    void (*destroy)(void*) = nullptr;
    void (*let_go)(void*) = nullptr;
  };

  DeviceState(DeviceFacts facts, cl::Context context)
      : DeviceFacts(std::move(facts)), context_(std::move(context)), adopted_(context_() != nullptr) {}
  static std::size_t next_slot();

  std::recursive_mutex mutex_;
  cl::Context context_;
  bool adopted_;
  std::atomic<std::int64_t> context_users_ = 0;
  std::atomic<bool> warned_ = false;
  std::array<Part, 16> parts_{};
};

/// A reference count on a device's context: shutdown() keeps the context while one exists. Make it a member of any
/// class that owns OpenCL objects.
class ContextUser {
 public:
  explicit ContextUser(DeviceState& device) : count_(device.context_users_) { ++count_; }
  ContextUser(const ContextUser& other) : count_(other.count_) { ++count_; }
  ContextUser& operator=(const ContextUser&) = delete;
  ~ContextUser() { --count_; }

 private:
  std::atomic<std::int64_t>& count_;
};

}  // namespace gridloom::detail
