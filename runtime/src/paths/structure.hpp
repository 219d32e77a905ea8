/// \file
/// From a graph to nested scopes.
#pragma once

#include "paths/graph.hpp"

namespace gridloom::detail::paths {

/// The nodes of a function's body, numbered from 1 as in a module. An argument's slot is its host number.
std::vector<Node> structured(const Graph& graph);

}  // namespace gridloom::detail::paths
