#include "ir/builder.hpp"
#include "passes/passes.hpp"

namespace gridloom::detail::ir {
namespace {

/// A narrow node keeps its 64-bit form beside the new one. Each user takes the one that suits it, and the other dies.
class Narrower {
 public:
  NodeId operator()(Builder& to, NodeId /*id*/, const Node& node) {
    if (!node.has(claim::narrow | claim::in_bounds)) return to.add(node);
    Node small = node;
    small.claims &= claim::natural;
    for (NodeId& operand : small.in) operand = low_half(to, operand);
    if (!is_wide_integer(node.scalar)) return to.add(small);
    small.scalar = Scalar::i32;
    const NodeId low = to.add(small);
    // Extending the result is cheaper than these are, and a loop has only one form.
    const bool extends = is_division(node.op) || node.op == Op::counted_loop;
    const NodeId wide = extends ? to.cast(low, node.scalar) : to.add(node);
    low_halves_.resize(wide + 1);
    low_halves_[wide] = low;
    return wide;
  }

 private:
  NodeId low_half(Builder& to, NodeId id) {
    if (!is_wide_integer(to[id].scalar)) return id;
    return id < low_halves_.size() && low_halves_[id] != 0 ? low_halves_[id] : to.cast(id, Scalar::i32);
  }

  std::vector<NodeId> low_halves_;
};

}  // namespace

Module narrow(const Module& module, const Context& /*context*/) { return rewrite(module, Narrower()); }

}  // namespace gridloom::detail::ir
