#include "ir/builder.hpp"
#include "passes/passes.hpp"

namespace gridloom::detail::ir {

Module prune(const Module& module, const Context& /*context*/) {
  const std::vector<bool> used = live_nodes(module);
  std::vector<bool> is_read(module.size());
  for (NodeId id = 1; id < module.size(); ++id) {
    if (used[id] && module[id].op == Op::load) is_read[module.whole_of(module[id].in[0])] = true;
  }
  struct Scope {
    NodeId end;
    bool has_effect = false;
  };
  std::vector<Scope> open{{0}};
  std::vector<bool> live(module.size());
  for (NodeId id = module.size() - 1; id > 0; --id) {
    const Node& node = module[id];
    if (node.op == Op::end) {
      open.push_back({id});
    } else if (opens_scope(node.op)) {
      live[id] = live[open.back().end] = open.back().has_effect || node.op == Op::function || node.op == Op::loop;
      open.pop_back();
    } else if (node.op == Op::store || node.op == Op::variable) {
      const NodeId whole = module.whole_of(node.op == Op::store ? node.in[0] : id);
      live[id] = module[whole].op != Op::variable || is_read[whole];
    } else if (is_statement(node.op)) {
      live[id] = true;
    }
    if (!live[id]) continue;
    if (is_statement(node.op)) open.back().has_effect = true;
    for (const NodeId operand : node.in) live[operand] = true;
  }
  return rewrite(module, [&](Builder& to, NodeId id, const Node& node) { return live[id] ? to.add(node) : 0; });
}

}  // namespace gridloom::detail::ir
