/// \file
/// One hand-written staged kernel (staging.cl), built and timed under each lowering that the device has.
#include <fmt/core.h>

#include <gridloom/gridloom.hpp>

#include "staging_kernels.hpp"
#include "support/command_line.hpp"

namespace {

using namespace gridloom;

constexpr int radius = 4;

void compare_lowerings(std::int64_t count, std::int64_t groups_per_unit) {
  // Small whole numbers, so that the sums are exact in any order.
  const Array<float> in(count + 2 * radius);
  parallel_for(in.size(), [&](auto i) { in[i] = floor(100 * random_uniform(1, i)); });
  const Array<float> expected(count);
  parallel_for(count, [&](auto i) {
    for (int d = -radius; d <= radius; ++d) expected[i] += (radius + 1 - std::abs(d)) * in[i + (radius + d)];
  });

  // Name the number of groups only: their size depends on the lowering.
  const Grid grid{.groups = groups_per_unit * in.device().capabilities().compute_units};
  fmt::print("device: {}\n", in.device().name());
  for (const Staging staging : stagings()) {
    const Kernel smooth = Program::load(staging_kernels(), "staging.cl", {.staging = staging}).kernel("smooth");
    const Array<float> out(count);
    smooth(grid, in, count, out).wait();
    const double time = sample::milliseconds([&] { smooth(grid, in, count, out).wait(); });
    fmt::print("{}: {:.3f} ms, {:.1f} GB/s, in groups of {}{}\n", to_string(staging), time,
               2e-6 * static_cast<double>(out.size_bytes()) / time, smooth.max_group_size(),
               staging == stagings().front() ? " (the default)" : "");
    const bool same = reduce(
        count, true, [&](auto i) { return out[i] == expected[i]; }, [](auto a, auto b) { return a && b; });
    sample::require(same, "the staged kernel's result is wrong");
  }
}

}  // namespace

int main(int argc, char** argv) {
  std::int64_t count = (1 << 24) + 1;
  std::int64_t groups_per_unit = 1;
  return sample::run(argc, argv, "Times one staged kernel under each lowering.",
                     {{"--count", &count, "Samples to smooth", 1},
                      {"--groups-per-unit", &groups_per_unit, "Work-groups for each compute unit", 1}},
                     [&] { compare_lowerings(count, groups_per_unit); });
}
