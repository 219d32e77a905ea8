#include "ir/builder.hpp"
#include "ir/demand.hpp"
#include "passes/passes.hpp"

namespace gridloom::detail::ir {
namespace {

class Deferrer {
 public:
  explicit Deferrer(const Module& module)
      : from_(module), demand_(module), to_(without_nodes(module)), builder_(to_), map_(module.size()) {}

  Module run() {
    for (NodeId id = 1; id < from_.size(); ++id) {
      if (from_[id].op != Op::none) copy_with_inputs(id);
    }
    return std::move(to_);
  }

 private:
  [[nodiscard]] bool may_stray(NodeId address) const {
    const Node& node = from_[address];
    return is_computed_address(node.op) && (!node.has(claim::natural) || may_stray(node.outer_address()));
  }

  /// None for a node that can do no harm.
  [[nodiscard]] std::vector<Premise> premises_of(NodeId id) const {
    const Node& node = from_[id];
    const bool may_trap = is_division(node.op) && is_integer(node.scalar) && !node.has(claim::natural) &&
                          !is_global(from_[node.in[1]].op);
    return may_trap || (node.op == Op::load && may_stray(node.in[0])) ? demand_.premises_of(id)
                                                                      : std::vector<Premise>();
  }

  /// A compiler may evaluate a select's condition after its sides, so this may copy some later nodes first.
  void copy_with_inputs(NodeId wanted) {
    for (std::vector<NodeId> pending{wanted}; !pending.empty();) {
      const NodeId id = pending.back();
      const std::size_t size = pending.size();
      const std::vector<Premise> premises = map_[id] == 0 ? premises_of(id) : std::vector<Premise>();
      for (const Premise& premise : premises) {
        if (map_[premise.condition] == 0 && demand_.can_move(premise.condition, id))
          pending.push_back(premise.condition);
      }
      for (const NodeId operand : from_[id].in) {
        if (operand != 0 && map_[operand] == 0) pending.push_back(operand);
      }
      if (pending.size() != size) continue;
      pending.pop_back();
      if (map_[id] == 0) map_[id] = premises.empty() ? builder_.add(renamed(from_[id], map_)) : guarded(id, premises);
    }
  }

  /// An address of its own, whose indices are checked only where it lies.
  NodeId copy_of_address(NodeId id) {
    if (!is_computed_address(from_[id].op)) return map_[id];
    Node node = from_[id];
    for (NodeId& operand : node.in) operand = copy_of_address(operand);
    return builder_.add(node);
  }

  /// A later value that has to stay where it is.
  NodeId repeated(NodeId id) {
    if (id == 0 || map_[id] != 0) return map_[id];
    Node node = from_[id];
    for (NodeId& operand : node.in) operand = repeated(operand);
    return builder_.add(node);
  }

  /// Where the premises fail, a load gives zero. A positive divisor stays, as the claims go by its range.
  NodeId guarded(NodeId id, const std::vector<Premise>& premises) {
    NodeId all = 0;
    for (const auto [condition, wanted] : premises) {
      const NodeId holds = wanted ? repeated(condition) : builder_.apply(Op::logical_not, repeated(condition));
      all = all == 0 ? holds : builder_.apply(Op::bit_and, all, holds);
    }
    Node node = renamed(from_[id], map_);
    if (node.op != Op::load) {
      const NodeId is_safe = builder_.apply(Op::bit_or, all, builder_.with_constant(Op::greater, node.in[1], 0));
      node.in[1] = builder_.select(is_safe, node.in[1], builder_.integer(node.scalar, 1));
      return builder_.add(node);
    }
    const NodeId zero = builder_.add(constant_node(node.scalar, 0));
    const NodeId variable = builder_.add({.op = Op::variable, .scalar = node.scalar, .in = {zero}});
    builder_.add({.op = Op::branch, .in = {all}, .number = 1});
    node.in[0] = copy_of_address(from_[id].in[0]);
    builder_.add({.op = Op::store, .scalar = node.scalar, .in = {variable, builder_.add(node)}});
    builder_.add({.op = Op::end});
    return builder_.add({.op = Op::load, .scalar = node.scalar, .in = {variable}});
  }

  const Module& from_;
  Demand demand_;
  Module to_;
  Builder builder_;
  std::vector<NodeId> map_;
};

}  // namespace

Module defer(const Module& module, const Context& /*context*/) { return Deferrer(module).run(); }

}  // namespace gridloom::detail::ir
