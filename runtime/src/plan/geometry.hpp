/// \file
/// From an index space and a device's limits to work-items.
#pragma once

#include <array>
#include <cstdint>

#include <gridloom/device.hpp>
#include <gridloom/space.hpp>
#include <gridloom/tuning.hpp>

namespace gridloom::detail {

/// grid.cl's loom_space. Index 0 is the innermost loop, and missing loops have one index.
struct DeviceSpace {
  std::array<std::int64_t, 3> begin{};
  std::array<std::int64_t, 3> step{1, 1, 1};
  std::array<std::int64_t, 3> count{1, 1, 1};
  std::int64_t run =
      0;  ///< Contiguous traversal: consecutive points for each work-item. Else see plan_covering_loop().
  /// For a space of more loops, which the members above hold merged: the begin, step and count of each but the
  /// innermost, outermost first. Only a program with outer_loops.cl is given these.
  std::array<std::array<std::int64_t, 3>, max_rank - 1> outer{};
};

/// The most loops that a kernel has, as a grid has no more dimensions.
inline constexpr int max_kernel_rank = 3;

/// For a space of more loops: the first that goes into the middle one of merged().
constexpr int first_middle_loop(int rank) { return rank / 2; }

/// Three loops with the same points in the same order. The innermost stays as it is, and each of the others counts from
/// 0 through several of the space's.
Space merged(const Space& space);

/// `other`, with any group size and count that `space` fixes.
Space with_groups_of(const Space& space, Space other);

/// What a kernel can be launched with on a device.
struct GroupLimits {
  std::int64_t max_size = 0;                 ///< A larger group is refused.
  std::int64_t dependable_size = 0;          ///< The largest that the runtime chooses by itself.
  Shape required{};                          ///< From reqd_work_group_size; rank 0 if there is none.
  std::int64_t points_per_item = INT64_MAX;  ///< The most that a work-item can loop over.
};

struct LoopPlan {
  Grid grid;
  DeviceSpace space;
};

/// The traversal that `automatic` stands for.
Traversal resolve(Traversal traversal, const Capabilities& device);

DeviceSpace to_device_space(const Space& space);

/// Throws ArgumentError if the space fixes a group size that the kernel cannot have.
LoopPlan plan_loop(const Space& space, Traversal traversal, const Capabilities& device, const GroupLimits& limits,
                   const LoopTuning& tuning);

/// The size of a CPU's launch, in groups of one, for a kernel that numbers its work-items with loom_last_first(). If
/// the threads could share them evenly, PoCL gives its first thread one too many, and with one for each that doubles
/// the time. So the first gets a spare one, which has nothing to do.
inline std::int64_t with_spare_item(std::int64_t items, const Capabilities& device) {
  return items + (items % device.compute_units == 0 && device.compute_units > 1 ? 1 : 0);
}

/// How the strided kernel of a lambda can take its points.
struct PointsPerItem {
  std::int64_t count;                ///< At once, along the outermost loop.
  bool spaced;                       ///< They lie a work-group's extent apart, and not side by side.
  bool forced = false;               ///< For tests: even where that leaves the device idle.
  std::int64_t bytes = 0;            ///< That a point loads and stores.
  std::int64_t cache_footprint = 0;  ///< In bytes, if a point of the only loop walks along memory of its own; else 0.
  bool wants_large_groups = false;   ///< Twice the tuning's.
  std::int64_t widest_row = 0;       ///< Of a work-group.
  std::int64_t row_start = 0;        ///< The address, in elements, of the first row that the loop stores.
  /// If not 0, and the points are too few to go several at a time, each compute unit gets one or a few equal groups of
  /// up to this size.
  std::int64_t largest_share = 0;
};

/// Whether every device can give each point of the space a work-item, in groups of the runtime's choice.
bool can_cover(const Space& space);

/// For such a space: a grid that covers each loop but the outermost, and that too if the kernel takes single points.
/// DeviceSpace::run is the number of the outermost loop's passes that go several at a time.
LoopPlan plan_covering_loop(const Space& space, const PointsPerItem& points, const Capabilities& device,
                            const GroupLimits& limits, const LoopTuning& tuning);

/// Any other strided plan, with that number filled in.
LoopPlan with_points(LoopPlan plan, const Space& space, const PointsPerItem& points);

/// The grid with its global size, and the kernel's required group size, filled in. Throws ArgumentError if it cannot be
/// launched.
Grid checked_grid(const Grid& given, const Capabilities& device, const GroupLimits& limits);

}  // namespace gridloom::detail
