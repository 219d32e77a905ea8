/// \file
/// The kernels of by_hand.cl, built and launched through the OpenCL API alone. gridloom only provides the memory.
#include <fmt/core.h>

#include <bit>
#include <map>

#include "raw_opencl.hpp"
//
#include "bench_kernels.hpp"
#include "peers/peers.hpp"

namespace bench::plain_opencl {
namespace {

using gridloom::Array;
namespace interop = gridloom::interop;

/// What one work-item takes.
struct Patch {
  std::size_t width = 1, rows = 1;
};

struct Points {
  std::size_t columns = 1, rows = 1;
};

cl_program program_for(Patch patch, bool fast) {
  const gridloom::Device device = gridloom::default_device();
  const char* exact = device.capabilities().exact_division ? "-cl-fp32-correctly-rounded-divide-sqrt" : "";
  const std::string options =
      fmt::format("-DWIDTH={} -DROWS={} {}", patch.width, patch.rows, fast ? "-cl-fast-relaxed-math" : exact);
  static std::map<std::string, cl_program> built;
  cl_program& program = built[options];
  for (const gridloom::EmbeddedFile& file : bench_kernels()) {
    if (program != nullptr || file.name != "by_hand.cl") continue;
    program = raw::build(interop::context(device), interop::device_id(device), std::string(file.text).c_str(),
                         options.c_str());
  }
  return program;
}

std::vector<Patch> patches() {
  return on_gpu() ? std::vector<Patch>{{1}, {2}, {4}} : std::vector<Patch>{{1}, {8}, {16}};
}

/// A CPU driver compiles again for each size, so it gets one: large, but with enough groups to keep the cores busy.
std::vector<std::size_t> group_sizes(Points items) {
  if (on_gpu()) return {64, 128, 256};
  return {std::bit_floor(
      std::clamp<std::size_t>(items.columns * items.rows / 256, 1, std::min<std::size_t>(items.columns, 1024)))};
}

/// The fastest way to run a kernel, whose arguments are its output, its inputs and its scalars.
/// The output holds `start` before the first run.
template <class... Scalars>
Prepared tuned_kernel(const char* name, bool fast, Points points, const std::vector<Patch>& choices, Floats start,
                      const std::vector<Floats>& inputs, const Scalars&... scalars) {
  std::vector<Array<float>> arrays{Array<float>(start)};
  for (const Floats input : inputs) arrays.emplace_back(input);
  cl_command_queue queue = interop::queue(gridloom::current_stream());
  const auto parts = [](std::size_t whole, std::size_t part) { return (whole + part - 1) / part; };
  std::vector<Prepared> variants;
  for (const Patch patch : choices) {
    cl_kernel kernel = clCreateKernel(program_for(patch, fast), name, nullptr);
    cl_uint index = 0;
    for (const Array<float>& array : arrays) raw::set_argument(kernel, index++, interop::buffer(array));
    (raw::set_argument(kernel, index++, scalars), ...);
    const Points items{parts(points.columns, patch.width), parts(points.rows, patch.rows)};
    for (const std::size_t size : group_sizes(items)) {
      const std::array<std::size_t, 2> global{parts(items.columns, size) * size, items.rows};
      const std::array<std::size_t, 2> local{size, 1};
      const auto run = [=] {
        raw::check(clEnqueueNDRangeKernel(queue, kernel, 2, nullptr, global.data(), local.data(), 0, nullptr, nullptr));
        raw::check(clFinish(queue));
      };
      variants.push_back({.run = run,
                          .result = [arrays] { return arrays[0].to_vector(); },
                          .setting = fmt::format("{}x{} points, groups of {}", patch.rows, patch.width, size)});
    }
  }
  gridloom::default_device().wait();
  Prepared best = fastest(variants);
  copy(start, arrays[0]);
  gridloom::default_device().wait();
  return best;
}

}  // namespace

Prepared saxpy(float a, Floats x, Floats y, bool fast) {
  return tuned_kernel("saxpy", fast, {x.size()}, patches(), y, {x}, a);
}

Prepared five_point(Floats image, std::int64_t side, bool fast) {
  const auto inner = static_cast<std::size_t>(side - 2);
  return tuned_kernel("five_point", fast, {inner, inner},
                      on_gpu() ? std::vector<Patch>{{1, 2}, {1, 4}, {1, 8}} : patches(),
                      std::vector<float>(image.size()), {image}, static_cast<int>(side));
}

Prepared black_scholes(Floats x, Floats y, bool fast) {
  return tuned_kernel("black_scholes", fast, {x.size()}, patches(), std::vector<float>(x.size()), {x, y});
}

Prepared mandelbrot(std::int64_t side, int limit, bool fast) {
  const auto count = static_cast<std::size_t>(side);
  return tuned_kernel("mandelbrot", fast, {count, count}, patches(), std::vector<float>(count * count), {},
                      2.5f / static_cast<float>(side), limit);
}

Prepared n_body(Floats bodies, bool fast) {
  const std::size_t count = bodies.size() / 4;
  return tuned_kernel("n_body", fast, {count}, patches(), std::vector<float>(3 * count), {bodies},
                      static_cast<int>(count));
}

}  // namespace bench::plain_opencl
