/// \file
/// Where drivers differ from the specification or from each other. No other file asks who made a driver.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "driver/opencl.hpp"

namespace gridloom::detail {

/// What kernels can use of a known vendor's hardware. GRIDLOOM_VENDOR_PATHS=0 turns these off, and sub-groups too.
struct VendorPaths {
  /// Where OpenCL C takes inline PTX and work-items run in warps of 32: the compute capability, such as 90. Else 0.
  int ptx = 0;
  /// OpenCL C has Clang's built-ins for AMD's wavefronts.
  bool amdgcn = false;
  /// A kernel may declare this many bytes of local memory, even if that is more than the device reports.
  std::int64_t declarable_local_bytes = 0;
  /// A kernel may require work-groups of this size, even if that is more than the device reports.
  std::int64_t requirable_group_size = 0;
  /// The start of a compiler flag that ends in the most registers that a work-item may have. Empty if there is none.
  const char* register_flag = "";
  /// Work-groups start in the order of their ids, and one that has started makes progress while a later one waits for
  /// it.
  bool earlier_groups_progress = false;
};

bool wants_vendor_paths();

/// What a known driver allows beyond the specification. An unknown one gets none of these, nor does any under
/// GRIDLOOM_CONFORMING=1.
struct Shortcuts : VendorPaths {
  /// Commands of several queues may use separate bytes of a buffer at once, and so may one kernel through a buffer and
  /// its sub-buffer.
  bool shares_buffers = false;
  /// Kernels may write a buffer from create_host_visible_buffer() while it is mapped.
  bool writes_mapped_buffers = false;
  /// A buffer made with CL_MEM_USE_HOST_PTR is that very memory, with no need to map it, when its address is a
  /// multiple of this. 0 where that is not known to hold.
  std::int64_t in_place_alignment = 0;
  /// Its size must be a multiple of this too.
  std::int64_t in_place_grain = 1;
  /// Commands start without clFlush.
  bool starts_without_flush = false;
  /// Allocations may exceed CL_DEVICE_MAX_MEM_ALLOC_SIZE, up to all of the memory.
  bool understates_max_allocation = false;
  /// CL_KERNEL_WORK_GROUP_SIZE is the same for every kernel, and lower than what most can run with.
  bool understates_kernel_group_size = false;
  /// Work-groups are threads of this process, and Clang's atomic built-ins order one's stores before another's loads.
  bool groups_are_threads = false;
};

/// The Shortcuts, plus the driver bugs and behaviours that the library works around.
struct Quirks : Shortcuts {
  /// clCreateBuffer succeeds without memory, and the first command on the buffer fails instead.
  bool allocates_lazily = false;
  /// A load that is merged with one from a `const restrict` array may be moved past a store, in any traversal.
  bool merges_read_only_loads = false;
  /// A thread of the driver's, in this process, compiles a kernel again for its first launch.
  bool compiles_at_launch = false;
  /// Asking for a program's binary compiles each of its kernels, used or not.
  bool compiles_for_binary = false;
  /// The driver checks accesses against a buffer's bounds, so rounding a size up would hide faults.
  bool checks_bounds = false;
  /// Releasing a sub-buffer that a command still uses races with later commands on its parent.
  bool sub_buffers_race = false;
  /// clFinish and blocking commands do not wait for commands that a flush has already sent, and another thread may
  /// flush a shared queue at any moment. Only a wait for an event is dependable.
  bool waits_miss_flushed = false;
  /// Copying a struct with padding overwrites other variables, and some loops are miscompiled. Kernels that avoid those
  /// see this as LOOM_MESA.
  bool mesa_compiler = false;
  /// A loop that has barriers and is left early may give wrong results.
  bool miscompiles_barriers = false;
  /// The compiler turns the code between each two barriers into a loop, so many barriers make a build slow.
  bool emulates_barriers = false;
  /// A shuffle is an exchange between barriers, and so gains nothing. Each one under a test of the sub-group's size
  /// doubles the time of a build, unless that size is a constant.
  bool emulates_shuffles = false;
  /// It cannot run the saturating subtractions that its optimizer makes of the counts of group loops.
  bool optimizes_teams_wrongly = false;
  /// A struct that is aligned to less than 4 bytes is copied wrongly in private and local memory.
  bool garbles_narrow_structs = false;
  /// CL_KERNEL_LOCAL_MEM_SIZE is twice what a kernel declares.
  bool doubles_local_memory = false;
  /// Profiling gives made-up times.
  bool fakes_times = false;
  /// A kernel with no parameters does not build with -cl-kernel-arg-info.
  bool needs_a_parameter = false;
  /// For fast math: the driver's functions, with a space on either side of each, whose float8 and double4 forms are
  /// known to be right whatever the other lanes hold. PoCL's sin(float8) and pow(double8), for example, are not.
  const char* sound_vector_math = "";
  /// A float's fma is a long function, of which the compiler makes a copy for each call and each lane.
  bool emulates_fma = false;
  /// Scalar floor, ceil, trunc, round and rint are undefined for a constant that is NaN or beyond an int's range.
  bool misrounds_constants = false;
  /// A work-item's loops silently stop after this many iterations in all. 0 for no limit.
  std::int64_t loop_limit = 0;
  /// Build logs ignore #line, and give the source this name. Empty where they obey it.
  std::string log_ignores_line_in;
  /// Settings outside the build options that change what the compiler makes.
  std::string compiler_environment;
  /// Bugs that the library cannot work around, as text for a warning.
  std::string defects;
};

/// Empty on a machine with no driver.
std::vector<cl::Platform> installed_platforms();

Quirks quirks_of(const cl::Device& device, const std::string& platform_name, const std::string& device_name);

/// clFinish, with the workaround for `waits_miss_flushed`.
cl_int finish(const cl::CommandQueue& queue, const Quirks& quirks);

/// A buffer in host memory that kernels write directly, so that a small result needs no transfer. Null where the
/// driver has none.
cl::Buffer create_host_visible_buffer(const cl::Device& device, const cl::Context& context, std::size_t bytes);

/// Whether a failed build's log says, in its driver's words, that a kernel declares too much local memory.
bool blames_local_memory(std::string_view log);

/// Whether a line of a build log tells the author of a kernel nothing.
bool is_log_noise(std::string_view line);

}  // namespace gridloom::detail
