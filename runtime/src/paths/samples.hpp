/// \file
/// Which paths are run: to test a graph against its lambda, and at each later launch.
#pragma once

#include "paths/graph.hpp"

namespace gridloom::detail::paths {

/// Calls `holds(path)` until it gives false, and says whether it never did. The paths are all that there are, up to
/// 65536, or else some regular and some random ones. More take several passes of loops, and a few take thousands.
bool for_each_sample(const Graph& graph, FunctionRef<bool(const Path&)> holds);

/// All paths, if that is cheap, or with plain state not too dear. Otherwise a few that take each edge, and most pairs
/// of decisions in all their combinations. Some more take several passes of a loop.
std::vector<Path> covering_paths(const Graph& graph);

/// A path's first `count` edges, without the passes that end before its last.
Path without_repeats(const Graph& graph, const Path& path, std::size_t count);

}  // namespace gridloom::detail::paths
