// A state with one edge into it is written where that edge ends. Any other is a follower: it is written after the state
// at which its paths parted, under a flag unless all that get there are bound for it. So a return and a continue need
// no statement: they set no flag.
#include "paths/structure.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace gridloom::detail::paths {
namespace {

/// A state that would lie deeper within its loop or function follows at the top of that, as compilers limit nesting.
constexpr int most_depth = 48;

class Writer {
 public:
  explicit Writer(const Graph& graph)
      : graph_(graph), places_(graph.states.size()), values_(graph.steps.size()), variables_(graph.steps.size()) {
    for (const StateId state : in_order(graph)) {
      if (state != 0) place(state);
    }
  }

  std::vector<Node> run() {
    write_state(0);
    return std::move(nodes_);
  }

 private:
  /// The followers that the paths through some code are bound for as they leave it.
  using Bound = std::set<StateId>;

  struct Place {
    StateId parent = 0;
    int depth = 0;
    bool follows = false;
    std::vector<StateId> followers{};
    NodeId flag = 0;
  };

  [[nodiscard]] StateId entry_of(StateId head) const { return graph_.edges[graph_.states[head].in[0]].from; }

  void place(StateId id) {
    const State& state = graph_.states[id];
    StateId parent = state.stop == Stop::loop_exit ? entry_of(state.loop) : graph_.edges[state.in[0]].from;
    for (const EdgeId edge : state.in) {
      for (StateId other = graph_.edges[edge].from; other != parent;) {
        StateId& deeper = places_[other].depth > places_[parent].depth ? other : parent;
        deeper = places_[deeper].parent;
      }
    }
    const StateId top = state.loop != nowhere ? state.loop : 0;
    const bool is_too_deep = state.stop != Stop::loop_exit && !is_loop_head(state.stop) &&
                             places_[parent].depth - places_[top].depth >= most_depth;
    if (is_too_deep) parent = top;
    places_[id] = {parent, places_[parent].depth + 1,
                   is_too_deep || state.in.size() > 1 || state.stop == Stop::loop_exit};
    if (places_[id].follows) places_[parent].followers.push_back(id);
  }

  NodeId add(const Node& node) {
    nodes_.push_back(node);
    return static_cast<NodeId>(nodes_.size() - 1);
  }
  NodeId variable(Scalar scalar, NodeId first = 0) {
    return add({.op = Op::variable, .scalar = scalar, .in = {first != 0 ? first : add(ir::constant_node(scalar, 0))}});
  }
  NodeId load(NodeId variable) { return add({.op = Op::load, .scalar = nodes_[variable].scalar, .in = {variable}}); }
  void store(NodeId variable, NodeId value) {
    add({.op = Op::store, .scalar = nodes_[variable].scalar, .in = {variable, value}});
  }
  void set_flag(StateId follower, bool value) {
    store(places_[follower].flag, add(ir::constant_node(Scalar::boolean, value ? 1 : 0)));
  }

  NodeId node_of(const Source& source) {
    switch (source.kind) {
      case Source::Kind::none: return 0;
      case Source::Kind::step: return values_[source.id];
      case Source::Kind::constant: return add(ir::constant_node(source.scalar, source.bits));
      default: return add({.op = Op::argument, .scalar = source.scalar, .number = source.id});
    }
  }

  NodeId add_step(const Step& step, NodeId first_operand) {
    Node node = step.form;
    node.in = {first_operand, node_of(step.in[1]), node_of(step.in[2])};
    return add(node);
  }

  /// The variable, element or phi that an address lies in.
  [[nodiscard]] StepId whole_of(StepId address) const {
    while (graph_.steps[address].form.op == Op::subscript) address = graph_.steps[address].in[0].id;
    return address;
  }

  NodeId address_within(StepId variable, StepId address) {
    const Step& step = graph_.steps[address];
    return step.form.op == Op::subscript ? add_step(step, address_within(variable, step.in[0].id)) : values_[variable];
  }

  /// A load or store whose variable depends on the path is written for each one that it may be.
  NodeId write_for_each_choice(const Step& step, StepId phi) {
    NodeId result = 0;
    for (const StepId variable : choices_.at(phi)) {
      const NodeId number = add(ir::constant_node(Scalar::u32, variable));
      const NodeId is_chosen = add({.op = Op::equal, .scalar = Scalar::boolean, .in = {values_[phi], number}});
      if (step.form.op == Op::store) add({.op = Op::branch, .in = {is_chosen}, .number = 1});
      const NodeId access = add_step(step, address_within(variable, step.in[0].id));
      if (step.form.op == Op::store) add({.op = Op::end});
      const bool selects = step.form.op == Op::load && result != 0;
      result =
          selects ? add({.op = Op::select, .scalar = step.form.scalar, .in = {is_chosen, access, result}}) : access;
    }
    return result;
  }

