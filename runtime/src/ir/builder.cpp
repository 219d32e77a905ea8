#include "ir/builder.hpp"

#include <algorithm>

namespace gridloom::detail::ir {

NodeId Builder::add(const Node& node) {
  module_.nodes.push_back(node);
  return module_.size() - 1;
}

NodeId Builder::add_widest(Node node) {
  for (const NodeId operand : node.in) node.lanes = std::max(node.lanes, module_[operand].lanes);
  return add(node);
}

NodeId Builder::integer(Scalar scalar, std::int64_t value) {
  return add(constant_node(scalar, wrapped(scalar, static_cast<std::uint64_t>(value))));
}

NodeId Builder::argument(std::uint32_t slot) {
  return add({.op = Op::argument, .scalar = module_.slots[slot], .number = slot});
}

NodeId Builder::apply(Op op, NodeId a, NodeId b, Claims claims) {
  return add_widest(
      {.op = op, .scalar = is_comparison(op) ? Scalar::boolean : module_[a].scalar, .claims = claims, .in = {a, b}});
}

NodeId Builder::with_constant(Op op, NodeId a, std::int64_t b, Claims claims) {
  return apply(op, a, integer(module_[a].scalar, b), claims);
}

NodeId Builder::select(NodeId condition, NodeId if_true, NodeId if_false, Claims claims) {
  return add_widest(
      {.op = Op::select, .scalar = module_[if_true].scalar, .claims = claims, .in = {condition, if_true, if_false}});
}

NodeId Builder::cast(NodeId value, Scalar to, Claims claims) {
  return module_[value].scalar == to ? value
                                     : add_widest({.op = Op::cast, .scalar = to, .claims = claims, .in = {value}});
}

NodeId Builder::list(std::span<const NodeId> items) {
  NodeId last = 0;
  for (const NodeId item : items) last = add({.op = Op::list, .in = {item, last}});
  return last;
}

NodeId Builder::lanes(NodeId value, int first, int count) {
  if (module_[value].lanes == 1) return value;
  return add({.op = Op::lane,
              .scalar = module_[value].scalar,
              .lanes = static_cast<std::uint8_t>(count),
              .in = {value},
              .number = static_cast<std::uint32_t>(first)});
}

NodeId Builder::vector(std::span<const NodeId> parts) {
  const Node first = module_[parts[0]];
  return add({.op = Op::vector,
              .scalar = first.scalar,
              .lanes = static_cast<std::uint8_t>(parts.size() * first.lanes),
              .in = {list(parts)}});
}

}  // namespace gridloom::detail::ir
