/// \file
/// Which paths are run: to test a graph against its lambda, and at each later launch.
#pragma once

#include "paths/graph.hpp"

namespace gridloom::detail::paths {

/// Calls `holds(path)` until it gives false, and says whether it never did. The paths are all that there are, up to
/// 1024, or else so many random ones. Some more take several passes of loops, and one for each loop takes thousands.
bool for_each_sample(const Graph& graph, FunctionRef<bool(const Path&)> holds);

/// All paths, up to eight. Otherwise a few that take each edge, use each host number, and take any two decisions in all
/// their combinations.
std::vector<Path> covering_paths(const Graph& graph);

/// A path's first `count` edges, without the passes that end before its last.
Path without_repeats(const Graph& graph, const Path& path, std::size_t count);

}  // namespace gridloom::detail::paths
