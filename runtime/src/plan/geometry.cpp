#include "plan/geometry.hpp"

#include <algorithm>

#include <gridloom/error.hpp>

#include "base/arithmetic.hpp"
#include "base/format.hpp"

namespace gridloom::detail {
namespace {

using Extents = std::array<std::int64_t, 3>;

// CUDA hardware's limits, which are the lowest known.
constexpr Extents max_groups{INT32_MAX, 65535, 65535};

Extents padded(const Shape& shape) {
  Extents extents{1, 1, 1};
  for (int axis = 0; axis < shape.rank(); ++axis) extents[to_size(axis)] = shape[axis];
  return extents;
}

Shape shape_of(const Extents& e, int rank) {
  return rank == 1 ? Shape{e[0]} : rank == 2 ? Shape{e[0], e[1]} : Shape{e[0], e[1], e[2]};
}

void check_group(const Shape& group, const Capabilities& device, const GroupLimits& limits) {
  const Extents extents = padded(group);
  if (limits.required.rank() != 0 && extents != padded(limits.required)) {
    throw ArgumentError(
        formatted("the group size is {}, but the kernel requires {}", to_string(group), to_string(limits.required)));
  }
  for (std::size_t d = 0; d < 3; ++d) {
    if (extents[d] < 1 || extents[d] > device.max_group_shape[d]) {
      throw ArgumentError(formatted("the group size is {}; along dimension {} the device allows 1 to {}",
                                    to_string(group), d, device.max_group_shape[d]));
    }
  }
  if (group.size() > limits.max_size) {
    throw ArgumentError(formatted("the group size is {}; this kernel allows at most {} work-items on this device",
                                  to_string(group), limits.max_size));
  }
}

/// As wide as the innermost loop allows, so that loads coalesce, with outer loops filling the rest.
Extents strided_group(const DeviceSpace& space, int rank, const Capabilities& device, std::int64_t size,
                      std::int64_t widest = INT64_MAX) {
  Extents group{1, 1, 1};
  for (std::size_t d = 0; d < to_size(rank); ++d) {
    group[d] = std::min(size, floor_power_of_two(device.max_group_shape[d]));
    if (rank > 1) group[d] = std::min({group[d], ceil_power_of_two(space.count[d]), d == 0 ? widest : size});
    size /= group[d];
  }
  return group;
}

/// Starting a group costs time, so each does the work of several, but only while the device stays full several times
/// over.
std::int64_t turns_per_item(const Extents& groups, const Extents& group, const Capabilities& device,
                            std::int64_t most) {
  constexpr std::int64_t items_per_unit = 8192;
  const std::int64_t full = ceil_div(device.compute_units * items_per_unit, group[0] * group[1] * group[2]);
  return std::max<std::int64_t>(1, std::min(groups[0] * groups[1] * groups[2] / full, most));
}

/// How many passes of the outermost loop could go several at a time, in groups of this extent along it.
std::int64_t wide_passes(const Space& space, const PointsPerItem& points, std::int64_t group) {
  if (points.count == 1 || (!points.spaced && space[0].step != 1)) return 0;
  return space.shape()[0] - space.shape()[0] % (points.count * (points.spaced ? group : 1));
}

Extents strided_groups(const DeviceSpace& space, const Extents& group, const Capabilities& device,
                       std::int64_t indices_per_item) {
  Extents groups{};
  for (std::size_t d = 0; d < 3; ++d) groups[d] = ceil_div(space.count[d], group[d]);
  std::int64_t spare = turns_per_item(groups, group, device, indices_per_item);
  for (std::size_t d = 3; d-- > 0;) {
    const std::int64_t share = std::clamp<std::int64_t>(groups[d], 1, spare);
    spare /= share;
    // Some drivers count work-items in 32 bits.
    groups[d] = std::min({ceil_div(groups[d], share), max_groups[d], INT32_MAX / group[d]});
  }
  return groups;
}

std::int64_t contiguous_run(std::int64_t points, const Capabilities& device, const LoopTuning& tuning) {
  // Runs of whole cache lines and vectors, unless that would leave a compute unit idle.
  constexpr std::int64_t grain = 64;
  const std::int64_t share = ceil_div(points, device.compute_units);
  return std::max<std::int64_t>(1, std::min(share, round_up(ceil_div(share, tuning.runs_per_unit), grain)));
}

/// The same grid, with `global` in place of `groups`.
Grid without_groups(Grid grid, const GroupLimits& limits) {
  const int rank = grid.groups.rank();
  if (rank == 0) return grid;
  if (grid.global.rank() != 0) throw ArgumentError("the Grid has both a global size and a number of groups; give one");
  if (grid.local.rank() == 0 && limits.required.rank() == 0)
    throw ArgumentError("the Grid has a number of groups, but neither it nor the kernel gives their size");
  const Extents group = padded(grid.local.rank() != 0 ? grid.local : limits.required);
  grid.global = std::exchange(grid.groups, {});
  for (int d = 0; d < rank; ++d) grid.global[d] = Shape{grid.global[d], group[to_size(d)]}.size();
  return grid;
}

}  // namespace

Traversal resolve(Traversal traversal, const Capabilities& device) {
  if (traversal != Traversal::automatic) return traversal;
  return device.kind == DeviceKind::cpu ? Traversal::contiguous : Traversal::strided;
}

Space merged(const Space& space) {
  const int rank = space.rank();
  std::array<std::int64_t, 2> counts{space.size() != 0 ? 1 : 0, 1};
  for (int axis = 0; axis + 1 < rank && space.size() != 0; ++axis)
    counts[axis < first_middle_loop(rank) ? 0 : 1] *= space.shape()[axis];
  return with_groups_of(space, {counts[0], counts[1], space[rank - 1]});
}

Space with_groups_of(const Space& space, Space other) {
  if (space.group_size() != 0) other = other.with_group_size(space.group_size());
  return space.group_count() != 0 ? other.with_group_count(space.group_count()) : other;
}

DeviceSpace to_device_space(const Space& space) {
  DeviceSpace result;
  for (int axis = 0; axis < space.rank(); ++axis) {
    const std::size_t d = to_size(space.rank() - 1 - axis);
    result.begin[d] = space[axis].begin;
    result.step[d] = space[axis].step;
    result.count[d] = space.shape()[axis];
  }
  return result;
}

LoopPlan plan_loop(const Space& space, Traversal traversal, const Capabilities& device, const GroupLimits& limits,
                   const LoopTuning& tuning) {
  if (space.rank() > max_kernel_rank) {
    LoopPlan plan = plan_loop(merged(space), traversal, device, limits, tuning);
    for (int axis = 0; axis + 1 < space.rank(); ++axis)
      plan.space.outer[to_size(axis)] = {space[axis].begin, space[axis].step, space.shape()[axis]};
    return plan;
  }
  LoopPlan plan{.grid = {}, .space = to_device_space(space)};
  if (space.size() == 0) plan.space.count = {0, 0, 0};
  const Shape fixed = space.group_size() != 0 ? Shape{space.group_size()} : limits.required;
  if (fixed.rank() != 0) check_group(fixed, device, limits);

  Extents group = padded(fixed);
  Extents groups{space.group_count(), 1, 1};
  int rank = group[2] > 1 ? 3 : group[1] > 1 ? 2 : 1;
  if (traversal == Traversal::contiguous) {
    const std::int64_t size = group[0] * group[1] * group[2];
    if (groups[0] == 0) {
      const std::int64_t run = std::min(contiguous_run(space.size(), device, tuning), limits.points_per_item);
      groups[0] = ceil_div(ceil_div(space.size(), run), size);
      plan.space.run = run;
    } else {
      plan.space.run = ceil_div(space.size(), groups[0] * size);
    }
  } else {
    const std::int64_t size = floor_power_of_two(std::min(tuning.group_size, limits.dependable_size));
    // A user who fixes anything counts groups and work-items along dimension 0, and expects no others.
    const bool flat = space.group_count() != 0;
    if (fixed.rank() == 0) group = strided_group(plan.space, flat ? 1 : space.rank(), device, size);
    if (!flat) {
      groups = strided_groups(plan.space, group, device, tuning.indices_per_item);
      rank = std::max(rank, space.rank());
    }
  }
  plan.grid.local = shape_of(group, rank);
  plan.grid.global = shape_of({groups[0] * group[0], groups[1] * group[1], groups[2] * group[2]}, rank);
  return plan;
}

bool can_cover(const Space& space) {
  for (int axis = 0; axis < space.rank(); ++axis) {
    if (space.shape()[axis] > (axis + 1 < space.rank() ? max_groups[1] : 1 << 30)) return false;
  }
  return space.group_size() == 0 && space.group_count() == 0;
}

LoopPlan plan_covering_loop(const Space& space, const PointsPerItem& points, const Capabilities& device,
                            const GroupLimits& limits, const LoopTuning& tuning) {
  // A device needs this many work-items to hide its latencies, and starts groups fast enough if each work-item moves
  // this many bytes.
  constexpr std::int64_t least_items_per_unit = 1024;
  constexpr std::int64_t most_items_per_unit = 1536;
  constexpr std::int64_t least_bytes_per_item = 32;
  constexpr std::int64_t warp = 32;
  LoopPlan plan{.grid = {}, .space = to_device_space(space)};
  const int rank = space.rank();
  const auto outer = to_size(rank - 1);
  // In a short launch, small groups leave less of the device idle at the end.
  const bool fills_often = space.size() >= device.compute_units * least_items_per_unit * 8;
  const std::int64_t wanted = tuning.group_size * (points.wants_large_groups && fills_often ? 2 : 1);
  Extents group = strided_group(plan.space, rank, device, floor_power_of_two(std::min(wanted, limits.dependable_size)),
                                points.widest_row);
  const std::int64_t most = std::min(tuning.indices_per_item, limits.points_per_item);
  if (points.forced || (most > 1 && space.size() / points.count >= device.compute_units * least_items_per_unit))
    plan.space.run = wide_passes(space, points, group[outer]);
  if (plan.space.run == 0 && points.largest_share != 0) {
    const std::int64_t share = ceil_div(space.size(), device.compute_units);
    group[0] = round_up(ceil_div(share, ceil_div(share, points.largest_share)), warp);
  }
  const std::int64_t at_once = plan.space.run != 0 ? points.count : 1;
  Extents groups{};
  for (std::size_t d = 0; d < 3; ++d) groups[d] = ceil_div(plan.space.count[d], group[d] * (d == outer ? at_once : 1));
  if (points.count > 1) {
    const std::int64_t turns = ceil_div(least_bytes_per_item, at_once * std::max<std::int64_t>(1, points.bytes));
    groups[outer] = ceil_div(groups[outer], turns_per_item(groups, group, device, std::min(turns, most / at_once)));
  }
  // Work-items that each walk along their own cache lines evict each other's, unless few enough run at once.
  constexpr std::int64_t cache_bytes = 168 << 10;
  if (points.cache_footprint > cache_bytes / most_items_per_unit) {
    const std::int64_t per_unit = std::max(cache_bytes / points.cache_footprint, least_items_per_unit / 2);
    groups[0] = std::min(groups[0], device.compute_units * std::max<std::int64_t>(1, per_unit / group[0]));
  }
  if (rank > 1) {
    // Spare work-items at the start of a long row make each warp's accesses aligned.
    const bool aligns = plan.space.step[0] == 1 && plan.space.count[0] >= 4 * warp;
    const std::int64_t spare = aligns ? (plan.space.begin[0] + points.row_start) & (warp - 1) : 0;
    groups[0] = ceil_div(plan.space.count[0] + spare, group[0]);
    if (spare != 0) plan.grid.offset = shape_of({spare, 0, 0}, rank);
  }
  plan.grid.local = shape_of(group, rank);
  plan.grid.global = shape_of({groups[0] * group[0], groups[1] * group[1], groups[2] * group[2]}, rank);
  return plan;
}

LoopPlan with_points(LoopPlan plan, const Space& space, const PointsPerItem& points) {
  const auto outer = to_size(space.rank() - 1);
  // Several points at once must not leave work-items idle.
  if (points.forced || space.shape()[0] > (points.count - 1) * padded(plan.grid.global)[outer])
    plan.space.run = wide_passes(space, points, padded(plan.grid.local)[outer]);
  return plan;
}

Grid checked_grid(const Grid& given, const Capabilities& device, const GroupLimits& limits) {
  for (const Shape* part : {&given.global, &given.groups, &given.local}) {
    if (part->rank() > max_kernel_rank) {
      throw ArgumentError(
          formatted("the Grid has the size {}, but OpenCL has at most three dimensions; use a Space and LOOM_FOR",
                    to_string(*part)));
    }
  }
  const Grid grid = without_groups(given, limits);
  const int rank = grid.global.rank();
  if (rank == 0) throw ArgumentError("the Grid has no global size");
  for (const Shape* part : {&grid.local, &grid.offset}) {
    if (part->rank() != 0 && part->rank() != rank) {
      throw ArgumentError(formatted("the Grid's global size is {}, but its {} is {}", to_string(grid.global),
                                    part == &grid.local ? "local size" : "offset", to_string(*part)));
    }
  }
  Grid result = grid;
  if (grid.local.rank() == 0 && limits.required.rank() != 0) result.local = shape_of(padded(limits.required), rank);
  if (result.local.rank() != 0) check_group(result.local, device, limits);
  const std::int64_t addressable = device.address_bits < 64 ? UINT32_MAX : INT64_MAX;
  for (int d = 0; d < rank; ++d) {
    if (grid.global[d] < 0 || grid.offset[d] < 0 || grid.global[d] > addressable - grid.offset[d]) {
      throw ArgumentError(formatted("along dimension {}, {} work-items from {} on do not lie within [0, {}]", d,
                                    grid.global[d], grid.offset[d], addressable));
    }
    if (result.local.rank() != 0 && grid.global[d] % result.local[d] != 0) {
      throw ArgumentError(formatted("the local size {} does not divide the global size {}; round it up, or use a Space",
                                    to_string(result.local), to_string(grid.global)));
    }
  }
  return result;
}

}  // namespace gridloom::detail
