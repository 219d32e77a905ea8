#include "record/rules.hpp"

#include <algorithm>
#include <set>

#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "ir/accesses.hpp"
#include "ir/demand.hpp"

namespace gridloom::detail {
namespace {

/// A value outside the extent, which the index is known to take at some point of the space.
std::optional<std::int64_t> stray_value(const Recording& recording, NodeId id, const ir::IndexRanges& indices,
                                        std::int64_t extent) {
  const std::optional<ir::KnownIndex> index = ir::known_index(recording.module, recording.numbers, id);
  if (!index || index->narrowed || index->input > Input::n) return std::nullopt;
  const ir::Interval range = index->input ? indices[static_cast<std::size_t>(*index->input)] : ir::Interval{0, 0};
  for (const std::int64_t end : {range.low, range.high}) {
    const std::uint64_t value = static_cast<std::uint64_t>(end) + static_cast<std::uint64_t>(index->offset);
    if (value >= static_cast<std::uint64_t>(extent)) return static_cast<std::int64_t>(value);
  }
  return std::nullopt;
}

}  // namespace

ir::IndexRanges index_ranges(const Space& space) {
  ir::IndexRanges ranges{};
  ranges.fill({0, 0});
  for (int axis = 0; axis < space.rank(); ++axis) {
    const Range& loop = space[axis];
    // The distance may not fit where the index does.
    const auto steps = static_cast<std::uint64_t>(std::max<std::int64_t>(0, space.shape()[axis] - 1));
    const auto last = static_cast<std::int64_t>(static_cast<std::uint64_t>(loop.begin) +
                                                steps * static_cast<std::uint64_t>(loop.step));
    ranges[to_size(axis)] = {std::min(loop.begin, last), std::max(loop.begin, last)};
  }
  return ranges;
}

void refuse_index(const Recording& recording, std::int64_t index, std::int64_t extent) {
  recording.fail(formatted("the index {} is out of range for an extent of {}", index, extent));
}

void refuse_passes(const Recording& recording, std::int64_t passes) {
  recording.fail(
      formatted("a group loop has {} passes, and the limit is 2^30; give the outer loop more points", passes));
}

void check_known_indices(const Recording& recording, const Space& space) {
  if (space.size() == 0) return;
  const ir::Module& module = recording.module;
  const ir::IndexRanges indices = index_ranges(space);
  // Most launches need neither.
  std::vector<bool> live;
  std::optional<ir::Demand> demand;
  ir::for_each_access(module, [&](const ir::ArrayAccess& access) {
    if (!access.always || access.element == 0) return;
    const Shape& shape = recording.arrays[access.array].shape;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      const auto stray = stray_value(recording, ir::index_along(module, access.element, axis), indices, shape[axis]);
      if (!stray) continue;
      if (live.empty()) live = ir::live_nodes(module);
      if (!live[access.node]) continue;
      if (!demand) demand.emplace(module);
      if (demand->premises_of(access.node).empty()) refuse_index(recording, *stray, shape[axis]);
    }
  });
}

void refuse_stores(const Recording& recording, std::size_t function, std::string_view name) {
  ir::for_each_access(recording.module, recording.module.function(function), [&](const ir::ArrayAccess& access) {
    if (access.writes())
      recording.fail(formatted("{} must not store to an array, as it may run any number of times", name));
  });
}

std::vector<bool> overwritten_arrays(const Recording& recording, const Space& space) {
  const ir::Module& module = recording.module;
  const std::vector<bool> live = ir::live_nodes(module);
  std::vector<std::set<std::uint32_t>> stored(recording.arrays.size());
  std::vector<bool> read(stored.size());
  ir::for_each_access(module, [&](const ir::ArrayAccess& access) {
    if (!live[access.node]) return;
    const ir::Node& node = module[access.node];
    if (access.op != Op::store || node.in[0] != access.element) {
      read[access.array] = true;
    } else if (access.always && ir::is_at_own_point(module, access.element)) {
      stored[access.array].insert(node.number);
    }
  });
  bool from_zero = true;
  for (int axis = 0; axis < space.rank(); ++axis)
    from_zero = from_zero && space[axis].begin == 0 && space[axis].step == 1;
  std::vector<bool> overwritten(stored.size());
  for (std::size_t number = 0; number < stored.size(); ++number) {
    const BoundArray& array = recording.arrays[number];
    overwritten[number] = from_zero && array.shape == space.shape() && !array.strides && !read[number] &&
                          stored[number].size() == module.element_type(number).leaves;
  }
  return overwritten;
}

}  // namespace gridloom::detail
