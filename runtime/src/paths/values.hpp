/// \file
/// Learns where each operand of a graph comes from. One that depends on the path gets phis, which are found by walking
/// back from its user, and running the lambda along a few ways to each state that is met.
#pragma once

#include <optional>

#include "paths/graph.hpp"

namespace gridloom::detail::paths {

/// A way to each state: the edge by which to enter it.
using Probe = std::vector<EdgeId>;

/// One that takes this path's edges, and otherwise each state's first or last.
Probe probe_along(const Graph& graph, const Path& path, bool prefers_last = false);

/// Thrown where the graph has taken two stops for one state. Either a run leaves the graph along `path`, or the stops
/// at its start need different operations of it.
struct WrongMerge {
  Path path;
  bool is_from_start;
};

/// Sets the sources, phis, arguments and witnesses.
void learn_values(Graph& graph, std::span<const Probe> probes, Runner run);

/// How many of a path's edges have the operands that the graph says, among those that are aligned. For each argument of
/// the trace up to there, it calls `found(its place, its host number)`.
std::size_t edges_with_right_values(const Graph& graph, const Path& path, const Trace& trace,
                                    const Alignment& alignment, FunctionRef<void(std::size_t, std::uint32_t)> found);

}  // namespace gridloom::detail::paths
