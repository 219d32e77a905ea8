#include "paths/walks.hpp"

#include <algorithm>

namespace gridloom::detail::paths {

std::vector<double> path_counts(const Graph& graph) {
  std::vector<double> counts(graph.states.size());
  for (const StateId state : in_reverse_order(graph)) {
    for (const EdgeId edge : graph.states[state].out) counts[state] += counts[graph.edges[edge].to];
    counts[state] = std::clamp(counts[state], 1.0, 1e300);
  }
  return counts;
}

bool has_few_paths(const Graph& graph, Few few) {
  const std::vector<double> counts = path_counts(graph);
  std::vector<double> steps(graph.states.size());  // On all paths from a state.
  for (const StateId state : in_reverse_order(graph)) {
    for (const EdgeId id : graph.states[state].out) {
      const Edge& edge = graph.edges[id];
      steps[state] += steps[edge.to] + counts[edge.to] * static_cast<double>(edge.steps.size());
    }
  }
  // The other ways take about so many runs too.
  return counts[0] <= 8 || (counts[0] <= few.paths && steps[0] <= few.steps);
}

Path path_by(const Graph& graph, FunctionRef<bool(std::size_t)> answer) {
  Path path;
  for (std::size_t at = 0, decisions = 0; !graph.states[at].out.empty(); at = graph.edges[path.back()].to) {
    const std::vector<EdgeId>& out = graph.states[at].out;
    path.push_back(out.size() == 1 || answer(decisions++) ? out.front() : out.back());
  }
  return path;
}

std::set<Path> counting_paths(const Graph& graph) {
  std::set<Path> paths;
  for (const bool first : {true, false}) {
    Path last;
    for (std::size_t count = 0;; ++count) {
      Path path = path_by(graph, [&](std::size_t k) { return (k < count) == first; });
      if (path == last) break;
      paths.insert(last = std::move(path));
    }
  }
  return paths;
}

bool for_each_path(const Graph& graph, Path& path, FunctionRef<bool(const Path&)> holds) {
  const std::vector<EdgeId>& out = graph.states[path.empty() ? 0 : graph.edges[path.back()].to].out;
  if (out.empty()) return holds(path);
  return std::all_of(out.begin(), out.end(), [&](EdgeId edge) {
    path.push_back(edge);
    const bool held = for_each_path(graph, path, holds);
    path.pop_back();
    return held;
  });
}

}  // namespace gridloom::detail::paths
