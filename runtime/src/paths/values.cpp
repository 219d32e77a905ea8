#include "paths/values.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace gridloom::detail::paths {
namespace {

/// A plain variable that sums up many branches needs a phi for each value that it can have.
constexpr std::size_t most_phis = 8192;

class Dominators {
 public:
  explicit Dominators(const Graph& graph) : rank_(graph.states.size()), parent_(graph.states.size()) {
    std::uint32_t count = 0;
    for (const StateId state : in_order(graph)) {
      rank_[state] = count++;
      if (state == 0) continue;
      StateId common = graph.edges[graph.states[state].in[0]].from;
      for (const EdgeId edge : graph.states[state].in) {
        for (StateId other = graph.edges[edge].from; other != common;) {
          StateId& later = rank_[other] > rank_[common] ? other : common;
          later = parent_[later];
        }
      }
      parent_[state] = common;
    }
  }

  [[nodiscard]] bool precedes(StateId a, StateId b) const { return rank_[a] < rank_[b]; }
  [[nodiscard]] bool dominates(StateId a, StateId b) const {
    while (precedes(a, b)) b = parent_[b];
    return a == b;
  }

 private:
  std::vector<std::uint32_t> rank_;
  std::vector<StateId> parent_;
};

class OperandLearner {
 public:
  OperandLearner(Graph& graph, std::span<const Probe> probes, Runner run)
      : graph_(graph), probes_(probes), run_(run), dominators_(graph), edge_of_(graph.steps.size(), nowhere) {
    graph.witnesses.clear();
    for (State& state : graph.states) state.phis.clear();
    for (EdgeId edge = 0; edge < graph.edges.size(); ++edge) {
      graph.edges[edge].arguments.clear();
      for (const StepId step : graph.edges[edge].steps) edge_of_[step] = edge;
    }
  }

  void learn(EdgeId edge) {
    const StateId from = graph_.edges[edge].from;
    users_ = graph_.edges[edge].steps;
    if (graph_.states[from].stop == Stop::branch && graph_.edges[edge].answer)
      users_.insert(users_.begin(), graph_.states[from].test);
    observed_.clear();
    for (std::size_t use = 0; use < 3 * users_.size(); ++use) {
      if (graph_.steps[users_[use / 3]].form.in[use % 3] == 0) continue;
      const Source source = resolve(from, {edge}, use);
      graph_.steps[users_[use / 3]].in[use % 3] = source;
    }
  }

 private:
  /// For each probe: the three operands of each user.
  using Observations = std::vector<std::vector<Source>>;

  [[nodiscard]] Path probe_path(const Probe& probe, StateId state, const Path& rest) const {
    Path path;
    for (; state != 0; state = graph_.edges[path.back()].from) path.push_back(probe[state]);
    return joined({path.rbegin(), path.rend()}, rest);
  }

  [[nodiscard]] std::vector<Source> operands_along(const Path& path) const {
    const Trace trace = run_(script_of(graph_, path));
    const Alignment alignment = align(graph_, path, trace);
    if (alignment.ends.size() < path.size()) throw WrongMerge{path, true};
    std::vector<Source> operands;
    for (std::size_t at = path.size() > 1 ? alignment.ends[path.size() - 2] : 0; operands.size() < 3 * users_.size();
         ++at) {
      if (alignment.steps[at] != users_[operands.size() / 3]) continue;
      for (const NodeId operand : trace.nodes[at].in) operands.push_back(source_in(trace, operand, alignment.steps));
    }
    return operands;
  }

  const Observations& observe(StateId state, const Path& rest) {
    const auto [place, is_new] = observed_.try_emplace(rest);
    Path last;
    for (std::size_t k = 0; is_new && k < probes_.size(); ++k) {
      const Path path = probe_path(probes_[k], state, rest);
      place->second.push_back(path == last ? place->second.back() : operands_along(path));
      last = path;
    }
    return place->second;
  }

  /// Whether every path to the state has made the value.
  [[nodiscard]] bool is_made_before(const Source& source, StateId state) const {
    if (source.kind != Source::Kind::step || source.id >= edge_of_.size()) return true;
    const StateId after = graph_.edges[edge_of_[source.id]].to;
    return graph_.states[after].in.size() == 1 && dominators_.dominates(after, state);
  }

