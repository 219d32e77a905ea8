#include "ir/builder.hpp"
#include "passes/passes.hpp"

namespace gridloom::detail::ir {

Module specialize(const Module& module, const Context& context) {
  const std::vector<SlotFact>& facts = context.facts.slots;
  return rewrite(module, [&](Builder& to, NodeId /*id*/, Node node) {
    if (node.op == Op::argument && node.number < facts.size()) {
      const SlotFact& fact = facts[node.number];
      if (fact.kind == SlotFact::Kind::constant) node = constant_node(node.scalar, fact.value);
      if (fact.kind == SlotFact::Kind::same_as) node.number = static_cast<std::uint32_t>(fact.value);
    }
    return to.add(node);
  });
}

}  // namespace gridloom::detail::ir
