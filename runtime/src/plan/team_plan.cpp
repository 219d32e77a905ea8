#include "plan/team_plan.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"

namespace gridloom::detail {
namespace {

/// A light loop's lane takes at least four passes. A reduction's order leaves work for only 32 lanes in each tile, and
/// a short one spends less on joins across the team with half as many.
std::int64_t useful_lanes(const InnerLoop& loop) {
  if (!loop.reduces) return loop.is_heavy ? loop.passes : ceil_div(loop.passes, 4);
  if (loop.passes > 32 && loop.passes <= 128) return ceil_div(loop.passes, 8);
  return std::max(std::min<std::int64_t>(ceil_div(loop.passes, 4), 32), ceil_div(loop.passes, 32));
}

}  // namespace

std::int64_t team_lanes(std::span<const InnerLoop> loops, std::int64_t points, const Capabilities& device) {
  constexpr std::int64_t items_to_fill_unit = 1024;
  // The heavy loops take the time if there are any, and otherwise the reductions set the pace.
  const auto weight = [](const InnerLoop& loop) {
    return std::pair(loop.is_heavy ? 2 : loop.reduces ? 1 : 0, loop.passes);
  };
  const auto chief =
      std::max_element(loops.begin(), loops.end(), [&](const auto& a, const auto& b) { return weight(a) < weight(b); });
  if (chief == loops.end()) return 1;
  std::int64_t lanes = std::min<std::int64_t>(useful_lanes(*chief), chief->reduces || chief->is_heavy ? 1024 : 256);
  const std::int64_t to_fill = device.compute_units * items_to_fill_unit / std::max<std::int64_t>(1, points);
  for (const InnerLoop& loop : loops) {
    // A longer loop, or a device that would stay empty, may use more.
    const std::int64_t most = std::max<std::int64_t>(to_fill, loop.passes > chief->passes ? 32 : 1);
    lanes = std::max(lanes, std::min(useful_lanes(loop), most));
  }
  if (lanes > 32 && lanes <= 64 && to_fill <= 32) lanes = 32;  // One warp needs no barrier of a whole group.
  return std::min(ceil_power_of_two(lanes),
                  floor_power_of_two(std::min<std::int64_t>({1024, device.max_group_size, device.max_group_shape[0]})));
}

std::int64_t teams_in_group(std::int64_t lanes, std::int64_t size, std::int64_t most) {
  return floor_power_of_two(std::max<std::int64_t>(1, std::min(size / lanes, most)));
}

int staging_kib(std::int64_t points, std::int64_t lanes, std::int64_t shared_bytes, const Capabilities& device) {
  constexpr std::int64_t most_teams = 3;
  constexpr std::int64_t items_in_unit = 2048;
  constexpr std::int64_t reserved_bytes = 1024;
  const std::int64_t teams = std::min(ceil_div(points, device.compute_units), items_in_unit / lanes);
  if (shared_bytes == 0 || teams > most_teams) return 0;
  // Each value has kernels of its own, so there are few.
  const std::int64_t room = device.local_memory_bytes - reserved_bytes - shared_bytes;
  return static_cast<int>(std::clamp<std::int64_t>(room >> 13, 0, 8) * 8);
}

}  // namespace gridloom::detail
