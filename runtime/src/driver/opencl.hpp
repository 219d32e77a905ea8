/// \file
/// The OpenCL bindings, and their status codes as exceptions.
#pragma once

#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif

// A user's program may hold these inline classes too, configured to throw. Under one name, the linker would mix them.
#define cl gridloom_cl  // NOLINT(readability-identifier-naming)
#include <CL/opencl.hpp>
#undef cl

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
