/// \file
/// From a graph to nested scopes.
#pragma once

#include "paths/graph.hpp"

namespace gridloom::detail::paths {

/// The nodes of a function's body, numbered from 1 as in a module. An argument's slot is its host number.
std::vector<Node> structured(const Graph& graph);

/// Passes each value that is used beyond its scope through a variable.
std::vector<Node> with_scopes_mended(const std::vector<Node>& nodes);

}  // namespace gridloom::detail::paths
