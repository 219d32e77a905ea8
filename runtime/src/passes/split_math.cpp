#include <bit>

#include "base/format.hpp"
#include "base/text.hpp"
#include "ir/builder.hpp"
#include "passes/passes.hpp"

namespace gridloom::detail::ir {
namespace {

bool is_listed(Op op, std::string_view names) { return contains(names, formatted(" {} ", operation(op).name)); }

/// How many lanes may share a call, so that no result depends on another lane.
int trusted_lanes(const Node& node, const DriverMath& math) {
  const Kind kind = operation(node.op).kind;
  if (kind == Kind::rounding || (kind == Kind::library && is_listed(node.op, math.sound_vectors)))
    return node.scalar == Scalar::f64 ? 4 : 8;
  return kind == Kind::library || node.op == Op::random_bits || node.op == Op::table ? 1 : max_lanes;
}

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

/// Keeps a rounding function from NaN, and from numbers too large to have a fraction.
NodeId guarded(Builder& to, const Node& node) {
  const NodeId whole =
      to.add(node.scalar == Scalar::f32 ? constant_node(node.scalar, std::bit_cast<std::uint32_t>(0x1p23f))
                                        : constant_node(node.scalar, std::bit_cast<std::uint64_t>(0x1p52)));
  const NodeId has_fraction = to.apply(Op::less, to.apply(Op::fabs, node.in[0]), whole);
  return to.select(has_fraction, to.add(node), node.in[0]);
}

}  // namespace

Module split_math(const Module& module, const Context& context) {
  const DriverMath& math = context.target.math;
  return rewrite(module, [&](Builder& to, NodeId /*id*/, Node node) {
    const int lanes = trusted_lanes(node, math);
    if (node.lanes > 1) return node.lanes > lanes ? in_parts(to, node, lanes) : to.add(node);
    const Kind kind = operation(node.op).kind;
    if (kind == Kind::rounding && math.misrounds_constants) return guarded(to, node);
    if (kind != Kind::library || context.target.fast_math || !is_listed(node.op, math.differing_scalars))
      return to.add(node);
    node.lanes = static_cast<std::uint8_t>(lanes);
    return to.lanes(to.add(node), 0);
  });
}

}  // namespace gridloom::detail::ir
