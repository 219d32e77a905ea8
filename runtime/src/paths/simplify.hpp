/// \file
/// Makes a learned graph as small as the code that a person would write for it.
#pragma once

#include "paths/graph.hpp"

namespace gridloom::detail::paths {

/// The code after a branch is on each edge that leads to the next state. This keeps one copy, and turns a branch that
/// only chooses between values into selects. It gives, for each host number, the one that now stands for it.
std::vector<std::uint32_t> simplify(Graph& graph);

}  // namespace gridloom::detail::paths
