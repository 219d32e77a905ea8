#include <algorithm>

#include "ir/builder.hpp"
#include "passes/passes.hpp"

namespace gridloom::detail::ir {
namespace {

/// Whether it may run where it would not have. An integer division could trap, and a load could stray.
bool can_move(const Node& node) {
  return (is_arithmetic(node.op) && !(is_division(node.op) && is_integer(node.scalar))) || node.op == Op::lane ||
         node.op == Op::list || node.op == Op::vector;
}

}  // namespace

// What lies in a branch stays there, as it may be both rare and dear.
Module hoist(const Module& module, const Context& /*context*/) {
  std::vector<NodeId> open;
  std::vector<NodeId> scope_of(module.size());
  std::vector<NodeId> before(module.size());  // The node that each is to come before, or its own place.
  std::vector<NodeId> order;
  for (NodeId id = 1; id < module.size(); ++id) {
    const Node& node = module[id];
    order.push_back(id);
    if (is_global(node.op) || node.op == Op::none) continue;
    if (opens_scope(node.op)) open.push_back(id);
    before[id] = id;
    auto scope = open.rbegin();
    const auto is_made_in_scope = [&](NodeId operand) { return scope_of[operand] == *scope; };
    while (can_move(node) && is_loop(module[*scope].op) &&
           std::none_of(node.in.begin(), node.in.end(), is_made_in_scope))
      before[id] = *scope++;
    scope_of[id] = *scope;
    if (node.op == Op::end) open.pop_back();
  }
  const auto place = [&](NodeId id) { return std::pair(before[id], before[id] == id); };
  std::stable_sort(order.begin(), order.end(), [&](NodeId a, NodeId b) { return place(a) < place(b); });

  Module hoisted = without_nodes(module);
  std::vector<NodeId> map(module.size());
  for (const NodeId id : order) map[id] = Builder(hoisted).add(renamed(module[id], map));
  return hoisted;
}

}  // namespace gridloom::detail::ir
