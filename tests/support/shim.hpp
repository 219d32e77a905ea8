/// \file
/// The OpenCL functions that the library calls, with failures on demand. The test program defines them itself, and they
/// pass each call on to the driver. Retains and releases are counted, and never fail.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace test {

/// Whether the library's calls arrive here. Those of a shared library do not.
bool shim_is_linked();

/// The contexts, queues, buffers, images, samplers, programs, kernels and events that the library holds.
std::int64_t live_objects();

/// Stands for a driver with thread-local state: once this thread's is gone, a release aborts the process.
void abort_on_late_releases();

enum class Failing {
  at_once,  ///< The call does nothing, and gives an error.
  /// A command is accepted but not run, nor are those after it in its queue until that is next waited for. Their events
  /// and that wait tell of it, and other queues go on regardless.
  later,
};

/// While it lives, the call with this number fails. `later` counts only commands.
class InjectedFault {
 public:
  InjectedFault(Failing how, std::int64_t number);
  ~InjectedFault();
  InjectedFault(const InjectedFault&) = delete;
  InjectedFault& operator=(const InjectedFault&) = delete;
};

/// The function that the last InjectedFault struck; empty if there were too few calls.
std::string struck_function();

/// The bytes of all the parameters of the kernel that was launched last.
std::size_t last_parameter_bytes();

/// While it lives, no kernel reports a CL_KERNEL_WORK_GROUP_SIZE above `most`, and a launch of larger groups is
/// refused. The library asks once for each kernel, so use a new emulated device.
class KernelGroupLimit {
 public:
  explicit KernelGroupLimit(std::size_t most);
  ~KernelGroupLimit();
  KernelGroupLimit(const KernelGroupLimit&) = delete;
  KernelGroupLimit& operator=(const KernelGroupLimit&) = delete;
};

/// How often a program's binary, or its size, has been asked for.
std::int64_t binary_requests();

/// The most kernels that one queue's driver has held without the host having waited for them, since the last call.
std::int64_t deepest_backlog();

}  // namespace test
