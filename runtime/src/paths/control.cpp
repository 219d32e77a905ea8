#include "paths/control.hpp"

#include <map>

namespace gridloom::detail::paths {
namespace {

/// Of the code from a stop on: its forms, and which of its own nodes each one uses.
std::uint64_t hash_from(const Trace& trace, std::size_t first) {
  std::uint64_t hash = 0;
  std::vector<std::uint64_t> places(trace.nodes.size());  // Counted without arguments and constants, from 1.
  std::uint64_t count = 0;
  for (std::size_t at = first; at < trace.nodes.size(); ++at) {
    const Node& node = trace.nodes[at];
    if (ir::is_global(node.op)) continue;
    places[at] = ++count;
    auto rest = static_cast<std::uint64_t>(node.op) << 8 | static_cast<std::uint64_t>(node.scalar);
    for (const NodeId operand : node.in) {
      if (operand == 0) continue;
      const std::size_t from = operand - trace.first;
      rest = (rest << 4 ^ static_cast<std::uint64_t>(trace.nodes[from].scalar)) * 0x100000001b3 + places[from];
    }
    mix_into(hash, rest);
    mix_into(hash, node.bits());
  }
  return hash;
}

/// The place after this many stops.
std::size_t after_stops(const Trace& trace, std::size_t stops) {
  std::size_t at = 0;
  for (; stops > 0; ++at) {
    if (at == trace.nodes.size()) throw Unrecordable{Unrecordable::Reason::unrepeatable};
    if (is_stop(trace.nodes[at])) --stops;
  }
  return at;
}

class Learner {
 public:
  Learner(std::span<const Script> experiments, Runner run) : experiments_(experiments), run_(run) {}

  Graph learn() {
    graph_.states.push_back({Stop::start, nowhere});
    grow(0, "", 0);
    return std::move(graph_);
  }

 private:
  /// `answers` lead to the state, which is the last of `stops` stops.
  void grow(StateId state, const std::string& answers, std::size_t stops) {
    const Stop stop = graph_.states[state].stop;
    if (stop == Stop::next_pass || stop == Stop::end) return;
    if (!is_decision(stop)) return follow(state, true, answers, stops);
    follow(state, true, answers + '1', stops);
    follow(state, false, answers + '0', stops);
  }

  [[nodiscard]] StateId loop_after(StateId id) const {
    const State& state = graph_.states[id];
    return is_loop_head(state.stop) ? id : state.stop == Stop::loop_exit ? graph_.states[state.loop].loop : state.loop;
  }

  void follow(StateId from, bool answer, const std::string& answers, std::size_t stops) {
    Edge edge{from, nowhere, answer};
    Node stop;
    std::vector<std::uint64_t> key{loop_after(from)};
    for (const Script& experiment : experiments_) {
      const Trace trace = run_({answers + experiment.answers, experiment.rest});
      const std::size_t end = after_stops(trace, stops + 1) - 1;
      for (std::size_t at = key.size() == 1 ? after_stops(trace, stops) : end; at < end; ++at) {
        if (!ir::is_global(trace.nodes[at].op)) edge.steps.push_back(graph_.add({form_of(trace, at)}));
      }
      stop = form_of(trace, end);
      key.push_back(hash_from(trace, end));
    }
    const auto known = finished_.find(key);
    const bool is_new = known == finished_.end() || is_loop_head(stop_of(stop));
    const StateId to = edge.to = is_new ? static_cast<StateId>(graph_.states.size()) : known->second;
    if (is_new) graph_.states.push_back({stop_of(stop), loop_after(from), graph_.add({stop})});
    graph_.states[from].out.push_back(static_cast<EdgeId>(graph_.edges.size()));
    graph_.states[to].in.push_back(graph_.states[from].out.back());
    graph_.edges.push_back(std::move(edge));
    if (!is_new) return;
    grow(to, answers, stops + 1);
    finished_.emplace(std::move(key), to);
  }

  std::span<const Script> experiments_;
  Runner run_;
  Graph graph_;
  /// A state that is still growing is not here, so that no edge closes a cycle.
  std::map<std::vector<std::uint64_t>, StateId> finished_;
};

}  // namespace

Graph learn_control(std::span<const Script> experiments, Runner run) { return Learner(experiments, run).learn(); }

// As Rivest and Schapire do: a path is swapped, up to some state, for the one that first found that state. With nothing
// swapped the lambda leaves the graph, and with all but the last edge it does not. Bisection finds where that changes.
Script parting_experiment(const Graph& graph, Path path, Runner run) {
  const auto edges_agreeing = [&](const Path& tried) {
    return align(graph, tried, run(script_of(graph, tried))).ends.size();
  };
  path.resize(std::min(path.size(), edges_agreeing(path) + 1));
  std::size_t fails = 0;
  for (std::size_t holds = path.size() - 1; fails + 1 < holds;) {
    const std::size_t middle = (fails + holds) / 2;
    const Path tried = joined(path_to(graph, graph.edges[path[middle]].from), std::span(path).subspan(middle));
    (edges_agreeing(tried) == tried.size() ? holds : fails) = middle;
  }
  return script_of(graph, std::span(path).subspan(fails + 1));
}

}  // namespace gridloom::detail::paths
