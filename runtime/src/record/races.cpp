#include "record/races.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "ir/accesses.hpp"
#include "ir/demand.hpp"
#include "ir/evaluate.hpp"

namespace gridloom::detail {
namespace {

using SpacePoint = std::array<std::int64_t, max_rank>;
/// An allocation or a partitioned array, and a byte of it.
using Location = std::pair<const void*, std::int64_t>;

/// The ends and the middle, and their near neighbours along each axis.
std::set<SpacePoint> points_to_try(const Space& space) {
  std::set<SpacePoint> points;
  const auto add = [&](std::int64_t halves, int moved_axis, std::int64_t distance) {
    SpacePoint point{};
    for (int axis = 0; axis < space.rank(); ++axis) {
      const std::int64_t last = space.shape()[axis] - 1;
      const std::int64_t base = halves == 1 ? last / 2 : halves == 2 ? last : 0;
      const std::int64_t steps = std::clamp<std::int64_t>(base + (axis == moved_axis ? distance : 0), 0, last);
      point[to_size(axis)] = static_cast<std::int64_t>(static_cast<std::uint64_t>(space[axis].begin) +
                                                       to_size(steps) * static_cast<std::uint64_t>(space[axis].step));
    }
    points.insert(point);
  };
  for (int axis = 0; axis < space.rank(); ++axis) {
    for (const std::int64_t distance : {-2, -1, 0, 1, 2}) add(1, axis, distance);
    add(0, axis, 1);
  }
  add(0, 0, 0);
  add(2, 0, 0);
  return points;
}

/// What is known of one point without reading memory.
class KnownPoint {
 public:
  KnownPoint(const Recording& recording, const SpacePoint& point)
      : recording_(recording), module_(recording.module), values_(module_.size()), runs_(module_.size()) {
    values_[0] = 0;
    std::vector<bool> open{true};
    for (NodeId id = 1; id < module_.size(); ++id) {
      const ir::Node& node = module_[id];
      values_[id] = value_of(node, point);
      runs_[id] = open.back();
      if (node.op == Op::end) open.pop_back();
      if (!ir::opens_scope(node.op)) continue;
      open.push_back(open.back() &&
                     (node.op == Op::function || (node.op == Op::branch && values_[node.in[0]] == node.number)));
    }
  }

  /// Nothing unless the access is sure to happen.
  [[nodiscard]] std::optional<Location> location_of(const ir::ArrayAccess& access, const ir::Demand& demand) const {
    const ir::Node& node = module_[access.node];
    const std::vector<ir::Premise> premises = demand.premises_of(access.node);
    const auto holds = [&](const ir::Premise& each) { return values_[each.condition] == (each.wanted ? 1U : 0U); };
    if (!runs_[access.node] || node.in[0] != access.element || !std::all_of(premises.begin(), premises.end(), holds))
      return std::nullopt;
    const BoundArray& array = recording_.arrays[access.array];
    SpacePoint at{};
    for (int axis = 0; axis < array.shape.rank(); ++axis) {
      const NodeId index = ir::index_along(module_, access.element, axis);
      const std::int64_t value = values_[index] ? ir::integer_value(module_[index].scalar, *values_[index]) : -1;
      if (value < 0 || value >= array.shape[axis]) return std::nullopt;
      at[to_size(axis)] = value;
    }
    const Layout& type = module_.element_type(access.array);
    const std::int64_t byte =
        array.place_of(at.data()) * to_index(type.size) + to_index(find_leaf(type, node.number).second);
    return array.partitioned ? Location{array.partitioned.get(), byte}
                             : Location{array.view.storage.get(), array.view.offset + byte};
  }

 private:
  [[nodiscard]] std::optional<std::uint64_t> value_of(const ir::Node& node, const SpacePoint& point) const {
    if (node.op == Op::constant) return node.bits();
    if (node.op == Op::argument) return recording_.numbers[node.number];
    if (node.op == Op::input && node.number < point.size()) return static_cast<std::uint64_t>(point[node.number]);
    const auto [a, b, c] = node.in;
    if (!ir::is_arithmetic(node.op) || !values_[a] || !values_[b] || !values_[c]) return std::nullopt;
    return ir::evaluate(node, module_[a].scalar, *values_[a], *values_[b], *values_[c]);
  }

  const Recording& recording_;
  const ir::Module& module_;
  std::vector<std::optional<std::uint64_t>> values_;
  std::vector<bool> runs_;
};

}  // namespace

void warn_of_races(const Recording& recording, const Space& space) {
  const ir::Module& module = recording.module;
  const std::vector<bool> live = ir::live_nodes(module);
  std::vector<ir::ArrayAccess> stores;
  std::vector<ir::ArrayAccess> loads;
  ir::for_each_access(module, [&](const ir::ArrayAccess& access) {
    if (access.op == Op::store) stores.push_back(access);
    if (access.op == Op::load && live[access.node] &&
        (module.arrays[access.array].written || recording.writes_to(access.array)))
      loads.push_back(access);
  });
  if (loads.empty() || space.size() < 2) return;
  const ir::Demand demand(module);
  std::map<Location, std::set<SpacePoint>> writers;
  std::vector<std::pair<Location, SpacePoint>> readers;
  for (const SpacePoint& point : points_to_try(space)) {
    const KnownPoint known(recording, point);
    for (const ir::ArrayAccess& store : stores) {
      if (const auto location = known.location_of(store, demand)) writers[*location].insert(point);
    }
    for (const ir::ArrayAccess& load : loads) {
      if (const auto location = known.location_of(load, demand)) readers.emplace_back(*location, point);
    }
  }
  const auto text_of = [&](const SpacePoint& point) {
    std::string text;
    for (const std::int64_t index : std::span(point).first(to_size(space.rank())))
      text += formatted("{}{}", text.empty() ? "" : ", ", index);
    return text;
  };
  for (const auto& [location, reader] : readers) {
    for (const SpacePoint& writer : writers[location]) {
      if (writer == reader) continue;
      return recording.warn_once(
          "race",
          formatted("point ({}) reads an element that point ({}) writes, and points run in no set order. Write to "
                    "a second array, or use reduce(), a scan or an atomic",
                    text_of(reader), text_of(writer)));
    }
  }
}

}  // namespace gridloom::detail
