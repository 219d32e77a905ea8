#include "ir/builder.hpp"
#include "passes/passes.hpp"

namespace gridloom::detail::ir {

Module wrap(const Module& module, const Context& /*context*/) {
  return rewrite(module, [&](Builder& to, NodeId /*id*/, const Node& node) {
    if (node.op != Op::modulo || !node.has(claim::two_quotients)) return to.add(node);
    const Claims claims = node.claims & claim::narrow;
    const NodeId divisor = node.in[1];
    NodeId rest = node.in[0];
    for (int k = 0; k < claim::least_quotient(node.claims); ++k) rest = to.apply(Op::subtract, rest, divisor, claims);
    if (node.has(claim::one_quotient)) return rest;
    // Subtracting 0 or the divisor never goes below 0, which an unsigned type's claim could not bear.
    const NodeId beyond = to.apply(Op::greater_equal, rest, divisor, claims);
    return to.apply(Op::subtract, rest, to.select(beyond, divisor, to.integer(node.scalar, 0), claims), claims);
  });
}

}  // namespace gridloom::detail::ir
