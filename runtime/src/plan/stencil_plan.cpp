#include "plan/stencil_plan.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"

namespace gridloom::detail {
namespace {

/// How many planes a block spans: few enough to make `wanted_runs` blocks, but many compared with the halo planes,
/// which neighbouring blocks both read.
std::int64_t run_of_planes(const Triple& extents, const Triple& block, const Footprint& footprint,
                           std::int64_t wanted_runs) {
  const std::int64_t columns = ceil_div(extents[0], block[0]) * ceil_div(extents[1], block[1]);
  const std::int64_t run = ceil_div(extents[2], std::max<std::int64_t>(1, wanted_runs / columns));
  return std::min<std::int64_t>(std::max(run, 8 * footprint.reach[2]), 1 << 20);
}

}  // namespace

std::optional<StagedStencil> plan_staged_stencil(const Triple& extents, const Footprint& footprint,
                                                 std::int64_t element_bytes, const Capabilities& device,
                                                 const StencilTuning& tuning) {
  // A work-item keeps its four points' column in registers.
  constexpr std::int64_t column_bytes = 320;
  const Triple& reach = footprint.reach;
  if (footprint.dynamic || extents[0] * extents[1] > INT32_MAX ||
      (2 * reach[2] + 1) * 4 * std::max<std::int64_t>(4, element_bytes) > column_bytes)
    return {};
  const std::int64_t kept = std::max<std::int64_t>(0, reach[2] - footprint.first_wide_plane);
  const auto most = std::min<std::int64_t>({tuning.group_size, device.max_group_size, device.max_group_shape[0], 512});
  for (std::int64_t items = floor_power_of_two(most); items >= 32; items /= 2) {
    const std::int64_t rows = std::clamp<std::int64_t>(4 * items / floor_power_of_two(tuning.tile_width), 1,
                                                       std::min(items, ceil_power_of_two(extents[1])));
    const std::int64_t across = 4 * items / rows;
    if (across >= 2 * extents[0]) continue;
    const std::int64_t plane_bytes = (across + 2 * round_up(reach[0], 4)) * (rows + 2 * reach[1]) * element_bytes;
    const auto depth = std::min<std::int64_t>({tuning.depth, (device.local_memory_bytes - 64) / plane_bytes - kept, 7});
    if (depth < std::min<std::int64_t>(2, tuning.depth)) continue;
    Triple block{across, rows, 0};
    block[2] = run_of_planes(extents, block, footprint, device.compute_units * tuning.runs_per_unit);
    return StagedStencil{block, depth, kept};
  }
  return {};
}

BlockedStencil plan_blocked_stencil(const Triple& extents, const Footprint& footprint, std::int64_t element_bytes,
                                    const Capabilities& device, const StencilTuning& tuning) {
  // Each plane's part is read once for every plane that reaches it, and should stay in the cache until then.
  const std::int64_t in_cache = tuning.cache_kib * 1024 / element_bytes / (2 * footprint.reach[2] + 1);
  const auto evenly = [](std::int64_t extent, std::int64_t most) { return ceil_div(extent, ceil_div(extent, most)); };
  Triple block{};
  // Points near a row's ends are not vectorized, unless the row is first copied to a padded buffer. That pays only if
  // the stencil reaches far along x, and only in the point's own row.
  const std::int64_t padded_width =
      footprint.reach[0] > 1 && !footprint.shifts_other_rows && element_bytes <= 8 ? 2048 : 0;
  block[0] =
      evenly(extents[0],
             padded_width != 0 ? padded_width : std::max<std::int64_t>(1024, in_cache / (4 * footprint.reach[1] + 1)));
  block[1] = evenly(extents[1], std::max(in_cache / block[0] - 2 * footprint.reach[1], 4 * footprint.reach[1] + 1));
  block[2] = run_of_planes(extents, block, footprint, device.compute_units * tuning.runs_per_unit);
  return {block, padded_width};
}

}  // namespace gridloom::detail
