#include "paths/graph.hpp"

#include <algorithm>

namespace gridloom::detail::paths {

bool Graph::is_number(const Source& source) const {
  if (source.kind != Source::Kind::step) return true;
  return source.scalar != Scalar::none && steps[source.id].form.op != Op::variable;
}

std::uint32_t Graph::loop_number(StateId head) const {
  return steps[states[edges[states[head].in[0]].from].test].form.detail;
}

Node form_of(const Trace& trace, std::size_t at) {
  Node form = trace.nodes[at];
  for (NodeId& operand : form.in) {
    if (operand != 0) operand = 1 + static_cast<NodeId>(trace.nodes[operand - trace.first].scalar);
  }
  return form;
}

std::vector<StateId> in_order(const Graph& graph) {
  std::vector<std::size_t> waiting(graph.states.size());
  std::vector<StateId> order;
  for (std::vector<StateId> ready{0}; !ready.empty();) {
    order.push_back(ready.back());
    ready.pop_back();
    const std::vector<EdgeId>& out = graph.states[order.back()].out;
    for (std::size_t k = out.size(); k-- > 0;) {
      const StateId to = graph.edges[out[k]].to;
      if (++waiting[to] == graph.states[to].in.size()) ready.push_back(to);
    }
  }
  return order;
}

std::vector<StateId> in_reverse_order(const Graph& graph) {
  const std::vector<StateId> order = in_order(graph);
  return {order.rbegin(), order.rend()};
}

Path path_to(const Graph& graph, StateId state) {
  Path path;
  for (; state != 0; state = graph.edges[path.back()].from) path.push_back(graph.states[state].in[0]);
  std::reverse(path.begin(), path.end());
  return path;
}

Path joined(Path path, std::span<const EdgeId> more) {
  path.insert(path.end(), more.begin(), more.end());
  return path;
}

Script script_of(const Graph& graph, std::span<const EdgeId> path) {
  Script script;
  for (std::size_t k = 0; k < path.size(); ++k) {
    const Edge& edge = graph.edges[path[k]];
    if (is_decision(graph.states[edge.from].stop)) script.answers += edge.answer ? '1' : '0';
    if (graph.states[edge.to].stop == Stop::next_pass && k + 1 < path.size()) ++script.repeats;
  }
  return script;
}

Alignment align(const Graph& graph, const Path& path, const Trace& trace, bool ignoring_tables) {
  Alignment found;
  found.steps.reserve(trace.nodes.size());
  const auto agrees = [&](StepId step) {
    while (found.steps.size() < trace.nodes.size() && ir::is_global(trace.nodes[found.steps.size()].op))
      found.steps.push_back(nowhere);
    if (found.steps.size() == trace.nodes.size()) return false;
    const Node& wanted = graph.steps[step].form;
    Node form = form_of(trace, found.steps.size());
    if (ignoring_tables && !is_stop(form)) {
      form.number = wanted.number;
      form.detail = wanted.detail;
    }
    if (same_form(form, wanted)) found.steps.push_back(step);
    return same_form(form, wanted);
  };
  StateId at = 0;
  for (const EdgeId id : path) {
    const Edge& edge = graph.edges[id];
    const bool goes_round = edge.from != at;
    if ((goes_round && !agrees(graph.states[edge.from].test)) ||
        !std::all_of(edge.steps.begin(), edge.steps.end(), agrees) || !agrees(graph.states[edge.to].test))
      break;
    found.ends.push_back(found.steps.size() - 1);
    at = edge.to;
  }
  return found;
}

Source source_in(const Trace& trace, NodeId operand, std::span<const StepId> steps) {
  if (operand == 0) return {};
  const Node& node = trace.nodes[operand - trace.first];
  if (!ir::is_global(node.op)) return {Source::Kind::step, node.scalar, steps[operand - trace.first]};
  return {node.op == Op::argument ? Source::Kind::number : Source::Kind::constant, node.scalar, 0, node.bits()};
}

}  // namespace gridloom::detail::paths
