/// \file
/// What gridloom adds to raw OpenCL in a launch.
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
  cl_kernel kernel =
      clCreateKernel(raw::build(interop::context(x.device()), interop::device_id(x.device())), "saxpy", nullptr);
  raw::set_arguments(kernel, 0.0f, size, x_buffer, y_buffer);
  stream.wait();
  const auto raw_launch = [&](float a) {
    raw::set_arguments(kernel, a);
    raw::launch(queue, kernel, static_cast<std::size_t>(grid.global[0]), static_cast<std::size_t>(grid.local[0]));
  };
  const auto launch = [&](float a) {
    lambda ? parallel_for(size, [&](auto i) { y[i] += a * x[i]; }) : saxpy(size, a, x, y);
  };
  compare({.name = name, .operations = count},
          {launches("gridloom", count, y, launch, [&] { stream.wait(); }),
           launches("raw OpenCL", count, raw_y, raw_launch, [&] { raw::check(clFinish(queue)); })});
}

const Suite overhead_suite([] {
  launch_cost("launch .cl, batched", 1000, false);
  launch_cost("launch .cl, waited", 1, false);
  launch_cost("launch lambda, batched", 1000, true);
  launch_cost("launch lambda, waited", 1, true);
});

}  // namespace
}  // namespace bench
