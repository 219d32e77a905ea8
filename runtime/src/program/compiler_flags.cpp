#include "program/compiler_flags.hpp"

#include <algorithm>
#include <array>

#include <gridloom/error.hpp>

#include "base/format.hpp"

namespace gridloom::detail {
namespace {

/// Those of the specification, but for -D, -I and -cl-std, and those that gridloom always passes.
constexpr std::array<std::string_view, 14> standard_flags{"-cl-single-precision-constant",
                                                          "-cl-denorms-are-zero",
                                                          "-cl-fp32-correctly-rounded-divide-sqrt",
                                                          "-cl-opt-disable",
                                                          "-cl-uniform-work-group-size",
                                                          "-cl-no-subgroup-ifp",
                                                          "-cl-mad-enable",
                                                          "-cl-no-signed-zeros",
                                                          "-cl-unsafe-math-optimizations",
                                                          "-cl-finite-math-only",
                                                          "-cl-fast-relaxed-math",
                                                          "-w",
                                                          "-Werror",
                                                          "-g"};

bool has_flag(const BuildOptions& options, std::string_view flag) {
  return std::find(options.compiler_flags.begin(), options.compiler_flags.end(), flag) != options.compiler_flags.end();
}

/// Whether the flag makes the compiler read a file, whose contents would be missing from the cache key.
bool reads_a_file(std::string_view flag) {
  flag.remove_prefix(flag.starts_with("--") ? 1 : 0);
  return flag.starts_with("-include") || flag.starts_with("-imacros");
}

bool allows_partial_groups(const DeviceState& device) {
  // OpenCL 3 made them optional, and has this query, which the headers for 1.2 lack.
  constexpr cl_device_info non_uniform_work_group_support = 0x1065;
  if (device.predates_opencl_2()) return false;
  return device.opencl_version.starts_with("OpenCL 2.") ||
         info<cl_bool>(device.handle, non_uniform_work_group_support, "query a device") == CL_TRUE;
}

/// Whether the flag only waives a feature that the device does not have. Such a device's compiler may not know it.
bool is_moot(const DeviceState& device, std::string_view flag) {
  return (flag == "-cl-no-subgroup-ifp" && (!device.capabilities.sub_groups || device.predates_opencl_2())) ||
         (flag == "-cl-uniform-work-group-size" && !allows_partial_groups(device));
}

}  // namespace

bool wants_fast_math(const BuildOptions& options) {
  return options.fast_math || has_flag(options, "-cl-fast-relaxed-math");
}

bool alters_arithmetic(const BuildOptions& options) {
  constexpr std::array flags{"-cl-unsafe-math-optimizations", "-cl-finite-math-only", "-cl-no-signed-zeros",
                             "-cl-mad-enable", "-cl-single-precision-constant"};
  return wants_fast_math(options) ||
         std::any_of(flags.begin(), flags.end(), [&](const char* flag) { return has_flag(options, flag); });
}

std::string compiler_options(const DeviceState& device, const BuildOptions& options) {
  std::string text = "-cl-kernel-arg-info";
  if (options.fast_math) text += " -cl-fast-relaxed-math";
  if (device.capabilities.exact_division && !wants_fast_math(options) &&
      !has_flag(options, "-cl-unsafe-math-optimizations"))
    text += " -cl-fp32-correctly-rounded-divide-sqrt";
  for (const std::string& flag : options.compiler_flags) {
    if (!flag.starts_with('-') || flag.starts_with("-I") || flag.starts_with("-D") || reads_a_file(flag) ||
        std::any_of(flag.begin(), flag.end(), [](char c) { return c <= ' ' || c == '"' || c == '\''; })) {
      throw ArgumentError(
          formatted("The compiler flag \"{}\" is not allowed: give one option in each, and use BuildOptions' defines "
                    "and include_dirs for -D and -I",
                    flag));
    }
    if (!is_moot(device, flag)) text += ' ' + flag;
  }
  return text;
}

std::string explain_refused_flag(const DeviceState& device, std::string_view flag) {
  const std::string start = formatted("its compiler does not accept the flag \"{}\"", flag);
  if (flag.starts_with("-cl-std")) {
    return formatted("{}. The device has {}; pass -cl-std= with CL1.1, CL1.2, CL2.0 or CL3.0, and no later than that",
                     start, device.opencl_version);
  }
  if (std::find(standard_flags.begin(), standard_flags.end(), flag) != standard_flags.end())
    return formatted("{}; leave it out for this device, which has {}", start, device.opencl_version);
  std::string known = "-cl-std=";
  for (const std::string_view each : standard_flags) known += formatted(", {}", each);
  return formatted("{}. OpenCL's own flags are {}", start, known);
}

}  // namespace gridloom::detail