  void write_step(StepId id) {
    const Step& step = graph_.steps[id];
    const bool has_address = ir::is_memory_access(step.form.op) || step.form.op == Op::subscript;
    if (!has_address || !choices_.contains(whole_of(step.in[0].id))) {
      values_[id] = add_step(step, node_of(step.in[0]));
    } else if (step.form.op != Op::subscript) {
      values_[id] = write_for_each_choice(step, whole_of(step.in[0].id));
    }
  }

  NodeId argument_for(StepId phi, const Source& source) {
    if (graph_.is_number(source)) return node_of(source);
    if (!choices_.contains(source.id)) {
      choices_[phi].insert(source.id);
      return add(ir::constant_node(Scalar::u32, source.id));
    }
    choices_[phi].merge(std::set(choices_.at(source.id)));
    return node_of(source);
  }

  /// Whether it is the first edge to go straight from a branch to one of its followers. The phis start with its values,
  /// so an if with no else gets none.
  [[nodiscard]] bool is_direct(const Edge& edge) const {
    const State& from = graph_.states[edge.from];
    if (from.stop != Stop::branch || places_[edge.to].parent != edge.from || !edge.steps.empty()) return false;
    const Edge& first = graph_.edges[from.out[0]];
    return edge.answer || first.to != edge.to || !first.steps.empty();
  }

  void head_for_follower(const Edge& edge) {
    const std::vector<StepId>& phis = graph_.states[edge.to].phis;
    for (std::size_t k = 0; k < phis.size() && !is_direct(edge); ++k)
      store(variables_[phis[k]], argument_for(phis[k], edge.arguments[k]));
    set_flag(edge.to, true);
  }

  Bound write_edge(const Edge& edge) {
    for (const StepId step : edge.steps) write_step(step);
    if (!places_[edge.to].follows) return write_state(edge.to);
    const State& to = graph_.states[edge.to];
    if (to.stop == Stop::loop_exit && graph_.states[to.loop].stop == Stop::loop_test)
      set_flag(graph_.edges[graph_.states[to.loop].out[1]].to, false);
    head_for_follower(edge);
    if (to.stop != Stop::loop_exit) return {edge.to};
    add({.op = Op::break_loop});
    return {};
  }

  Bound write_branch(const State& state) {
    const NodeId condition = node_of(graph_.steps[state.test].in[0]);
    const Edge* first = &graph_.edges[state.out[0]];
    const Edge* second = &graph_.edges[state.out[1]];
    if (graph_.states[second->to].stop == Stop::loop_exit) std::swap(first, second);
    const auto write_side = [&](const Edge& edge) {
      add({.op = Op::branch, .in = {condition}, .number = edge.answer ? 1U : 0U});
      Bound bound = write_edge(edge);
      add({.op = Op::end});
      return bound;
    };
    Bound bound = write_side(*first);
    // What follows a break needs no else.
    bound.merge(bound.empty() ? write_edge(*second) : write_side(*second));
    return bound;
  }

  Bound write_loop(StateId entry) {
    const Edge& edge = graph_.edges[graph_.states[entry].out[0]];
    const State& head = graph_.states[edge.to];
    NodeId opener = 0;
    for (const StepId step : edge.steps) {
      const bool opens = graph_.steps[step].form.op == Op::counted_loop;
      // No code runs when the passes are used up, so that way out is prepared here.
      if (opens && head.stop == Stop::loop_test) head_for_follower(graph_.edges[head.out[1]]);
      write_step(step);
      if (opens) opener = values_[step];
    }
    write_state(edge.to);
    add({.op = Op::end});
    if (head.stop == Stop::loop_pass) unbounded_loops_.push_back(opener);
    Bound exits;
    for (const StateId follower : places_[entry].followers) {
      if (graph_.states[follower].stop == Stop::loop_exit) exits.insert(follower);
    }
    return exits;
  }

  void declare(StateId follower) {
    const State& state = graph_.states[follower];
    const auto direct =
        std::find_if(state.in.begin(), state.in.end(), [&](EdgeId in) { return is_direct(graph_.edges[in]); });
    places_[follower].flag = variable(Scalar::boolean);
    for (std::size_t k = 0; k < state.phis.size(); ++k) {
      const StepId phi = state.phis[k];
      const Scalar scalar = graph_.is_number(graph_.value_of(phi)) ? graph_.steps[phi].form.scalar : Scalar::u32;
      variables_[phi] =
          variable(scalar, direct != state.in.end() ? argument_for(phi, graph_.edges[*direct].arguments[k]) : 0);
    }
  }

