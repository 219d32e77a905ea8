#include <algorithm>

#include "ir/builder.hpp"
#include "ir/evaluate.hpp"
#include "passes/passes.hpp"

namespace gridloom::detail::ir {
namespace {

/// Simplifies one arithmetic node of integers, whose operands are already simplified.
class Folder {
 public:
  Folder(Builder& to, const Node& node) : to_(to), node_(node) {}

  NodeId run() {
    const auto is_known = [&](NodeId id) { return id == 0 || constant_at(id).has_value(); };
    const auto [a, b, c] = node_.in;
    if (std::all_of(node_.in.begin(), node_.in.end(), is_known))
      return to_.add(
          constant_node(node_.scalar, evaluate(node_, to_[a].scalar, to_[a].bits(), to_[b].bits(), to_[c].bits())));
    if (node_.op == Op::cast) return cast();
    const bool commutes = node_.op == Op::add || node_.op == Op::multiply || node_.op == Op::bit_and ||
                          node_.op == Op::bit_or || node_.op == Op::bit_xor;
    if (commutes && constant_at(a)) std::swap(node_.in[0], node_.in[1]);
    if (const std::optional<std::int64_t> right = constant_at(node_.in[1]); right && node_.op != Op::select)
      return with_constant(*right);
    return node_.op == Op::subtract ? difference() : node_.op == Op::add ? rejoined() : to_.add(node_);
  }

 private:
  [[nodiscard]] std::optional<std::int64_t> constant_at(NodeId id) const { return to_.module().integer_at(id); }
  /// No sum of two of these overflows.
  static bool is_small(std::int64_t value) { return value > -(1 << 20) && value < 1 << 20; }

  NodeId cast() {
    const Node inner = to_[node_.in[0]];
    const Scalar source = to_[inner.in[0]].scalar;
    // Only the low bits of the inner cast reach the result, and it kept those.
    if (inner.op == Op::cast && is_integer(source) && node_.scalar != Scalar::boolean &&
        inner.scalar != Scalar::boolean && width_of(inner.scalar) >= width_of(node_.scalar))
      return to_.cast(inner.in[0], node_.scalar, is_wide_integer(source) ? node_.claims & inner.claims : 0);
    return to_.add(node_);
  }

  NodeId with_constant(std::int64_t right) {
    const NodeId left = node_.in[0];
    const bool is_bool = node_.scalar == Scalar::boolean;
    switch (node_.op) {
      case Op::subtract: return is_small(right) && is_signed(node_.scalar) ? sum(left, -right) : to_.add(node_);
      case Op::add: return is_small(right) && is_signed(node_.scalar) ? sum(left, right) : to_.add(node_);
      case Op::multiply:
      case Op::divide: return right == 1 ? left : right == 0 ? node_.in[1] : to_.add(node_);
      case Op::modulo: return right == 0 ? left : right == 1 ? to_.integer(node_.scalar, 0) : to_.add(node_);
      case Op::bit_and: return right == 0 ? node_.in[1] : is_bool ? left : to_.add(node_);
      case Op::bit_or: return right == 0 ? left : is_bool ? node_.in[1] : to_.add(node_);
      case Op::bit_xor:
      case Op::shift_left:
      case Op::shift_right: return right == 0 ? left : to_.add(node_);
      default: return to_.add(node_);
    }
  }

  /// `left + offset`, with an offset that `left` already has taken in.
  NodeId sum(NodeId left, std::int64_t offset) {
    Claims claims = node_.claims;
    const Node inner = to_[left];
    if (const auto earlier = constant_at(inner.in[1]); inner.op == Op::add && earlier && is_small(*earlier)) {
      left = inner.in[0];
      offset += *earlier;
      claims &= inner.claims;
    }
    return offset == 0 ? left : to_.with_constant(Op::add, left, offset, claims);
  }

  /// (x + n) - n, which a wrapped index leaves.
  NodeId difference() {
    const Node inner = to_[node_.in[0]];
    for (std::size_t k = 0; k < 2 && inner.op == Op::add; ++k) {
      if (inner.in[k] == node_.in[1]) return inner.in[1 - k];
    }
    return to_.add(node_);
  }

  /// k / n * n + k % n is k, also where n is 0. An index that was split into a row and a column leaves it.
  NodeId rejoined() {
    const Node product = to_[node_.in[0]];
    const Node quotient = to_[product.in[0]];
    const Node remainder = to_[node_.in[1]];
    const bool matches = product.op == Op::multiply && quotient.op == Op::divide && remainder.op == Op::modulo &&
                         quotient.in == remainder.in && product.in[1] == quotient.in[1];
    return matches ? quotient.in[0] : to_.add(node_);
  }

  Builder& to_;
  Node node_;
};

/// A float times 1 or -1, which tables of directions leave many of and NVIDIA's compiler keeps. 0 for any other node.
NodeId times_one(Builder& to, const Node& node) {
  for (std::size_t k = 0; k < 2 && node.op == Op::multiply && is_float(node.scalar); ++k) {
    const Node factor = to[node.in[k]];
    const NodeId other = node.in[1 - k];
    if (factor.op != Op::constant || to[other].lanes != node.lanes) continue;
    const double value = real_value(node.scalar, factor.bits());
    if (value == 1) return other;
    if (value == -1) return to.apply(Op::negate, other);
  }
  return 0;
}

}  // namespace

Module fold(const Module& module, const Context& /*context*/) {
  std::vector<bool> is_kept;  // For each open scope.
  NodeId dead_until = 0;
  return rewrite(module, [&](Builder& to, NodeId id, const Node& node) -> NodeId {
    const std::optional<std::int64_t> first = to.module().integer_at(node.in[0]);
    if (is_global(node.op)) return to.add(node);
    if (id <= dead_until) return 0;
    if (node.op == Op::branch && first) {
      if (*first == node.number) {
        is_kept.push_back(false);
      } else {
        dead_until = module.end_of(id);
      }
      return 0;
    }
    if (node.op == Op::counted_loop && first && first == to.module().integer_at(node.in[1])) {
      dead_until = module.end_of(id);
      return 0;
    }
    if (opens_scope(node.op)) is_kept.push_back(true);
    if (node.op == Op::end) {
      const bool kept = is_kept.back();
      is_kept.pop_back();
      if (!kept) return 0;
    }
    if (node.op == Op::select && first) {
      const NodeId chosen = node.in[*first != 0 ? 1 : 2];
      return to[chosen].lanes == node.lanes
                 ? chosen
                 : to.add({.op = Op::cast, .scalar = node.scalar, .lanes = node.lanes, .in = {chosen}});
    }
    if (node.op == Op::cast && to[node.in[0]].scalar == node.scalar && to[node.in[0]].lanes == node.lanes)
      return node.in[0];
    if (const NodeId product = times_one(to, node)) return product;
    const bool of_integers = is_arithmetic(node.op) && is_integer(node.scalar) && is_integer(to[node.in[0]].scalar);
    return of_integers && node.lanes == 1 ? Folder(to, node).run() : to.add(node);
  });
}

}  // namespace gridloom::detail::ir
