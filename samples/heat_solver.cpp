/// \file
/// Diffusion in a periodic box, as a stencil. A sum of waves decays at a known rate, which checks the result.
#include "heat_solver.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <sstream>

#include <gridloom/gridloom.hpp>

#include "support/image.hpp"

namespace heat {
namespace {

using namespace gridloom;

/// The diffusivity times the time step, in units of the grid's spacing. Above 1/6 the steps are not stable.
constexpr double rate = 0.1;

/// One wave along an axis after some steps: exactly, and as the grid's differences make it decay.
struct Wave {
  Array<float> exact;
  double discretization_error;
};

Wave wave(std::int64_t extent, std::int64_t steps) {
  const double k = extent == 1 ? 0 : 2 * std::numbers::pi / static_cast<double>(extent);
  const auto time = static_cast<double>(steps);
  const double amplitude = gridloom::exp(-rate * k * k * time);
  std::vector<float> values;
  for (std::int64_t i = 0; i < extent; ++i)
    values.push_back(static_cast<float>(amplitude * gridloom::cos(k * static_cast<double>(i))));
  return {Array(values), std::abs(std::pow(1 - rate * (2 - 2 * std::cos(k)), time) - amplitude)};
}

/// The solution of the heat equation, as a function for lambdas.
struct Solution {
  Solution(const Shape& shape, std::int64_t steps)
      : z(wave(shape[0], steps)), y(wave(shape[1], steps)), x(wave(shape[2], steps)) {}

  Value<float> operator()(auto plane, auto row, auto column) const {
    return z.exact[plane] + y.exact[row] + x.exact[column];
  }

  Wave z, y, x;
};

/// Blue for cold, red for warm.
void draw(const Array<float, 2>& slice, const std::string& path) {
  const Array<std::array<std::uint8_t, 3>, 2> pixels(slice.shape());
  parallel_for(slice.shape(), [&](auto r, auto c) {
    const auto warmth = clamp(slice(r, c) / 3.0f, -1.0f, 1.0f);
    pixels(r, c) = make<std::array<std::uint8_t, 3>>(255 * min(1 + warmth, 1.0f), 255 * (1 - abs(warmth)),
                                                     255 * min(1 - warmth, 1.0f));
  });
  sample::Image image{static_cast<int>(slice.extent(0)), static_cast<int>(slice.extent(1)), 3};
  for (const auto& pixel : pixels.host_read()) image.bytes.insert(image.bytes.end(), pixel.begin(), pixel.end());
  sample::write_png(path, image);
}

}  // namespace

void solve(const DeviceGroup& group, const Settings& settings) {
  const Shape shape{settings.size[0], settings.size[1], settings.size[2]};
  const std::int64_t steps = settings.steps;
  // With Array<float, 3> in place of these two, the loops below would be the same.
  PartitionedArray<float, 3> now(group, shape, Halo{1});
  PartitionedArray<float, 3> next(group, shape, Halo{1});
  const Solution start(shape, 0);
  parallel_for(shape, [&](auto z, auto y, auto x) { now(z, y, x) = start(z, y, x); });

  const auto step = [&] {
    stencil(now, next, 1, Boundary::wrap, [](auto w) {
      const auto around = w(-1, 0, 0) + w(1, 0, 0) + w(0, -1, 0) + w(0, 1, 0) + w(0, 0, -1) + w(0, 0, 1);
      return w(0, 0, 0) + static_cast<float>(rate) * (around - 6 * w(0, 0, 0));
    });
    std::swap(now, next);
  };
  // A graph repeats launches, and not the host's swap. After two steps the arrays are back in their places.
  const Graph two_steps = capture([&] {
    step();
    step();
  });
  const double elapsed = sample::milliseconds([&] {
    two_steps.run(steps / 2);
    if (steps % 2 != 0) step();
    group.wait();
  });

  const Solution end(shape, steps);
  const float error = reduce(
      shape, 0.0f, [&](auto z, auto y, auto x) { return abs(now(z, y, x) - end(z, y, x)); },
      [](auto a, auto b) { return max(a, b); });
  const std::uint64_t checksum = reduce(
      shape, std::uint64_t{0},
      [&](auto z, auto y, auto x) { return random_bits(bit_cast<std::uint32_t>(now(z, y, x)), z, y * shape[2] + x); },
      [](auto a, auto b) { return a + b; });
  const std::vector<float> first_plane = now.to_vector(0, 1);
  if (group.local_members().front() != 0) return;

  for (const int member : group.local_members()) fmt::print("device: {}\n", group.device(member).name());
  fmt::print("members: {}\nsize: {}\nsteps: {}\nelapsed_ms: {:.1f}\nerror: {:.3e}\nchecksum: {:016x}\n", group.size(),
             to_string(shape), steps, elapsed, error, checksum);
  const double expected = end.z.discretization_error + end.y.discretization_error + end.x.discretization_error;
  sample::require(error <= expected + 1e-6 * (1 + static_cast<double>(steps)),
                  "the error is more than the grid and rounding explain");
  draw(Array<float, 2>(Shape{shape[1], shape[2]}, first_plane), settings.output);
  fmt::print("image: {}\n", settings.output);
}

std::vector<sample::Option> Settings::options() {
  return {{"--size", &size, "The grid's extents, as Z,Y,X", 1},
          {"--steps", &steps, "Time steps"},
          {"--output", &output, "Where to write a PNG of the first plane"},
          {"--devices", &devices,
           "How many devices like the default one, used again where there are fewer; or all; or a list such as 0,2 or "
           "gpu,cpu"}};
}

std::vector<Device> Settings::chosen_devices() const {
  std::vector<Device> chosen;
  if (devices == "all") {
    chosen = gridloom::devices();
  } else if (!devices.empty() && devices.size() <= 2 && devices.find_first_not_of("0123456789") == std::string::npos &&
             std::stoi(devices) > 0) {
    std::vector<Device> similar = similar_devices(default_device());
    std::rotate(similar.begin(), std::find(similar.begin(), similar.end(), default_device()), similar.end());
    for (std::size_t k = 0; k < std::stoul(devices); ++k) chosen.push_back(similar[k % similar.size()]);
  } else {
    std::istringstream list(devices);
    for (std::string selector; std::getline(list, selector, ',');) chosen.push_back(select_device(selector));
  }
  return chosen;
}

}  // namespace heat
