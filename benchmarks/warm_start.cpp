/// \file
/// One saxpy in a new process: through gridloom, or, given a device's name and a file, through raw OpenCL with its
/// binary saved there. It writes two doubles: the seconds to the result, and the result.
#include <array>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <iterator>

#include <gridloom/gridloom.hpp>

#include "raw_opencl.hpp"

namespace {

constexpr int size = 64;

float with_gridloom() {
  using namespace gridloom;
  const Program program = Program::from_source(R"(#include <gridloom/grid.cl>
    kernel void saxpy(loom_space space, float a, global const float* x, global float* y) {
      LOOM_FOR(space, i) y[i] += a * x[i];
    })");
  const Array<float> x(std::vector<float>(size, 1));
  const Array<float> y(std::vector<float>(size, 0));
  program.kernel("saxpy")(size, 2, x, y);
  return y[size - 1];
}

cl_device_id find_device(const std::string& name) {
  std::array<cl_platform_id, 16> platforms{};
  raw::check(clGetPlatformIDs(platforms.size(), platforms.data(), nullptr));
  for (cl_platform_id platform : platforms) {
    std::array<cl_device_id, 16> devices{};
    if (platform != nullptr) clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, devices.size(), devices.data(), nullptr);
    for (cl_device_id device : devices) {
      std::array<char, 256> text{};
      if (device != nullptr) clGetDeviceInfo(device, CL_DEVICE_NAME, text.size(), text.data(), nullptr);
      if (std::string(text.data()).find(name) != std::string::npos) return device;
    }
  }
  throw std::runtime_error("No device is called " + name);
}

cl_program load_or_build(cl_context context, cl_device_id device, const std::string& file) {
  std::ifstream in(file, std::ios::binary);
  std::vector<unsigned char> binary(std::istreambuf_iterator<char>(in), {});
  std::size_t bytes = binary.size();
  if (bytes != 0) {
    const unsigned char* start = binary.data();
    cl_program program = clCreateProgramWithBinary(context, 1, &device, &bytes, &start, nullptr, nullptr);
    raw::check(clBuildProgram(program, 1, &device, "", nullptr, nullptr));
    return program;
  }
  cl_program program = raw::build(context, device);
  raw::check(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof(bytes), &bytes, nullptr));
  std::string saved(bytes, '\0');
  char* start = saved.data();
  raw::check(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(start), &start, nullptr));
  std::ofstream(file, std::ios::binary) << saved;
  return program;
}

float with_raw_opencl(const std::string& name, const std::string& file) {
  cl_device_id device = find_device(name);
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
  const auto filled = [&](float value) {
    std::vector<float> values(size, value);
    return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, size * sizeof(float), values.data(), nullptr);
  };
  cl_mem y = filled(0);
  raw::launch(queue, raw::saxpy(load_or_build(context, device, file)), size, size, size, 2, filled(1), y);
  float last = 0;
  raw::check(
      clEnqueueReadBuffer(queue, y, CL_TRUE, (size - 1) * sizeof(float), sizeof(float), &last, 0, nullptr, nullptr));
  return last;
}

}  // namespace

int main(int argc, char** argv) try {
  const auto start = std::chrono::steady_clock::now();
  const double result = argc == 3 ? with_raw_opencl(argv[1], argv[2]) : with_gridloom();
  const std::array report{std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(), result};
  return std::fwrite(report.data(), sizeof(report), 1, stdout) == 1 ? 0 : 1;
} catch (const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
  return 1;
}
