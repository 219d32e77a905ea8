#include "launch/merge_loops.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"
#include "base/warning.hpp"
#include "ir/accesses.hpp"
#include "ir/builder.hpp"
#include "plan/geometry.hpp"
#include "record/races.hpp"

namespace gridloom::detail {
namespace {

bool is_index(const ir::Node& node) { return node.op == Op::input && node.number < max_rank; }
bool is_array_address(const ir::Node& node) { return node.op == Op::row || node.op == Op::element; }

/// For each array: whether the lambda's indices pick its elements. Nothing unless that is their only use, and every
/// access to those arrays is at the point's own element.
std::optional<std::vector<bool>> elementwise_arrays(const Recording& recording, const Space& space) {
  for (int axis = 0; axis < space.rank(); ++axis) {
    if (space[axis].begin != 0 || space[axis].step != 1) return std::nullopt;
  }
  const ir::Module& module = recording.module;
  std::vector<bool> indexed(recording.arrays.size());
  for (const ir::Node& node : module.nodes) {
    if (std::none_of(node.in.begin(), node.in.end(), [&](NodeId id) { return is_index(module[id]); })) continue;
    if (!is_array_address(node)) return std::nullopt;
    const BoundArray& array = recording.arrays[node.number];
    if (array.strides || array.partitioned || array.shape != space.shape()) return std::nullopt;
    indexed[node.number] = true;
  }
  for (NodeId id = 1; id < module.size(); ++id) {
    if (module[id].op == Op::element && indexed[module[id].number] && !ir::is_at_own_point(module, id))
      return std::nullopt;
  }
  return indexed;
}

void merge_into_one(MergedLoops& loops, const std::vector<bool>& indexed) {
  Recording& recording = loops.recording;
  const std::int64_t size = loops.space.size();
  NodeId point = 0;
  recording.module = ir::rewrite(recording.module, [&](ir::Builder& to, NodeId /*id*/, ir::Node node) -> NodeId {
    if (is_index(node)) return node.number == 0 ? point = to.add(node) : 0;
    if (!is_array_address(node) || !indexed[node.number]) return to.add(node);
    node.in = {point};
    return node.op == Op::element ? to.add(node) : 0;
  });
  for (std::size_t number = 0; number < indexed.size(); ++number) {
    if (!indexed[number]) continue;
    ir::ArrayType& array = recording.module.arrays[number];
    array.rank = 1;
    recording.numbers[array.extent_slot(0)] = static_cast<std::uint64_t>(size);
    recording.arrays[number].shape = size;
  }
  loops.space = with_groups_of(loops.space, size);
}

void merge_into_three(MergedLoops& loops) {
  Recording& recording = loops.recording;
  const Space space = std::exchange(loops.space, merged(loops.space));
  const int last = space.rank() - 1;
  const auto first_slot = static_cast<std::uint32_t>(recording.numbers.size());
  for (int axis = 0; axis < last; ++axis) {
    for (const std::int64_t number :
         {space[axis].begin, space[axis].step, std::max<std::int64_t>(1, space.shape()[axis])})
      recording.add_number(Scalar::i64, static_cast<std::uint64_t>(number));
  }
  std::array<NodeId, max_rank> indices{};
  const auto split = [&](ir::Builder& to, NodeId rest, int first, int end) {
    for (int axis = end - 1; axis >= first; --axis) {
      const std::uint32_t slot = first_slot + 3 * static_cast<std::uint32_t>(axis);
      NodeId pass = rest;
      if (axis != first) {
        const NodeId count = to.argument(slot + 2);
        pass = to.apply(Op::modulo, rest, count);
        rest = to.apply(Op::divide, rest, count);
      }
      const NodeId distance = to.apply(Op::multiply, pass, to.argument(slot + 1));
      indices[to_size(axis)] = to.apply(Op::add, distance, to.argument(slot));
    }
  };
  recording.module = ir::rewrite(recording.module, [&](ir::Builder& to, NodeId /*id*/, const ir::Node& node) {
    if (!is_index(node)) return to.add(node);
    if (node.number == 0) {
      const auto input = [&](std::uint32_t number) {
        return to.add({.op = Op::input, .scalar = Scalar::i64, .number = number});
      };
      const std::array given{input(0), input(1), input(2)};
      split(to, given[0], 0, first_middle_loop(space.rank()));
      split(to, given[1], first_middle_loop(space.rank()), last);
      indices[to_size(last)] = given[2];
    }
    return indices[node.number];
  });
}

}  // namespace

MergedLoops merge_loops(const Recording& recording, const Space& space) {
  // The launch's own search for races sees only the merged loops, and so would miss neighbours along the outer ones.
  if (is_first_warning(recording.where() + "merged")) warn_of_races(recording, space);
  MergedLoops loops{recording, space};
  if (const auto indexed = elementwise_arrays(recording, space)) {
    merge_into_one(loops, *indexed);
  } else {
    merge_into_three(loops);
  }
  return loops;
}

}  // namespace gridloom::detail
