#include "cluster/index_analysis.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"
#include "record/rules.hpp"

namespace gridloom::detail {

const ir::Interval& IndexAnalysis::range_of(NodeId id) const {
  if (ranges_.empty()) ranges_ = ir::ranges_of(recording_.module, recording_.numbers, index_ranges(space_));
  return ranges_[id];
}

std::vector<NodeId> IndexAnalysis::elements_of(std::size_t number) const {
  std::vector<NodeId> elements;
  ir::for_each_access(recording_.module, [&](const ir::ArrayAccess& access) {
    if (access.array == number) elements.push_back(access.element);
  });
  return elements;
}

std::optional<ir::Interval> IndexAnalysis::offsets_from(NodeId index, Input own) const {
  if (const auto known = ir::known_index(recording_.module, recording_.numbers, index))
    return known->input == own ? std::optional(ir::Interval{known->offset, known->offset}) : std::nullopt;
  const ir::Node& node = recording_.module[index];
  if (!ir::is_wide_integer(node.scalar) || (node.op != Op::add && node.op != Op::subtract)) return std::nullopt;
  for (std::size_t side = 0; side < (node.op == Op::add ? 2 : 1); ++side) {
    const ir::Interval step = range_of(node.in[1 - side]);
    const std::optional<ir::Interval> rest = step.fits_int() ? offsets_from(node.in[side], own) : std::nullopt;
    if (!rest) continue;
    return node.op == Op::add ? ir::Interval{rest->low + step.low, rest->high + step.high}
                              : ir::Interval{rest->low - step.high, rest->high - step.low};
  }
  return std::nullopt;
}

std::optional<ir::Interval> IndexAnalysis::offsets(NodeId element, int axis) const {
  return offsets_from(ir::index_along(recording_.module, element, axis), static_cast<Input>(axis));
}

std::optional<Reach> IndexAnalysis::reach_within_halos(std::size_t number) const {
  const Partitioned& array = *recording_.arrays[number].partitioned;
  const std::int64_t margin = margin_of(array);
  for (int axis = 0; axis < array.axes && array.beyond; ++axis) {
    if (hull_of(space_[axis]).begin < 0 || hull_of(space_[axis]).end > array.shape[axis]) return std::nullopt;
  }
  Reach reach;
  for (const NodeId element : elements_of(number)) {
    Triple least{};
    Triple most{};
    for (int axis = 0; axis < array.axes; ++axis) {
      const std::optional<ir::Interval> found = offsets(element, axis);
      if (!found || !found->within(margin - array.halo, margin + array.halo)) return std::nullopt;
      least[to_size(axis)] = found->low - margin;
      most[to_size(axis)] = found->high - margin;
    }
    // The other axes have no halos.
    for (int axis = array.axes; margin != 0 && axis < std::min(int{split_axes}, array.shape.rank()); ++axis) {
      if (!range_of(ir::index_along(recording_.module, element, axis)).within(margin, margin + array.shape[axis] - 1))
        return std::nullopt;
    }
    reach.add(least, most);
  }
  return reach;
}

Wants IndexAnalysis::wants(std::size_t number, const Partitioned& lead) const {
  const Partitioned& array = *recording_.arrays[number].partitioned;
  const std::int64_t margin = margin_of(array);
  const std::vector<NodeId> elements = elements_of(number);
  Wants all;
  for (int axis = 0; axis < int{split_axes}; ++axis) {
    const Cuts& cuts = lead.division.cuts[to_size(axis)];
    for (int slab = 0; slab + 1 < std::ssize(cuts); ++slab) {
      const Space points = axis < lead.axes ? with_loop(space_, axis, part_of(space_[axis], cuts, slab)) : space_;
      Range& wanted = all[to_size(axis)].emplace_back();
      if (points.size() == 0 || elements.empty()) continue;
      if (axis >= array.shape.rank()) {
        wanted = 1;
        continue;
      }
      const std::vector<ir::Interval> ranges =
          ir::ranges_of(recording_.module, recording_.numbers, index_ranges(points));
      const std::int64_t extent = array.shape[axis] + 2 * margin;
      std::int64_t begin = extent;
      std::int64_t end = 0;
      for (const NodeId element : elements) {
        const ir::Interval& index = ranges[ir::index_along(recording_.module, element, axis)];
        begin = std::min(begin, std::max<std::int64_t>(index.low, 0));
        end = std::max(end, std::min(index.high, extent - 1) + 1);
      }
      if (begin < end) wanted = {begin - margin, end - margin};
    }
  }
  return all;
}

}  // namespace gridloom::detail
