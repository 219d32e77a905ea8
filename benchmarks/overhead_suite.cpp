/// \file
/// What gridloom adds to raw OpenCL, in a launch and at a program's start.
#include <fmt/core.h>

#include <cstdio>
#include <filesystem>

#include <gridloom/gridloom.hpp>
#include <gridloom/interop.hpp>

#include "bench_kernels.hpp"
#include "peers/peers.hpp"
#include "raw_opencl.hpp"

namespace bench {
namespace {

using namespace gridloom;

constexpr int size = 64;

/// `launch(a, x, y)` starts y += a * x. A run is `count` of them with changing values of a, and then `wait`.
template <class Launch>
Contender launches(const std::string& name, int count, const Array<float>& y, const Launch& launch,
                   const std::function<void()>& wait) {
  const int total = count * (count + 1) / 2;
  return {name,
          [=] {
            for (int k = 1; k <= count; ++k) launch(static_cast<float>(k));
            wait();
          },
          [=] { return relative_error(y.to_vector(), [&](std::size_t) { return total; }); }};
}

void launch_cost(const std::string& name, int count, bool lambda) {
  if (!wanted(name)) return;
  const std::vector<float> ones(size, 1);
  const Array<float> x(ones);
  const Array<float> y(size);
  const Kernel saxpy = Program::load(bench_kernels(), "saxpy.cl").kernel("saxpy");
  const Grid grid = saxpy.grid_for(size);
  const Stream stream = current_stream();

  const Array<float> raw_x(ones);
  const Array<float> raw_y(size);
  cl_mem x_buffer = interop::buffer(raw_x);
  cl_mem y_buffer = interop::buffer(raw_y);
  const Stream raw_stream;
  cl_command_queue queue = interop::queue(raw_stream);
  cl_kernel kernel = raw::saxpy(raw::build(interop::context(x.device()), interop::device_id(x.device())));
  stream.wait();
  const auto raw_launch = [&](float a) {
    raw::launch(queue, kernel, static_cast<std::size_t>(grid.global[0]), static_cast<std::size_t>(grid.local[0]), size,
                a, x_buffer, y_buffer);
  };
  const auto launch = [&](float a) {
    lambda ? parallel_for(size, [&](auto i) { y[i] += a * x[i]; }) : saxpy(size, a, x, y);
  };
  compare({.name = name, .operations = count},
          {launches("gridloom", count, y, launch, [&] { stream.wait(); }),
           launches("raw OpenCL", count, raw_y, raw_launch, [&] { raw::check(clFinish(queue)); })});
}

/// A run is a new process, which reports the time from main() to its first result.
Contender process(const std::string& name, const std::string& arguments, double target) {
  struct Report {
    double seconds = 0;
    double result = 0;
  };
  const auto report = std::make_shared<Report>();
  const std::string command = fmt::format("'{}/gridloom_warm_start' {}", program_folder(), arguments);
  const auto run = [=] {
    std::FILE* output = popen(command.c_str(), "r");  // NOLINT(cert-env33-c)
    const bool read = output != nullptr && std::fread(report.get(), sizeof(Report), 1, output) == 1;
    if (output == nullptr || pclose(output) != 0 || !read) throw std::runtime_error(command + " failed");
  };
  run();  // The cold start.
  return {name, run, [=] { return relative_error(report->result, 2); }, target, [=] { return report->seconds; }};
}

void warm_start() {
  if (!wanted("warm start")) return;
  const std::filesystem::path binary = std::filesystem::path(program_folder()) / "warm_start.bin";
  std::filesystem::remove(binary);
  compare({"warm start"}, {process("gridloom", "", 0),
                           process("raw OpenCL, saved binary",
                                   fmt::format("'{}' '{}'", default_device().name(), binary.string()), 1 / 1.2)});
  std::filesystem::remove(binary);
}

const Suite overhead_suite([] {
  launch_cost("launch .cl, batched", 1000, false);
  launch_cost("launch .cl, waited", 1, false);
  launch_cost("launch lambda, batched", 1000, true);
  launch_cost("launch lambda, waited", 1, true);
  warm_start();
});

}  // namespace
}  // namespace bench
