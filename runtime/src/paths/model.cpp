#include "paths/model.hpp"

#include <algorithm>

#include "paths/control.hpp"
#include "paths/replays.hpp"
#include "paths/samples.hpp"
#include "paths/simplify.hpp"
#include "paths/structure.hpp"
#include "paths/values.hpp"

namespace gridloom::detail::paths {
namespace {

using enum Unrecordable::Reason;

void require_repeatable(Runner run) {
  for (const bool answer : {true, false}) {
    const Trace once = run({"", answer});
    const std::vector<Node> first(once.nodes.begin(), once.nodes.end());
    const Trace again = run({"", answer});
    if (!std::equal(first.begin(), first.end(), again.nodes.begin(), again.nodes.end(), same_form))
      throw Unrecordable{unrepeatable};
  }
}

void require_exits(const Graph& graph) {
  std::vector<bool> has_exit(graph.states.size());
  for (const State& state : graph.states) {
    if (state.stop == Stop::loop_exit) has_exit[state.loop] = true;
  }
  for (StateId state = 0; state < graph.states.size(); ++state) {
    if (is_loop_head(graph.states[state].stop) && !has_exit[state])
      throw Unrecordable{loop_never_ends, graph.loop_number(state)};
  }
}

/// How far a run follows the graph: in its operations, and in their operands too.
struct Agreement {
  std::size_t in_form;
  std::size_t in_full;
};

Agreement agreement_along(const Graph& graph, const Path& path, Runner run) {
  const Trace trace = run(script_of(graph, path));
  const Alignment alignment = align(graph, path, trace);
  return {alignment.ends.size(),
          edges_with_right_values(graph, path, trace, alignment, [](std::size_t, std::uint32_t) {})};
}

/// Adds a probe if the lambda has other operands along this path, and throws if it has other operations.
bool agrees_along(const Graph& graph, const Path& path, Runner run, std::vector<Probe>& probes) {
  const std::size_t right = agreement_along(graph, path, run).in_full;
  if (right == path.size()) return true;
  const Path direct = without_repeats(graph, path, right + 1);
  const Agreement agreement = agreement_along(graph, direct, run);
  if (agreement.in_form < direct.size()) throw WrongMerge{direct, true};
  if (agreement.in_full < direct.size()) {
    const Probe probe = probe_along(graph, direct);
    if (std::find(probes.begin(), probes.end(), probe) != probes.end()) throw Unrecordable{unrepeatable};
    probes.push_back(probe);
    return false;
  }
  // Only the earlier passes make a difference.
  for (std::size_t k = right; k-- > 0;) {
    const State& state = graph.states[graph.edges[path[k]].to];
    if (state.stop == Stop::next_pass) throw Unrecordable{loop_changes_host_state, graph.loop_number(state.loop)};
  }
  throw Unrecordable{unrepeatable};
}

/// Whether some host number depends on two branches or more.
bool has_chosen_number(const Graph& graph) {
  std::vector<bool> is_chosen(graph.steps.size());
  for (const StateId id : in_order(graph)) {
    const State& state = graph.states[id];
    for (std::size_t phi = 0; phi < state.phis.size(); ++phi) {
      int numbers = 0;
      for (const EdgeId edge : state.in) {
        const Source& source = graph.edges[edge].arguments[phi];
        if (source.kind == Source::Kind::step && is_chosen[source.id]) return true;
        numbers += source.kind == Source::Kind::number ? 1 : 0;
      }
      is_chosen[state.phis[phi]] = numbers > 1;
    }
  }
  return false;
}

/// Guesses a graph, tests it, and learns from the first path on which it is wrong. It counts those in `corrections`.
Graph learn(Runner run, std::size_t& corrections) {
  std::vector<Script> experiments{{"", true}, {"", false}};
  for (;;) {
    Graph graph = learn_control(experiments, run);
    require_exits(graph);
    std::vector<Probe> probes{probe_along(graph, {}), probe_along(graph, {}, true)};
    const auto relearn_values = [&] {
      learn_values(graph, probes, run);
      graph.has_plain_state = experiments.size() > 2 || has_chosen_number(graph);
      corrections = std::max(corrections, experiments.size() + probes.size() - 4);
    };
    try {
      do {
        relearn_values();
      } while (!for_each_sample(graph, [&](const Path& path) { return agrees_along(graph, path, run, probes); }));
      // The paths that later launches take must agree too, and they may not have been among the samples.
      for (;;) {
        const std::vector<Path> paths = covering_paths(graph);
        if (std::all_of(paths.begin(), paths.end(),
                        [&](const Path& path) { return agrees_along(graph, path, run, probes); }))
          return graph;
        relearn_values();
      }
    } catch (const WrongMerge& wrong) {
      const Script next =
          wrong.is_from_start ? parting_experiment(graph, wrong.path, run) : script_of(graph, wrong.path);
      const auto is_same = [&](const Script& each) { return each.answers == next.answers; };
      if (std::any_of(experiments.begin(), experiments.end(), is_same)) throw Unrecordable{unrepeatable};
      experiments.push_back(next);
    }
  }
}

void require_shallow(const std::vector<Node>& code) {
  constexpr int most_depth = 240;
  int depth = 0;
  for (const Node& node : code) {
    depth += ir::depth_change(node.op);
    if (depth > most_depth) throw Unrecordable{too_deep};
  }
}

}  // namespace

Model::Model(Runner run, FunctionRef<void()> forget_tables) {
  require_repeatable(run);
  std::size_t corrections = 0;
  Graph graph = learn(run, corrections);
  is_doubtful_ = corrections >= 2 && graph.has_plain_state && !tests_every_path(graph);
  forget_tables();
  std::vector<bool> is_read(graph.witnesses.size());
  const auto add_replay = [&](const Path& path) {
    const Script script = script_of(graph, path);
    const Trace trace = run(script);
    const Alignment alignment = align(graph, path, trace, true);
    replays_.push_back({script, {trace.nodes.begin(), trace.nodes.end()}});
    Replay& replay = replays_.back();
    for (std::size_t at = 0; at < replay.nodes.size(); ++at) {
      Node& node = replay.nodes[at];
      if (node.op == Op::argument) node = {.op = Op::argument, .scalar = node.scalar, .detail = ignored};
      if (at < alignment.steps.size() && alignment.steps[at] != nowhere)
        graph.steps[alignment.steps[at]].form = form_of(trace, at);
    }
    const auto note = [&](std::size_t at, std::uint32_t number) {
      replay.nodes[at].number = number;
      replay.nodes[at].detail = compared;
      is_read[number] = true;
    };
    if (edges_with_right_values(graph, path, trace, alignment, note) < path.size()) throw Unrecordable{unrepeatable};
  };
  for (const Path& path : covering_paths(graph)) add_replay(path);
  for (std::size_t number = 0; number < is_read.size(); ++number) {
    if (!is_read[number]) add_replay(graph.witnesses[number]);
  }
  const std::vector<std::uint32_t> heirs = simplify(graph);
  code_ = structured(graph);
  require_shallow(code_);
  assign_slots(heirs);
}

void Model::assign_slots(const std::vector<std::uint32_t>& heirs) {
  std::vector<std::uint32_t> slot_of(heirs.size(), nowhere);
  for (Replay& replay : replays_) {
    for (Node& node : replay.nodes) {
      if (node.op != Op::argument || node.detail == ignored) continue;
      std::uint32_t& slot = slot_of[heirs[node.number]];
      if (slot == nowhere) {
        slot = static_cast<std::uint32_t>(slots_.size());
        slots_.push_back(node.scalar);
        node.detail = set;
      }
      node.number = slot;
    }
  }
  for (Node& node : code_) {
    if (node.op == Op::argument) node.number = slot_of[heirs[node.number]];
  }
}

bool Model::read_numbers(Runner run, std::vector<std::uint64_t>& numbers) const {
  numbers.resize(slots_.size());
  const auto agrees = [&](const Node& known, const Node& node) {
    if (known.op != Op::argument) return same_form(known, node);
    if (known.detail == set) numbers[known.number] = node.bits();
    return node.op == Op::argument && node.scalar == known.scalar &&
           (known.detail != compared || numbers[known.number] == node.bits());
  };
  return std::all_of(replays_.begin(), replays_.end(), [&](const Replay& replay) {
    const Trace trace = run(replay.script);
    return std::equal(replay.nodes.begin(), replay.nodes.end(), trace.nodes.begin(), trace.nodes.end(), agrees);
  });
}

}  // namespace gridloom::detail::paths
