/// \file
/// Which paths are run to test a graph against its lambda.
#pragma once

#include "paths/graph.hpp"

namespace gridloom::detail::paths {

/// Whether for_each_sample() takes every path.
bool tests_every_path(const Graph& graph);

/// Calls `holds(path)` until it gives false, and says whether it never did. The paths are all that there are, up to
/// 65536, or else some regular and some random ones, and more of those if the graph has plain state. Others take
/// several passes of loops, and a few take thousands.
bool for_each_sample(const Graph& graph, FunctionRef<bool(const Path&)> holds);

/// A path's first `count` edges, without the passes that end before its last.
Path without_repeats(const Graph& graph, const Path& path, std::size_t count);

}  // namespace gridloom::detail::paths
