/// \file
/// The analysis of accesses: which elements a module touches, and how their indices follow from the point.
#pragma once

#include <concepts>

#include "ir/module.hpp"

namespace gridloom::detail::ir {

/// A load, store or atomic on a global array's element, or an array that is passed to a user's function.
struct ArrayAccess {
  NodeId node;
  Op op;
  std::uint32_t array;
  NodeId element;  ///< 0 for an array that is passed whole.
  bool always;     ///< It lies in no branch or inner loop.

  [[nodiscard]] bool writes() const { return op == Op::store || op == Op::atomic; }
};

/// Calls `visit(access)` for those among some nodes, which start outside any function. Loads that nothing uses count
/// too.
template <std::invocable<const ArrayAccess&> Visit>
void for_each_access(const Module& module, Function nodes, const Visit& visit) {
  int depth = 0;
  for (NodeId id = nodes.begin; id < nodes.end; ++id) {
    const Node& node = module[id];
    depth += depth_change(node.op);
    if (node.op == Op::pointer) visit(ArrayAccess{id, node.op, node.number, 0, depth == 1});
    if (!is_memory_access(node.op)) continue;
    const NodeId whole = module.whole_of(node.in[0]);
    if (module[whole].op == Op::element && module.arrays[module[whole].number].home == Home::global)
      visit(ArrayAccess{id, node.op, module[whole].number, whole, depth == 1});
  }
}

template <std::invocable<const ArrayAccess&> Visit>
void for_each_access(const Module& module, const Visit& visit) {
  for_each_access(module, {1, module.size()}, visit);
}

/// An element's index along one of its array's axes.
inline NodeId index_along(const Module& module, NodeId element, int axis) {
  for (int inner = module.arrays[module[element].number].rank - 1; inner > axis; --inner)
    element = module[element].in[1];
  return module[element].in[0];
}

/// One of a function's inputs plus a number, or the number alone.
struct KnownIndex {
  std::optional<Input> input;
  std::int64_t offset = 0;
  bool narrowed = false;  ///< It passes through 32 bits, where it may wrap around.

  [[nodiscard]] bool is(Input wanted) const { return input == wanted && offset == 0; }
};

/// Nothing if the index has another form. `numbers` holds the values of the module's slots.
std::optional<KnownIndex> known_index(const Module& module, std::span<const std::uint64_t> numbers, NodeId index);

/// Whether an element's indices are the space's indices themselves, in order.
bool is_at_own_point(const Module& module, NodeId element);

}  // namespace gridloom::detail::ir
