/// \file
/// The OpenCL bindings, and their status codes as exceptions.
#pragma once

#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif

#ifdef __APPLE__
#include <OpenCL/opencl.h>
#else
#include <CL/opencl.h>
#endif

namespace gridloom::detail {

/// Whether the process is exiting or was forked, after which some drivers crash or hang on a call.
[[nodiscard]] bool driver_is_off_limits();

}  // namespace gridloom::detail

// A static Program or Array may be destroyed after the driver's own statics, so releases are skipped during exit.
// NOLINTBEGIN(readability-identifier-naming)
#define GRIDLOOM_RELEASE(function, object) gridloom::detail::driver_is_off_limits() ? CL_SUCCESS : function(object)
#define clReleaseCommandQueue(object) GRIDLOOM_RELEASE(clReleaseCommandQueue, object)
#define clReleaseEvent(object) GRIDLOOM_RELEASE(clReleaseEvent, object)
#define clReleaseKernel(object) GRIDLOOM_RELEASE(clReleaseKernel, object)
#define clReleaseMemObject(object) GRIDLOOM_RELEASE(clReleaseMemObject, object)
#define clReleaseProgram(object) GRIDLOOM_RELEASE(clReleaseProgram, object)
#define clReleaseSampler(object) GRIDLOOM_RELEASE(clReleaseSampler, object)
// Rename the namespace. A user's program may include the same inline classes with exceptions enabled, and the linker
// would merge the two versions.
#define cl gridloom_cl
// NOLINTEND(readability-identifier-naming)
#include <CL/opencl.hpp>
#undef cl
#undef clReleaseCommandQueue
#undef clReleaseEvent
#undef clReleaseKernel
#undef clReleaseMemObject
#undef clReleaseProgram
#undef clReleaseSampler
#undef GRIDLOOM_RELEASE

#include <string>
#include <string_view>

namespace gridloom::detail {

namespace cl = ::gridloom_cl;

/// For example "CL_INVALID_VALUE (-30)".
std::string status_name(cl_int status);

[[nodiscard]] bool means_out_of_memory(cl_int status);

/// Throws OutOfMemory or DeviceError. `action` completes "Could not ...".
[[noreturn]] void throw_status(cl_int status, std::string_view action);

inline void check(cl_int status, std::string_view action) {
  if (status != CL_SUCCESS) throw_status(status, action);
}

/// An object's getInfo(), checked.
template <class T, class Object>
T info(const Object& object, cl_uint name, std::string_view action) {
  T value{};
  check(object.getInfo(name, &value), action);
  return value;
}

}  // namespace gridloom::detail
