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
  bool packs = false;   ///< Accesses at the point's own index become wide ones, of up to 16 bytes.
  bool small_indices = false;
};

/// Appends a function that runs several points of `function`. Any body will do: where the points may take different
/// ways, each runs its own copy of that branch or loop. Gives what the wide accesses need.
std::vector<Schedule::Alignment> append_jammed(Module& module, Function function, const Jam& jam);

/// Whether a load or store could become a wide one.
bool is_packable(const Module& module, const Node& access);

}  // namespace gridloom::detail::ir
