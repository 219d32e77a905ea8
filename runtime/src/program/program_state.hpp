#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "plan/geometry.hpp"
#include "program/compiler.hpp"

namespace gridloom::detail {

/// A kernel built for one device. Held launches share ownership of it, so it may outlive its program.
struct KernelState : std::enable_shared_from_this<KernelState> {
  /// The value last passed to clSetKernelArg for a parameter, so that an unchanged one can be skipped.
  struct Held {
    std::uint64_t buffer_id = 0;
    std::string bytes;
  };

  KernelState(DeviceState& target, const Compiled& compiled, Signature declared, std::string_view source_name);

  /// Another object for the same kernel, with none of the user's arguments set.
  [[nodiscard]] cl::Kernel create_handle() const;

  DeviceState& device;
  cl::Program program;
  Signature signature;
  std::string where;  ///< For example "saxpy.cl: kernel saxpy".
  cl::Kernel handle;
  GroupLimits limits;
  std::int64_t own_local_bytes = 0;
  Traversal traversal = Traversal::strided;
  unsigned loop_ranks = 0;       ///< As loop_ranks() gives them.
  bool has_outer_loops = false;  ///< As its program.
  bool adopted = false;
  std::shared_ptr<HaltableProgram> haltable;  ///< As its program.

  std::atomic<bool> launched = false;
  std::mutex mutex;  ///< Held from the first clSetKernelArg until the launch is enqueued.
  std::vector<Held> held;
};

/// A source, and its builds for the devices that have needed it.
class ProgramState {
 public:
  ProgramState(Source source, BuildOptions options, Author author, DeviceState& home);
  /// A program that other code has built. It has no source, so this is its only build.
  ProgramState(Compiled adopted, DeviceState& home);

  /// The build for the device that the program was made for.
  [[nodiscard]] const Compiled& home() const { return *home_; }
  [[nodiscard]] DeviceState& home_device() const { return home_device_; }
  [[nodiscard]] const Source& source() const { return source_; }
  [[nodiscard]] const BuildOptions& options() const { return options_; }
  [[nodiscard]] bool adopted() const { return adopted_; }

  const Compiled& compiled_for(DeviceState& device);

  /// Throws an ArgumentError that lists the kernels if there is none of this name.
  KernelState& kernel(DeviceState& device, std::string_view name);

  /// The same kernel with one more parameter for each array, after its own: an offset in bytes.
  KernelState& with_offsets(KernelState& kernel);

 private:
  struct Build {
    ContextUser context_user;
    Compiled compiled;
    std::map<std::string, std::shared_ptr<KernelState>, std::less<>> kernels{};
  };

  Build& build_for(DeviceState& device);

  Source source_;
  BuildOptions options_;
  Author author_;
  DeviceState& home_device_;
  const Compiled* home_ = nullptr;
  bool adopted_ = false;

  std::mutex mutex_;
  std::map<DeviceState*, Build> builds_;
  std::map<const KernelState*, std::shared_ptr<KernelState>> with_offsets_;
};

}  // namespace gridloom::detail
