/// \file
/// Cutting a huge function into pieces that are compiled apart. A driver's time grows with the square of a function's
/// size, so this keeps it in proportion to the whole.
#pragma once

#include "ir/module.hpp"

namespace gridloom::detail::ir {

struct Pieces {
  /// For each node: the first node of its piece, or 0 if it stays in the function itself. A piece is a run of whole
  /// statements that control leaves only at its end.
  std::vector<NodeId> of;
  /// For each node: whether its value or variable is used outside its own piece.
  std::vector<bool> is_shared;
};

/// No pieces for a function of at most `largest_whole` nodes.
Pieces cut_into_pieces(const Module& module, Function function, NodeId largest_whole);

}  // namespace gridloom::detail::ir
