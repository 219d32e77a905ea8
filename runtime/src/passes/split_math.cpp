#include "base/format.hpp"
#include "base/text.hpp"
#include "ir/builder.hpp"
#include "passes/passes.hpp"

namespace gridloom::detail::ir {
namespace {

NodeId in_parts(Builder& to, const Node& node, int lanes) {
  std::vector<NodeId> parts;
  for (int first = 0; first < node.lanes; first += lanes) {
    Node part = node;
    part.lanes = static_cast<std::uint8_t>(lanes);
    for (NodeId& operand : part.in) operand = to.lanes(operand, first, lanes);
    parts.push_back(to.add(part));
  }
  return to.vector(parts);
}

}  // namespace

int trusted_lanes(const Node& node, const Target& target) {
  // These exist only for single numbers.
  if (node.op == Op::random_bits || node.op == Op::table) return 1;
  if (operation(node.op).kind != Kind::library || !target.fast_math) return max_lanes;
  const bool is_sound = contains(target.sound_vector_math, formatted(" {} ", operation(node.op).name));
  return !is_sound ? 1 : node.scalar == Scalar::f64 ? 4 : 8;
}

Module split_math(const Module& module, const Context& context) {
  return rewrite(module, [&](Builder& to, NodeId /*id*/, const Node& node) {
    const int lanes = trusted_lanes(node, context.target);
    return node.lanes > lanes ? in_parts(to, node, lanes) : to.add(node);
  });
}

}  // namespace gridloom::detail::ir
