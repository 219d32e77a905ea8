#include "ir/demand.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace gridloom::detail::ir {
namespace {

constexpr std::uint32_t unneeded = UINT32_MAX;

/// The value that a node's first operand must have for operand `k` to matter.
std::optional<bool> wanted_for(const Node& node, std::size_t k) {
  if (k == 0) return std::nullopt;
  if (node.op == Op::select) return k == 1;
  const bool is_logical = node.scalar == Scalar::boolean && (node.op == Op::bit_and || node.op == Op::bit_or);
  return is_logical ? std::optional(node.op == Op::bit_and) : std::nullopt;
}

}  // namespace

// One pass backwards meets every user before its operands. A store to a variable is needed where later loads of that
// are, unless a loop could bring it to an earlier one, and a branch is needed where its statements are.
Demand::Demand(const Module& module) : region_of_(module.size(), unneeded), statements_before_(module.size()) {
  std::vector<NodeId> scope_of(module.size());
  std::vector<NodeId> loop_of(module.size());
  for (NodeId id = 1, open = 0; id < module.size(); ++id) {
    statements_before_[id] = statements_before_[id - 1] + (is_statement(module[id - 1].op) ? 1 : 0);
    scope_of[id] = open;
    loop_of[id] = is_loop(module[open].op) ? open : loop_of[open];
    if (opens_scope(module[id].op)) open = id;
    if (module[id].op == Op::end) open = scope_of[open];
  }
  std::map<std::tuple<std::uint32_t, NodeId, bool>, std::uint32_t> known;
  const auto within = [&](std::uint32_t parent, Premise premise) {
    const auto [place, is_new] = known.try_emplace({parent, premise.condition, premise.wanted}, regions_.size());
    if (is_new) regions_.push_back({parent, regions_[parent].depth + 1, premise});
    return place->second;
  };
  for (NodeId id = module.size() - 1; id > 0; --id) {
    const Node& node = module[id];
    if (node.op == Op::store) {
      const NodeId whole = module.whole_of(node.in[0]);
      const bool is_local = module[whole].op == Op::variable && loop_of[whole] == loop_of[id];
      region_of_[id] = is_local ? region_of_[whole] : 0;
    } else if (is_statement(node.op) && node.op != Op::variable && node.op != Op::branch && node.op != Op::end) {
      region_of_[id] = 0;
    }
    const std::uint32_t region = region_of_[id];
    if (region == unneeded) continue;
    if (is_statement(node.op)) need(scope_of[id], region);
    for (std::size_t k = 0; k < node.in.size(); ++k) {
      const std::optional<bool> wanted = wanted_for(node, k);
      need(node.in[k], wanted ? within(region, {node.in[0], *wanted}) : region);
    }
    // A subscript may lie before a store that this load sees.
    if (node.op == Op::load) need(module.whole_of(node.in[0]), region);
  }
}

void Demand::need(NodeId id, std::uint32_t region) {
  std::uint32_t& common = region_of_[id];
  if (common == unneeded) common = region;
  while (common != region && common != 0) {
    std::uint32_t& deeper = regions_[common].depth > regions_[region].depth ? common : region;
    deeper = regions_[deeper].parent;
  }
}

std::vector<Premise> Demand::premises_of(NodeId id) const {
  std::vector<Premise> premises;
  for (std::uint32_t region = region_of_[id]; region != 0 && region != unneeded; region = regions_[region].parent) {
    const Premise& premise = regions_[region].premise;
    if (statements_before_[premise.condition] <= statements_before_[id]) premises.push_back(premise);
  }
  std::reverse(premises.begin(), premises.end());
  return premises;
}

}  // namespace gridloom::detail::ir
