/// \file
/// Which paths are run at each later launch, to read the host numbers and to see that the lambda still does the same.
#pragma once

#include "paths/graph.hpp"

namespace gridloom::detail::paths {

/// All paths, if that is cheap, or with plain state not too dear. Otherwise a few that take each edge, and most pairs
/// of decisions in all their combinations. Some more take several passes of a loop.
std::vector<Path> covering_paths(const Graph& graph);

}  // namespace gridloom::detail::paths
