/// \file
/// One run of a lambda that has C++'s own control flow: how it is steered, and what it leaves.
#pragma once

#include <span>
#include <string>

#include "base/function_ref.hpp"
#include "ir/module.hpp"

namespace gridloom::detail::paths {

using ir::Node;
using ir::NodeId;

/// A place at which paths may part or meet.
enum class Stop : std::uint8_t {
  start,
  branch,      ///< A decision.
  loop_entry,  ///< The loop's variables and its counted_loop come next.
  loop_test,   ///< The decision whether to take a pass.
  loop_pass,   ///< In its place, for a loop with no bounds.
  next_pass,
  loop_exit,
  finish,  ///< The function's result comes next.
  end,
  join,  ///< No run has this. It starts a tail that several edges had in common.
};

constexpr bool is_decision(Stop stop) { return stop == Stop::branch || stop == Stop::loop_test; }
constexpr bool is_loop_head(Stop stop) { return stop == Stop::loop_test || stop == Stop::loop_pass; }

struct Script {
  std::string answers;       ///< A '1' or a '0' for each of the first decisions,
  bool rest = true;          ///< and the answer to all others.
  std::int64_t repeats = 0;  ///< How many next_pass stops it goes beyond. The one after those ends the trace.
};

/// A run's nodes, which have no scopes. A stop is a node with no operation. An argument holds its value, as a constant
/// does, and has one user at most.
struct Trace {
  std::span<const Node> nodes;
  NodeId first;  ///< The number by which operands know nodes[0].
};

/// `loop` tells the loops of a lambda apart, at their entries.
constexpr Node stop_node(Stop stop, NodeId condition = 0, std::uint32_t loop = 0) {
  return {.in = {condition}, .number = static_cast<std::uint32_t>(stop), .detail = loop};
}
constexpr bool is_stop(const Node& node) { return node.op == Op::none; }
constexpr Stop stop_of(const Node& node) { return static_cast<Stop>(node.number); }

/// Runs the lambda. The trace lasts until the next run.
using Runner = FunctionRef<Trace(const Script&)>;

/// Thrown for a lambda that no code stands for.
struct Unrecordable {
  enum class Reason : std::uint8_t {
    unrepeatable,
    too_many_paths,
    loop_changes_host_state,
    loop_never_ends,
    too_deep,
  };

  Reason reason;
  std::uint32_t loop = 0;
};

}  // namespace gridloom::detail::paths
