#include "emit/pieces.hpp"

#include <algorithm>

namespace gridloom::detail::ir {
namespace {

// In nodes. A call is lost in the time of the smaller.
constexpr NodeId largest_piece = 400;
constexpr NodeId smallest_piece = 40;

/// Whether the nodes [first, last] could run in a function of their own.
bool is_self_contained(const Module& module, NodeId first, NodeId last) {
  NodeId in_loop_until = 0;
  for (NodeId id = first; id <= last; ++id) {
    const Op op = module[id].op;
    if (is_loop(op) && id > in_loop_until) in_loop_until = module.end_of(id);
    const bool jumps_out = (op == Op::break_loop || op == Op::continue_loop) && id > in_loop_until;
    if (jumps_out || op == Op::check || op == Op::result || op == Op::tap || op == Op::input ||
        (op == Op::end && id == first))
      return false;
  }
  return true;
}

/// Whether its text is that of its operands, written out at each use.
bool is_spelled_out(Op op) { return op == Op::element || op == Op::subscript || op == Op::list || op == Op::field; }

}  // namespace

Pieces cut_into_pieces(const Module& module, Function function, NodeId largest_whole) {
  Pieces pieces{std::vector<NodeId>(module.size()), std::vector<bool>(module.size())};
  if (function.end - function.begin <= largest_whole) return pieces;
  NodeId start = function.begin + 1;
  const auto finish = [&](NodeId end) {
    if (end - start >= smallest_piece) std::fill(&pieces.of[start], &pieces.of[end], start);
  };
  for (NodeId id = start; id <= function.end; ++id) {
    const NodeId last = opens_scope(module[id].op) ? module.end_of(id) : id;
    // A scope that is too large, or that control may leave early, stays; the pieces are then found inside it.
    if (last - id >= largest_piece || !is_self_contained(module, id, last)) {
      finish(id);
      start = id + 1;
      continue;
    }
    if (last - start >= largest_piece) {
      finish(id);
      start = id;
    }
    id = last;
  }
  for (NodeId id = function.end; id > function.begin; --id) {
    const bool passes_on = pieces.is_shared[id] && is_spelled_out(module[id].op);
    for (const NodeId operand : module[id].in) {
      if (operand != 0 && (passes_on || pieces.of[operand] != pieces.of[id])) pieces.is_shared[operand] = true;
    }
  }
  return pieces;
}

}  // namespace gridloom::detail::ir