  Bound write_state(StateId id) {
    const State& state = graph_.states[id];
    for (const StepId phi : state.phis) values_[phi] = load(variables_[phi]);
    if (state.out.empty()) return {nowhere};
    for (const StateId follower : places_[id].followers) declare(follower);
    Bound bound = state.stop == Stop::branch       ? write_branch(state)
                  : state.stop == Stop::loop_entry ? write_loop(id)
                                                   : write_edge(graph_.edges[state.out[0]]);
    for (const StateId follower : places_[id].followers) {
      bound.erase(follower);
      const bool is_guarded = !bound.empty();
      if (is_guarded) add({.op = Op::branch, .in = {load(places_[follower].flag)}, .number = 1});
      bound.merge(write_state(follower));
      if (is_guarded) add({.op = Op::end});
    }
    if (id == 0) drop_unused_counters();
    return bound;
  }

  void drop_unused_counters() {
    std::vector<bool> is_used(nodes_.size());
    for (const Node& node : nodes_) {
      for (const NodeId operand : node.in) is_used[operand] = true;
    }
    for (const NodeId loop : unbounded_loops_) {
      if (!is_used[loop]) nodes_[loop] = {.op = Op::loop};
    }
  }

  const Graph& graph_;
  std::vector<Place> places_;
  std::vector<NodeId> values_;     ///< For each step.
  std::vector<NodeId> variables_;  ///< For each phi.
  /// For a phi that stands for a variable: the steps that it may be. It holds the number of one.
  std::map<StepId, std::set<StepId>> choices_;
  std::vector<NodeId> unbounded_loops_;
  std::vector<Node> nodes_{Node{}};
};

/// Passes each value that is used beyond its scope through a variable.
std::vector<Node> with_scopes_mended(const std::vector<Node>& nodes) {
  const auto size = static_cast<NodeId>(nodes.size());
  std::vector<NodeId> scope_of(size);
  std::vector<NodeId> around(size);  // For a scope: the one that holds it.
  std::vector<NodeId> end_of(size, nowhere);
  std::vector<NodeId> home_of(size);  // For a value that escapes: the outermost scope that it escapes from.
  const auto escapes = [&](NodeId value, NodeId user) { return end_of[scope_of[value]] < user; };
  NodeId open = 0;
  for (NodeId id = 1; id < size; ++id) {
    for (const NodeId operand : nodes[id].in) {
      for (NodeId scope = scope_of[operand]; end_of[scope] < id; scope = around[scope])
        home_of[operand] = home_of[operand] == 0 ? scope : std::min(home_of[operand], scope);
    }
    if (ir::opens_scope(nodes[id].op)) around[id] = std::exchange(open, id);
    scope_of[id] = ir::is_global(nodes[id].op) ? 0 : open;
    if (nodes[id].op != Op::end) continue;
    end_of[open] = id;
    open = around[open];
  }
  std::vector<std::vector<NodeId>> declared_before(size);
  for (NodeId id = 1; id < size; ++id) {
    if (home_of[id] != 0) declared_before[home_of[id]].push_back(id);
  }

  std::vector<Node> mended{Node{}};
  std::vector<NodeId> map(size);
  std::vector<NodeId> variable_of(size);
  const auto add = [&](const Node& node) {
    mended.push_back(node);
    return static_cast<NodeId>(mended.size() - 1);
  };
  for (NodeId id = 1; id < size; ++id) {
    for (const NodeId value : declared_before[id]) {
      const Node& node = nodes[value];
      const std::uint32_t type = node.op == Op::variable ? node.detail : 0;
      const NodeId zero = type == 0 ? add(ir::constant_node(node.scalar, 0)) : 0;
      variable_of[value] = add({.op = Op::variable, .scalar = node.scalar, .in = {zero}, .detail = type});
    }
    Node node = nodes[id];
    for (NodeId& operand : node.in) {
      const bool is_loaded = escapes(operand, id) && nodes[operand].op != Op::variable;
      operand = is_loaded ? add({.op = Op::load, .scalar = nodes[operand].scalar, .in = {variable_of[operand]}})
                          : map[operand];
    }
    // A variable that escapes is only declared further out.
    const bool has_moved = home_of[id] != 0 && node.op == Op::variable;
    map[id] = has_moved ? variable_of[id] : add(node);
    if (const NodeId value = has_moved ? node.in[0] : map[id]; home_of[id] != 0 && value != 0)
      add({.op = Op::store, .scalar = node.scalar, .in = {variable_of[id], value}});
  }
  return mended;
}

}  // namespace

std::vector<Node> structured(const Graph& graph) { return with_scopes_mended(Writer(graph).run()); }

}  // namespace gridloom::detail::paths
