/// \file
/// A GPU's wide form: unroll-and-jam. A work-item runs several points in step, with a copy of each value that varies.
/// So it has all their loads in flight at once, and does what they have in common only once.
#pragma once

#include "passes/lower.hpp"

namespace gridloom::detail::ir {

struct Jam {
  Input along;
  int points;
  bool spaced = false;  ///< As Schedule::Form::spaced; else the points are adjacent.
  bool small_indices = false;
};

/// Appends a function that runs several points of `function`. Any body will do: where the points may take different
/// ways, each runs its own copy of that branch or loop.
void append_jammed(Module& module, Function function, const Jam& jam);

}  // namespace gridloom::detail::ir
