/// \file
/// Diffusion in a periodic box, as a stencil. A sum of waves decays at a known rate, which checks the result.
#include <fmt/core.h>

#include <cmath>
#include <numbers>

#include <gridloom/gridloom.hpp>

#include "support/command_line.hpp"
#include "support/image.hpp"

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
  const double amplitude = std::exp(-rate * k * k * time);
  std::vector<float> values;
  for (std::int64_t i = 0; i < extent; ++i)
    values.push_back(static_cast<float>(amplitude * std::cos(k * static_cast<double>(i))));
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

void solve(const Shape& shape, std::int64_t steps, const std::string& path) {
  Array<float, 3> now(shape);
  Array<float, 3> next(shape);
  const Solution start(shape, 0);
  parallel_for(shape, [&](auto z, auto y, auto x) { now(z, y, x) = start(z, y, x); });

  const auto step = [&] {
    return stencil(now, next, 1, Boundary::wrap, [](auto w) {
      const auto around = w(-1, 0, 0) + w(1, 0, 0) + w(0, -1, 0) + w(0, 1, 0) + w(0, 0, -1) + w(0, 0, 1);
      return w(0, 0, 0) + static_cast<float>(rate) * (around - 6 * w(0, 0, 0));
    });
  };
  step().wait();  // Compiles the kernel, outside the timing.
  const double elapsed = sample::milliseconds([&] {
    for (std::int64_t k = 0; k < steps; ++k) {
      step();
      std::swap(now, next);
    }
    now.device().wait();
  });

  const Solution end(shape, steps);
  const float error = reduce(
      shape, 0.0f, [&](auto z, auto y, auto x) { return abs(now(z, y, x) - end(z, y, x)); },
      [](auto a, auto b) { return max(a, b); });
  fmt::print("device: {}\nsize: {}\nsteps: {}\nelapsed_ms: {:.1f}\nerror: {:.3e}\n", now.device().name(),
             to_string(shape), steps, elapsed, error);
  const double expected = end.z.discretization_error + end.y.discretization_error + end.x.discretization_error;
  sample::require(error <= expected + 1e-6 * (1 + static_cast<double>(steps)),
                  "the error is more than the grid and rounding explain");
  draw(now.row(0), path);
  fmt::print("image: {}\n", path);
}

}  // namespace

int main(int argc, char** argv) {
  std::vector<std::int64_t> size{61, 127, 131};
  std::int64_t steps = 200;
  std::string output = "heat.png";
  return sample::run(argc, argv, "Solves the heat equation in a box, and compares with the analytic solution.",
                     {{"--size", &size, "The grid's extents, as Z,Y,X", 1},
                      {"--steps", &steps, "Time steps"},
                      {"--output", &output, "Where to write a PNG of the first plane"}},
                     [&] {
                       solve(Shape{size[0], size[1], size[2]}, steps, output);
                     });
}
