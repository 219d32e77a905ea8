/// \file
/// How a module holds group loops. Each is a counted_loop with a LoopRole, and means what that loop does in order, but
/// for the order of a reduction's joins. A group_reduce is recorded as
///
///     total = variable identity
///     counted_loop (reduce) { term = variable map(index);  counted_loop (join) { total = join(total, term) } }
#pragma once

#include <string>

#include "ir/module.hpp"

namespace gridloom::detail::ir {

/// So many that a pass's number, and a team's stride beyond it, fit in an int.
inline constexpr std::int64_t most_group_passes = 1 << 30;

inline LoopRole role_of(const Node& node) {
  return node.op == Op::counted_loop ? static_cast<LoopRole>(node.number) : LoopRole::plain;
}
inline bool is_group_loop(const Node& node) { return role_of(node) > LoopRole::join; }

inline constexpr const char* outer_assignment =
    "a group loop assigns to a variable from outside it, but its passes run side by side. Use group_reduce, or store "
    "in a Shared";

/// Whether it has a group loop or a Shared.
bool has_teams(const Module& module);

/// Whether a group loop lies in a counted loop.
bool repeats_group_loop(const Module& module);

/// The parts of a reduction. All are 0 if its map never reaches the join.
struct Reducing {
  NodeId join = 0;  ///< A loop.
  NodeId total = 0;
  NodeId term = 0;  ///< 0 if the join ignores it.
};
Reducing parts_of_reduction(const Module& module, NodeId loop);

/// Whether a statement with this operation leaves, or continues, this very loop.
bool has_own_jump(const Module& module, NodeId loop, Op jump);

/// Why the passes of some group loop cannot run side by side, in words for the user. Empty if they all can.
std::string misuse_of_group_loops(const Module& module);

}  // namespace gridloom::detail::ir