  /// The source of an operand, for all paths that go on from `state` along `rest`.
  Source resolve(StateId state, Path rest, std::size_t use) {
    std::vector<Source> seen;
    for (const std::vector<Source>& operands : observe(state, rest)) seen.push_back(operands[use]);
    const bool is_direct = rest.size() == 1;
    const bool is_steady = std::equal(seen.begin() + 1, seen.end(), seen.begin());
    if (is_steady && seen[0].kind == Source::Kind::number) {
      seen[0].id = static_cast<std::uint32_t>(graph_.witnesses.size());
      graph_.witnesses.push_back(is_direct ? Path{} : probe_path(probes_[0], state, rest));
      return seen[0];
    }
    if (is_steady &&
        (is_made_before(seen[0], state) || !dominators_.precedes(graph_.edges[edge_of_[seen[0].id]].from, state)))
      return seen[0];
    while (graph_.states[state].in.size() == 1) {
      rest.insert(rest.begin(), graph_.states[state].in[0]);
      state = graph_.edges[rest[0]].from;
    }
    if (state == 0) throw Unrecordable{Unrecordable::Reason::unrepeatable};
    const auto [known, is_new] = merged_.try_emplace({state, std::move(seen)});
    if (is_new) known->second = merge(state, rest, use);
    return known->second;
  }

  Source merge(StateId state, const Path& rest, std::size_t use) {
    const std::vector<EdgeId>& in = graph_.states[state].in;
    std::vector<Source> sources;
    sources.reserve(in.size());
    for (const EdgeId edge : in) sources.push_back(resolve(graph_.edges[edge].from, joined({edge}, rest), use));
    if (std::equal(sources.begin() + 1, sources.end(), sources.begin())) return sources[0];
    for (std::size_t k = 0; k < in.size(); ++k) {
      if (!is_made_before(sources[k], graph_.edges[in[k]].from) && edge_of_[sources[k].id] != in[k])
        throw WrongMerge{rest, false};
      graph_.edges[in[k]].arguments.push_back(sources[k]);
    }
    if (++phis_ > most_phis) throw Unrecordable{Unrecordable::Reason::too_many_paths};
    const Op op = graph_.is_number(sources[0]) ? Op::none : Op::variable;
    graph_.states[state].phis.push_back(graph_.add({{.op = op, .scalar = sources[0].scalar}}));
    return graph_.value_of(graph_.states[state].phis.back());
  }

  Graph& graph_;
  std::span<const Probe> probes_;
  Runner run_;
  Dominators dominators_;
  std::vector<EdgeId> edge_of_;  ///< For each step but the phis that are made here.
  std::size_t phis_ = 0;
  /// Operands that the probes cannot tell apart at a state count as one value.
  std::map<std::pair<StateId, std::vector<Source>>, Source> merged_;

  std::vector<StepId> users_;  ///< Those of one edge.
  std::map<Path, Observations> observed_;
};

}  // namespace

Probe probe_along(const Graph& graph, const Path& path, bool prefers_last) {
  Probe probe(graph.states.size(), nowhere);
  for (StateId state = 1; state < probe.size(); ++state)
    probe[state] = prefers_last ? graph.states[state].in.back() : graph.states[state].in.front();
  for (const EdgeId edge : path) probe[graph.edges[edge].to] = edge;
  return probe;
}

void learn_values(Graph& graph, std::span<const Probe> probes, Runner run) {
  OperandLearner learner(graph, probes, run);
  for (const StateId state : in_order(graph)) {
    for (const EdgeId edge : graph.states[state].out) learner.learn(edge);
  }
}

std::size_t edges_with_right_values(const Graph& graph, const Path& path, const Trace& trace,
                                    const Alignment& alignment, FunctionRef<void(std::size_t, std::uint32_t)> found) {
  // Here a step goes by its latest place in the trace, so that a value from an earlier pass of a loop is another.
  std::vector<StepId> places(alignment.steps.size());
  std::iota(places.begin(), places.end(), 0);
  std::vector<Source> values(graph.steps.size());
  const auto value_of = [&](const Source& source) {
    return source.kind == Source::Kind::step ? values[source.id] : source;
  };
  const auto is_right = [&](std::size_t at) {
    const StepId step = alignment.steps[at];
    if (step == nowhere) return true;
    const Node& node = trace.nodes[at];
    for (std::size_t k = 0; k < node.in.size() && node.in[k] != 0; ++k) {
      const Source expected = value_of(graph.steps[step].in[k]);
      if (expected.without_number_id() != source_in(trace, node.in[k], places)) return false;
      if (expected.kind == Source::Kind::number) found(node.in[k] - trace.first, expected.id);
    }
    values[step] = {Source::Kind::step, node.scalar, places[at]};
    return true;
  };
  std::size_t at = 0;
  for (std::size_t k = 0; k < alignment.ends.size(); ++k) {
    // A stop's test counts with the edge that leaves it.
    for (; at < alignment.ends[k]; ++at) {
      if (!is_right(at)) return k;
    }
    const Edge& edge = graph.edges[path[k]];
    for (std::size_t phi = 0; phi < edge.arguments.size(); ++phi)
      values[graph.states[edge.to].phis[phi]] = value_of(edge.arguments[phi]);
  }
  return alignment.ends.size();
}

}  // namespace gridloom::detail::paths
