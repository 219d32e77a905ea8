/// \file
/// Programs and kernels that are shared with other OpenCL code.
#include <utility>

#include <gridloom/error.hpp>
#include <gridloom/interop.hpp>

#include "base/format.hpp"
#include "base/function_ref.hpp"
#include "program/program_state.hpp"
#include "stream/interop.hpp"

namespace gridloom {
namespace detail {
namespace {

void require_executable(const Device& device, const cl::Program& program) {
  constexpr std::string_view action = "query a program";
  require_context(device, info<cl_context>(program, CL_PROGRAM_CONTEXT, action), "program");
  cl_build_status built = CL_BUILD_NONE;
  cl_program_binary_type type = CL_PROGRAM_BINARY_TYPE_NONE;
  // A program from binaries may be for only some devices of its context.
  const cl_int status = program.getBuildInfo(device.state().handle, CL_PROGRAM_BUILD_STATUS, &built);
  if (status != CL_INVALID_DEVICE) check(status, action);
  if (built == CL_BUILD_SUCCESS)
    check(program.getBuildInfo(device.state().handle, CL_PROGRAM_BINARY_TYPE, &type), action);
  if (type != CL_PROGRAM_BINARY_TYPE_EXECUTABLE) {
    throw ArgumentError(formatted(
        "adopt: the program is not built for {}; call clBuildProgram first, with -cl-kernel-arg-info", device.name()));
  }
}

Program adopt_program(const Device& device, const cl::Program& program, FunctionRef<std::vector<Signature>()> query) {
  require_executable(device, program);
  std::vector<Signature> signatures;
  try {
    const DriverCall call;
    signatures = query();
  } catch (const DeviceError& error) {
    if (error.status() != CL_KERNEL_ARG_INFO_NOT_AVAILABLE) throw;
    throw ArgumentError(
        formatted("adopt: {} does not tell the kernels' parameters, so launches could be neither checked nor ordered. "
                  "Build the program from source with -cl-kernel-arg-info, or launch it inside interop::enqueue",
                  device.name()));
  }
  return Program(
      std::make_shared<ProgramState>(describe_adopted(device.state(), program, std::move(signatures)), device.state()));
}

}  // namespace
}  // namespace detail

namespace interop {

Program adopt(const Device& device, cl_program program) {
  detail::require_handle(program, "program");
  const detail::cl::Program handle(program, true);
  return detail::adopt_program(device, handle, [&] { return detail::query_signatures(handle); });
}

Kernel adopt(const Device& device, cl_kernel kernel) {
  detail::require_handle(kernel, "kernel");
  const detail::cl::Kernel handle(kernel, true);
  const detail::cl::Program program(detail::info<cl_program>(handle, CL_KERNEL_PROGRAM, "query a kernel"), true);
  const auto query = [&] { return std::vector{detail::query_signature(handle)}; };
  return detail::adopt_program(device, program, query).kernels().front();
}

cl_program program(const Program& program, const Device& device) {
  detail::remember(device.state());
  return program.state().compiled_for(device.state()).program();
}

cl_kernel retained_kernel(const Kernel& kernel, const Device& device) {
  detail::remember(device.state());
  detail::cl::Kernel handle = kernel.program_state().kernel(device.state(), kernel.name()).create_handle();
  return std::exchange(handle(), nullptr);
}

}  // namespace interop
}  // namespace gridloom
