/// \file
/// Adding nodes to a module, and making one module from another.
#pragma once

#include <concepts>
#include <numeric>
#include <span>

#include "ir/module.hpp"

namespace gridloom::detail::ir {

/// A new node has the lanes of its widest operand.
class Builder {
 public:
  explicit Builder(Module& module) : module_(module) {}

  /// A copy, since adding a node may move the others.
  [[nodiscard]] Node operator[](NodeId id) const { return module_[id]; }
  [[nodiscard]] Module& module() const { return module_; }

  NodeId add(const Node& node);
  NodeId integer(Scalar scalar, std::int64_t value);
  NodeId argument(std::uint32_t slot);
  /// An arithmetic node of its operands' type; a comparison is a bool.
  NodeId apply(Op op, NodeId a, NodeId b = 0, Claims claims = 0);
  /// The same, with a constant of the type of `a`.
  NodeId with_constant(Op op, NodeId a, std::int64_t b, Claims claims = 0);
  NodeId select(NodeId condition, NodeId if_true, NodeId if_false, Claims claims = 0);
  /// Adds nothing if the type is already that.
  NodeId cast(NodeId value, Scalar to, Claims claims = 0);
  NodeId list(std::span<const NodeId> items);
  /// Some lanes of a value. One that has a single lane is given as it is.
  NodeId lanes(NodeId value, int first, int count = 1);
  /// The parts side by side.
  NodeId vector(std::span<const NodeId> parts);

 private:
  NodeId add_widest(Node node);

  Module& module_;
};

/// The node with each operand `id` replaced by `map[id]`.
inline Node renamed(Node node, std::span<const NodeId> map) {
  for (NodeId& operand : node.in) operand = map[operand];
  return node;
}

/// The map that renames nothing.
inline std::vector<NodeId> identity_map(const Module& module) {
  std::vector<NodeId> map(module.size());
  std::iota(map.begin(), map.end(), 0);
  return map;
}

/// A module with the same tables and no nodes.
inline Module without_nodes(const Module& from) { return {static_cast<const Tables&>(from)}; }

/// Calls `step(builder, id, node)` for each node in turn, with its operands already those of the new module. That adds
/// what it likes, and gives the node that stands for the old one from then on.
template <std::invocable<Builder&, NodeId, Node> Step>
Module rewrite(const Module& from, Step&& step) {
  Module to = without_nodes(from);
  to.nodes.reserve(from.size());
  Builder builder(to);
  std::vector<NodeId> map(from.size());
  for (NodeId id = 1; id < from.size(); ++id) {
    if (from[id].op != Op::none) map[id] = step(builder, id, renamed(from[id], map));
  }
  return to;
}

}  // namespace gridloom::detail::ir
