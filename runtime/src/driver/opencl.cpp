#include "driver/opencl.hpp"

#include <gridloom/error.hpp>

#include "base/format.hpp"

namespace gridloom::detail {

std::string status_name(cl_int status) {
  std::string_view name = "status";
  switch (status) {
#define GRIDLOOM_NAME(code) \
  case code: name = #code; break
    GRIDLOOM_NAME(CL_DEVICE_NOT_FOUND);
    GRIDLOOM_NAME(CL_DEVICE_NOT_AVAILABLE);
    GRIDLOOM_NAME(CL_COMPILER_NOT_AVAILABLE);
    GRIDLOOM_NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE);
    GRIDLOOM_NAME(CL_OUT_OF_RESOURCES);
    GRIDLOOM_NAME(CL_OUT_OF_HOST_MEMORY);
    GRIDLOOM_NAME(CL_PROFILING_INFO_NOT_AVAILABLE);
    GRIDLOOM_NAME(CL_BUILD_PROGRAM_FAILURE);
    GRIDLOOM_NAME(CL_MAP_FAILURE);
    GRIDLOOM_NAME(CL_MISALIGNED_SUB_BUFFER_OFFSET);
    GRIDLOOM_NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    GRIDLOOM_NAME(CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
    GRIDLOOM_NAME(CL_INVALID_VALUE);
    GRIDLOOM_NAME(CL_INVALID_DEVICE);
    GRIDLOOM_NAME(CL_INVALID_CONTEXT);
    GRIDLOOM_NAME(CL_INVALID_COMMAND_QUEUE);
    GRIDLOOM_NAME(CL_INVALID_MEM_OBJECT);
    GRIDLOOM_NAME(CL_INVALID_BINARY);
    GRIDLOOM_NAME(CL_INVALID_BUILD_OPTIONS);
    GRIDLOOM_NAME(CL_INVALID_PROGRAM_EXECUTABLE);
    GRIDLOOM_NAME(CL_INVALID_KERNEL_NAME);
    GRIDLOOM_NAME(CL_INVALID_ARG_VALUE);
    GRIDLOOM_NAME(CL_INVALID_ARG_SIZE);
    GRIDLOOM_NAME(CL_INVALID_KERNEL_ARGS);
    GRIDLOOM_NAME(CL_INVALID_WORK_GROUP_SIZE);
    GRIDLOOM_NAME(CL_INVALID_WORK_ITEM_SIZE);
    GRIDLOOM_NAME(CL_INVALID_GLOBAL_OFFSET);
    GRIDLOOM_NAME(CL_INVALID_EVENT);
    GRIDLOOM_NAME(CL_INVALID_OPERATION);
    GRIDLOOM_NAME(CL_INVALID_BUFFER_SIZE);
    GRIDLOOM_NAME(CL_INVALID_GLOBAL_WORK_SIZE);
#undef GRIDLOOM_NAME
    default: break;
  }
  return formatted("{} ({})", name, status);
}

bool means_out_of_memory(cl_int status) {
  return status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY;
}

void throw_status(cl_int status, std::string_view action) {
  const std::string message = formatted("Could not {}: the OpenCL driver gave {}", action, status_name(status));
  if (means_out_of_memory(status)) throw OutOfMemory(message);
  throw DeviceError(message, status);
}

}  // namespace gridloom::detail
