#include <algorithm>
#include <map>
#include <tuple>

#include "ir/builder.hpp"
#include "passes/passes.hpp"

namespace gridloom::detail::ir {

std::vector<bool> host_integers(const Module& module) {
  std::vector<bool> on_host(module.size());
  for (NodeId id = 1; id < module.size(); ++id) {
    const Node& node = module[id];
    on_host[id] = is_integer(node.scalar) && node.lanes == 1 && (is_global(node.op) || is_arithmetic(node.op)) &&
                  std::all_of(node.in.begin(), node.in.end(), [&](NodeId each) { return each == 0 || on_host[each]; });
  }
  return on_host;
}

Module lift(const Module& module, const Context& /*context*/) {
  const std::vector<bool> on_host = host_integers(module);
  std::vector<NodeId> derived_as(module.size());
  std::vector<Node> derived{Node{}};
  std::map<std::tuple<Op, Scalar, std::array<NodeId, 3>, std::uint64_t>, NodeId> known;
  const auto derive = [&](NodeId id) {
    if (id == 0 || derived_as[id] != 0) return;
    // The same value may be worked out in several scopes, and needs only one parameter.
    const Node node = renamed(module[id], derived_as);
    const auto [place, is_new] =
        known.try_emplace({node.op, node.scalar, node.in, node.bits()}, static_cast<NodeId>(derived.size()));
    if (is_new) derived.push_back(node);
    derived_as[id] = place->second;
  };
  Module lifted = rewrite(module, [&](Builder& to, NodeId id, const Node& node) {
    if (!on_host[id] || is_global(node.op)) return to.add(node);
    for (const NodeId operand : module[id].in) derive(operand);
    derive(id);
    // A device multiplies faster when it sees that a number was extended.
    if (node.op == Op::cast && width_of(node.scalar) > width_of(to[node.in[0]].scalar)) return to.add(node);
    const auto slot = static_cast<std::uint32_t>(module.slots.size()) + derived_as[id];
    return to.add({.op = Op::argument, .scalar = node.scalar, .number = slot});
  });
  if (derived.size() > 1) lifted.derived = std::move(derived);
  return lifted;
}

}  // namespace gridloom::detail::ir
