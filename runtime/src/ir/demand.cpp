#include "ir/demand.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace gridloom::detail::ir {
namespace {

constexpr std::uint32_t unneeded = UINT32_MAX;

/// The value that a node's first operand must have for operand `k` to matter.
std::optional<bool> wanted_for(const Node& node, std::size_t k) {
  if (k == 0 || !skips_a_side(node)) return std::nullopt;
  return node.op == Op::select ? k == 1 : node.op == Op::bit_and;
}

}  // namespace

// One pass backwards meets every user before its operands. A store to a variable is needed where later loads of that
// are, unless a loop could bring it to an earlier one, and a branch is needed where its statements are.
Demand::Demand(const Module& module)
    : module_(module), loop_of_(module.size()), region_of_(module.size(), unneeded), statements_before_(module.size()) {
  std::vector<NodeId> scope_of(module.size());
  for (NodeId id = 1, open = 0; id < module.size(); ++id) {
    statements_before_[id] = statements_before_[id - 1] + (is_statement(module[id - 1].op) ? 1 : 0);
    scope_of[id] = open;
    loop_of_[id] = is_loop(module[open].op) ? open : loop_of_[open];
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
      stores_.emplace(whole, id);
      const bool is_local = module[whole].op == Op::variable && loop_of_[whole] == loop_of_[id];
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

bool Demand::can_repeat(NodeId value, NodeId before, int& budget) const {
  const Node& node = module_[value];
  if (value < before || is_global(node.op)) return true;
  if (node.op == Op::load) {
    const NodeId variable = node.in[0];
    return module_[variable].op == Op::variable && variable < before && loop_of_[value] < before &&
           stores_.lower_bound({variable, before}) == stores_.lower_bound({variable, value});
  }
  return is_arithmetic(node.op) && !is_division(node.op) && --budget > 0 &&
         std::all_of(node.in.begin(), node.in.end(),
                     [&](NodeId operand) { return can_repeat(operand, before, budget); });
}

std::vector<Premise> Demand::premises_of(NodeId id) const {
  std::vector<Premise> premises;
  for (std::uint32_t region = region_of_[id]; region != 0 && region != unneeded; region = regions_[region].parent) {
    const Premise& premise = regions_[region].premise;
    int budget = 32;
    if (can_move(premise.condition, id) || can_repeat(premise.condition, id, budget)) premises.push_back(premise);
  }
  std::reverse(premises.begin(), premises.end());
  return premises;
}

}  // namespace gridloom::detail::ir
