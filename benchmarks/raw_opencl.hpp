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
    kernel void saxpy(int n, float a, global const float* x, global float* y) {
      for (int i = get_global_id(0); i < n; i += get_global_size(0)) y[i] += a * x[i];
    })";

inline cl_program build(cl_context context, cl_device_id device, const char* source = saxpy_source) {
  cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
  check(clBuildProgram(program, 1, &device, "", nullptr, nullptr));
  return program;
}

inline cl_kernel saxpy(cl_program program) { return clCreateKernel(program, "saxpy", nullptr); }

inline void launch(cl_command_queue queue, cl_kernel kernel, std::size_t global, std::size_t local, int n, float a,
                   cl_mem x, cl_mem y) {
  check(clSetKernelArg(kernel, 0, sizeof(n), &n));
  check(clSetKernelArg(kernel, 1, sizeof(a), &a));
  check(clSetKernelArg(kernel, 2, sizeof(cl_mem), &x));
  check(clSetKernelArg(kernel, 3, sizeof(cl_mem), &y));
  check(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &global, &local, 0, nullptr, nullptr));
}

inline cl_command_queue new_queue(const gridloom::Device& device) {
  return clCreateCommandQueue(gridloom::interop::context(device), gridloom::interop::device_id(device), 0, nullptr);
}

}  // namespace raw
