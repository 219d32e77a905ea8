#include "base/format.hpp"
#include "base/text.hpp"
#include "ir/builder.hpp"
#include "passes/passes.hpp"

namespace gridloom::detail::ir {
namespace {

bool is_listed(Op op, std::string_view names) { return contains(names, formatted(" {} ", operation(op).name)); }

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

int trusted_lanes(const Node& node, const DriverMath& math) {
  const Kind kind = operation(node.op).kind;
  if (kind == Kind::library && is_listed(node.op, math.sound_vectors)) return node.scalar == Scalar::f64 ? 4 : 8;
  // These exist only for single numbers.
  const bool is_ours = kind == Kind::rounding || node.op == Op::random_bits || node.op == Op::table;
  return kind == Kind::library || is_ours ? 1 : max_lanes;
}

Module split_math(const Module& module, const Context& context) {
  const DriverMath& math = context.target.math;
  return rewrite(module, [&](Builder& to, NodeId /*id*/, Node node) {
    const int lanes = trusted_lanes(node, math);
    if (node.lanes > 1) return node.lanes > lanes ? in_parts(to, node, lanes) : to.add(node);
    const Kind kind = operation(node.op).kind;
    if (kind != Kind::library || context.target.fast_math || !is_listed(node.op, math.differing_scalars))
      return to.add(node);
    node.lanes = static_cast<std::uint8_t>(lanes);
    return to.lanes(to.add(node), 0);
  });
}

}  // namespace gridloom::detail::ir
