#include "ir/group_loops.hpp"

#include <algorithm>

namespace gridloom::detail::ir {
namespace {

/// The variable that a load or store touches, or 0.
NodeId variable_of(const Module& module, const Node& node) {
  const NodeId whole = node.op == Op::load || node.op == Op::store ? module.whole_of(node.in[0]) : 0;
  return module[whole].op == Op::variable ? whole : 0;
}

std::string misuse_of(const Module& module, NodeId loop) {
  if (has_own_jump(module, loop, Op::break_loop))
    return "break_ cannot leave a group loop, whose passes run side by side; end the pass with return";
  const NodeId total = role_of(module[loop]) == LoopRole::reduce ? parts_of_reduction(module, loop).total : 0;
  for (NodeId id = loop + 1, end = module.end_of(loop); id < end; ++id) {
    const NodeId variable = module[id].op == Op::store ? variable_of(module, module[id]) : 0;
    if (variable != 0 && variable < loop && variable != total) return outer_assignment;
  }
  return {};
}

bool has_effect(const Module& module, const Node& node) {
  return node.op == Op::atomic || (node.op == Op::store && variable_of(module, node) == 0) || is_group_loop(node);
}

}  // namespace

bool has_teams(const Module& module) {
  return std::any_of(module.nodes.begin(), module.nodes.end(), is_group_loop) ||
         std::any_of(module.arrays.begin(), module.arrays.end(),
                     [](const ArrayType& array) { return array.home != Home::global; });
}

bool repeats_group_loop(const Module& module) {
  for (NodeId id = 1; id < module.size(); ++id) {
    if (module[id].op != Op::counted_loop) continue;
    const NodeId end = module.end_of(id);
    if (!is_group_loop(module[id]) && std::any_of(&module[id], &module[end], is_group_loop)) return true;
    id = end;
  }
  return false;
}

Reducing parts_of_reduction(const Module& module, NodeId loop) {
  Reducing parts;
  for (NodeId id = loop + 1, end = module.end_of(loop); id < end && parts.join == 0; ++id) {
    if (is_group_loop(module[id])) id = module.end_of(id);
    if (role_of(module[id]) == LoopRole::join) parts.join = id;
  }
  for (NodeId id = parts.join + 1, end = parts.join != 0 ? module.end_of(parts.join) : 0; id < end; ++id) {
    const NodeId variable = variable_of(module, module[id]);
    if (variable != 0 && variable < loop && module[id].op == Op::store) parts.total = variable;
    if (variable > loop && variable < parts.join && module[id].op == Op::load) parts.term = variable;
  }
  return parts;
}

bool has_own_jump(const Module& module, NodeId loop, Op jump) {
  for (NodeId id = loop + 1, end = module.end_of(loop); id < end; ++id) {
    if (is_loop(module[id].op)) id = module.end_of(id);
    if (module[id].op == jump) return true;
  }
  return false;
}

std::string misuse_of_group_loops(const Module& module) {
  for (NodeId id = 1; id < module.size(); ++id) {
    if (role_of(module[id]) == LoopRole::join &&
        (has_own_jump(module, id, Op::break_loop) || has_own_jump(module, id, Op::continue_loop) ||
         std::any_of(&module[id + 1], &module[module.end_of(id)],
                     [&](const Node& node) { return has_effect(module, node); })))
      return "the join of a group_reduce may run any number of times, so it must only give a value";
    if (std::string misuse = is_group_loop(module[id]) ? misuse_of(module, id) : ""; !misuse.empty()) return misuse;
  }
  return {};
}

}  // namespace gridloom::detail::ir
