/// \file
/// Counting and listing the paths through a graph.
#pragma once

#include <set>

#include "base/function_ref.hpp"
#include "paths/graph.hpp"

namespace gridloom::detail::paths {

/// When to run every path: if there are so few, and they have so few steps in all.
struct Few {
  double paths;
  double steps;
};

bool has_few_paths(const Graph& graph, Few few);

/// For each state: how many paths go on from it.
std::vector<double> path_counts(const Graph& graph);

/// The path that gives `answer(k)` at decision k.
Path path_by(const Graph& graph, FunctionRef<bool(std::size_t)> answer);

/// Paths with every count of true answers. Plain variables mostly count, and random paths seldom reach their extremes.
std::set<Path> counting_paths(const Graph& graph);

/// Calls `holds` for each path that starts with `path`, until it gives false, and says whether it never did.
bool for_each_path(const Graph& graph, Path& path, FunctionRef<bool(const Path&)> holds);

}  // namespace gridloom::detail::paths
