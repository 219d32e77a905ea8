#include "ir/builder.hpp"
#include "passes/passes.hpp"

namespace gridloom::detail::ir {
namespace {

/// An index as a sum, modulo 2^32. A node of 0 stands for a term of 0.
struct Terms {
  NodeId device = 0;
  NodeId host = 0;
  std::int64_t constant = 0;  ///< A small one, which a load can take as an offset.
};

/// The terms are unsigned, since they may overflow where their sum does not.
class Splitter {
 public:
  Splitter(Builder& to, const Module& module, const std::vector<bool>& on_host, const std::vector<NodeId>& renames)
      : to_(to), module_(module), on_host_(on_host), renames_(renames) {}

  Terms split(NodeId id, int depth = 0) {
    constexpr int deepest = 8;
    const Node& node = module_[id];
    const auto [a, b, c] = node.in;
    if (const auto value = module_.integer_at(id); value && *value >= -largest_offset && *value <= largest_offset)
      return {.constant = *value};
    if (on_host_[id]) return {.host = low_half(id)};
    if (depth < deepest && is_integer(module_[a].scalar) &&
        std::min(width_of(module_[a].scalar), width_of(node.scalar)) >= 32) {
      if (node.op == Op::cast) return split(a, depth + 1);
      if (node.op == Op::multiply && on_host_[b]) return product(split(a, depth + 1), low_half(b));
      // Another sum of two device values may have other users, so it stays whole.
      if (node.op == Op::add && (on_host_[a] || on_host_[b] || node.has(claim::in_bounds))) {
        const Terms left = split(a, depth + 1);
        const Terms right = split(b, depth + 1);
        return {sum(left.device, right.device), sum(left.host, right.host), left.constant + right.constant};
      }
    }
    return {.device = low_half(id)};
  }

 private:
  /// Those of one index add up to far less than the room that most_narrow_elements leaves.
  static constexpr std::int64_t largest_offset = 64;

  NodeId low_half(NodeId id) { return to_.cast(renames_[id], Scalar::u32, claim::in_bounds); }
  NodeId sum(NodeId a, NodeId b) { return a == 0 ? b : b == 0 ? a : to_.apply(Op::add, a, b); }

  Terms product(const Terms& terms, NodeId factor) {
    const auto times = [&](NodeId id) { return id == 0 ? 0 : to_.apply(Op::multiply, id, factor); };
    const NodeId host = sum(terms.host, terms.constant == 0 ? 0 : to_.integer(Scalar::u32, terms.constant));
    return {times(terms.device), times(host)};
  }

  Builder& to_;
  const Module& module_;
  const std::vector<bool>& on_host_;
  const std::vector<NodeId>& renames_;
};

}  // namespace

Module rebase(const Module& module, const Context& /*context*/) {
  const std::vector<bool> on_host = host_integers(module);
  std::vector<NodeId> renames(module.size());
  NodeId in_loop_until = 0;
  return rewrite(module, [&](Builder& to, NodeId id, Node node) {
    if (is_loop(node.op) && id > in_loop_until) in_loop_until = module.end_of(id);
    // In a loop, a driver does better with signed indices, which it turns into pointers that it steps.
    if (node.op == Op::element && node.has(claim::in_bounds) && id > in_loop_until) {
      const Terms terms = Splitter(to, module, on_host, renames).split(module[id].in[0]);
      if (terms.device != 0) {
        const NodeId moved = terms.host == 0 ? terms.device : to.apply(Op::add, terms.device, terms.host);
        node.in[0] = to.with_constant(Op::add, to.cast(moved, Scalar::i32), terms.constant);
      }
    }
    return renames[id] = to.add(node);
  });
}

}  // namespace gridloom::detail::ir
