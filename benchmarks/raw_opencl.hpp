/// \file
/// Kernels with nothing but the OpenCL API. Its objects live until the process ends.
#pragma once

#include <stdexcept>
#include <string>

#include <gridloom/interop.hpp>

namespace raw {

inline void check(cl_int status) {
  if (status != CL_SUCCESS) throw std::runtime_error("OpenCL gave status " + std::to_string(status));
}

inline constexpr const char* saxpy_source = R"(
    kernel void saxpy(float a, int n, global const float* x, global float* y) {
      for (int i = get_global_id(0); i < n; i += get_global_size(0)) y[i] += a * x[i];
    })";

inline cl_program build(cl_context context, cl_device_id device, const char* source = saxpy_source,
                        const char* options = "") {
  cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
  check(clBuildProgram(program, 1, &device, options, nullptr, nullptr));
  return program;
}

template <class T>
void set_argument(cl_kernel kernel, cl_uint index, const T& value) {
  check(clSetKernelArg(kernel, index, sizeof(T), &value));  // NOLINT(bugprone-sizeof-expression)
}

/// Sets the first arguments, and leaves any others as they are.
template <class... Args>
void set_arguments(cl_kernel kernel, const Args&... arguments) {
  cl_uint index = 0;
  (set_argument(kernel, index++, arguments), ...);
}

inline void launch(cl_command_queue queue, cl_kernel kernel, std::size_t global, std::size_t local) {
  check(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &global, &local, 0, nullptr, nullptr));
}

inline cl_command_queue new_queue(const gridloom::Device& device) {
  return clCreateCommandQueue(gridloom::interop::context(device), gridloom::interop::device_id(device), 0, nullptr);
}

}  // namespace raw
