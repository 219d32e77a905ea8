#include "ir/builder.hpp"
#include "passes/passes.hpp"

namespace gridloom::detail::ir {

Module assume(const Module& module, const Context& context) {
  Module assumed = module;
  for (NodeId id = 1; id < context.facts.claims.size(); ++id) assumed.nodes[id].claims = context.facts.claims[id];
  return assumed;
}

}  // namespace gridloom::detail::ir
