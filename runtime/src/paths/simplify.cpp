#include "paths/simplify.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "ir/demand.hpp"

namespace gridloom::detail::paths {
namespace {

/// What each of several edges has in one place.
using Column = std::vector<Source>;

/// Whether a device had better run these steps than branch around them, and safely can.
bool are_cheap(const Graph& graph, std::span<const StepId> steps) {
  constexpr std::size_t most_steps = 3;
  return steps.size() <= most_steps && std::all_of(steps.begin(), steps.end(), [&](StepId step) {
           const Op op = graph.steps[step].form.op;
           return ir::is_arithmetic(op) && ir::operation(op).cost == 1;
         });
}

bool is_uniform(const Column& column) {
  return std::all_of(column.begin(), column.end(),
                     [&](const Source& each) { return each.without_number_id() == column[0].without_number_id(); });
}

/// The last steps of some edges that lead to one state. A step's depth is its place from the end, counted from 1.
class Tails {
 public:
  Tails(Graph& graph, std::vector<EdgeId> edges) : graph_(graph), edges_(std::move(edges)) {
    for (const EdgeId edge : edges_) {
      const std::vector<StepId>& steps = graph.edges[edge].steps;
      for (std::size_t k = 0; k < steps.size(); ++k) depths_[steps[k]] = steps.size() - k;
    }
    const auto agrees = [&](EdgeId edge) {
      return graph.edges[edge].steps.size() > alike_ &&
             same_form(step(edge, alike_ + 1).form, step(edges_[0], alike_ + 1).form);
    };
    while (std::all_of(edges_.begin(), edges_.end(), agrees)) ++alike_;
  }

  /// How many steps to share, if that gains at least `least`; else 0.
  [[nodiscard]] std::size_t best_length(std::int64_t least) const {
    std::map<Column, std::int64_t> phis;
    std::int64_t phi_cost = 0;
    std::size_t limit = alike_;
    const auto use = [&](const Column& column) {
      if (is_uniform(column) || !phis.try_emplace(column, cost_of_phi(column)).second) return;
      phi_cost += cost_of_phi(column);
      // A phi cannot choose between steps that come after it.
      if (common_depth(column) != 0) return;
      for (const Source& source : column) limit = depth_of(source) != 0 ? std::min(limit, depth_of(source) - 1) : limit;
    };
    for (std::size_t phi = 0; phi < graph_.edges[edges_[0]].arguments.size(); ++phi) use(arguments(phi));
    const std::int64_t before = phi_cost;
    std::int64_t saved = 0;
    std::size_t best = 0;
    for (std::size_t depth = 1; depth <= limit; ++depth) {
      phi_cost -= phis[results(depth)];
      phis.erase(results(depth));
      for (std::size_t k = 0; k < 3; ++k) use(operands(depth, k));
      saved += std::max(1, ir::operation(step(edges_[0], depth).form.op).cost) * (std::ssize(edges_) - 1);
      // The defer pass guards a branch on the skipped side of an operation only if that comes once, after the branch.
      if (ir::skips_a_side(step(edges_[0], depth).form)) saved += skipping_gain;
      const bool become_selects = phi_cost < address_cost && leaves_cheap_steps(depth);
      const std::int64_t gain = saved + before - (become_selects ? std::ssize(phis) : phi_cost);
      if (gain >= least) std::tie(least, best) = std::pair(gain, depth);
    }
    return best;
  }

  /// Moves that many steps to an edge of their own, and gives the state at its start.
  StateId share(std::size_t length, std::vector<std::uint32_t>& heirs) {
    const auto join = static_cast<StateId>(graph_.states.size());
    const auto tail = static_cast<EdgeId>(graph_.edges.size());
    const StateId to = graph_.edges[edges_[0]].to;
    graph_.states.push_back({.stop = Stop::join, .loop = graph_.states[to].loop, .in = edges_, .out = {tail}});
    std::map<Column, Source> phis;
    std::vector<Column> columns;
    const auto merged = [&](const Column& column) {
      if (is_uniform(column)) {
        for (const Source& source : column) {
          if (source.kind == Source::Kind::number) heirs[source.id] = column[0].id;
        }
        return column[0];
      }
      if (const std::size_t depth = common_depth(column); depth != 0 && depth <= length) return column[0];
      if (const auto known = phis.find(column); known != phis.end()) return known->second;
      const Op op = graph_.is_number(column[0]) ? Op::none : Op::variable;
      graph_.states[join].phis.push_back(graph_.add({{.op = op, .scalar = column[0].scalar}}));
      columns.push_back(column);
      return phis[column] = graph_.value_of(graph_.states[join].phis.back());
    };
    Edge shared{join, to, true};
    for (std::size_t depth = length; depth > 0; --depth) {
      shared.steps.push_back(step_id(edges_[0], depth));
      for (std::size_t k = 0; k < 3; ++k) {
        const Source source = merged(operands(depth, k));
        graph_.steps[shared.steps.back()].in[k] = source;
      }
    }
    for (std::size_t phi = 0; phi < graph_.states[to].phis.size(); ++phi)
      shared.arguments.push_back(merged(arguments(phi)));
    for (std::size_t k = 0; k < edges_.size(); ++k) {
      Edge& edge = graph_.edges[edges_[k]];
      edge.steps.resize(edge.steps.size() - length);
      edge.to = join;
      edge.arguments.clear();
      for (const Column& column : columns) edge.arguments.push_back(column[k]);
      std::erase(graph_.states[to].in, edges_[k]);
    }
    graph_.states[to].in.push_back(tail);
    graph_.edges.push_back(std::move(shared));
    return join;
  }

  /// The smaller groups whose tails are alike for longer.
  [[nodiscard]] std::vector<std::vector<EdgeId>> subgroups() const {
    std::vector<std::vector<EdgeId>> groups;
    for (const EdgeId edge : edges_) {
      if (graph_.edges[edge].steps.size() == alike_) continue;
      const auto group = std::find_if(groups.begin(), groups.end(), [&](const std::vector<EdgeId>& each) {
        return same_form(step(each[0], alike_ + 1).form, step(edge, alike_ + 1).form);
      });
      (group != groups.end() ? *group : groups.emplace_back()).push_back(edge);
    }
    std::erase_if(groups, [](const std::vector<EdgeId>& group) { return group.size() < 2; });
    return groups;
  }

 private:
  /// No variable can hold an address, so such a phi has to be shared away.
  static constexpr std::int64_t address_cost = 1 << 30;
  static constexpr std::int64_t skipping_gain = 1 << 10;

  /// An integer that passes through a variable has no known range, and is seldom known to be consecutive.
  [[nodiscard]] std::int64_t cost_of_phi(const Column& column) const {
    if (!graph_.is_number(column[0])) return address_cost;
    return is_float(column[0].scalar) || column[0].scalar == Scalar::boolean ? 1 : 8;
  }

  [[nodiscard]] StepId step_id(EdgeId edge, std::size_t depth) const {
    return graph_.edges[edge].steps[graph_.edges[edge].steps.size() - depth];
  }
  [[nodiscard]] const Step& step(EdgeId edge, std::size_t depth) const { return graph_.steps[step_id(edge, depth)]; }

  template <std::invocable<EdgeId> Pick>
  [[nodiscard]] Column column_of(const Pick& pick) const {
    Column column(edges_.size());
    std::transform(edges_.begin(), edges_.end(), column.begin(), pick);
    return column;
  }
  [[nodiscard]] Column results(std::size_t depth) const {
    return column_of([&](EdgeId edge) { return graph_.value_of(step_id(edge, depth)); });
  }
  [[nodiscard]] Column operands(std::size_t depth, std::size_t k) const {
    return column_of([&](EdgeId edge) { return step(edge, depth).in[k]; });
  }
  [[nodiscard]] Column arguments(std::size_t phi) const {
    return column_of([&](EdgeId edge) { return graph_.edges[edge].arguments[phi]; });
  }

  /// 0 for anything that none of the edges makes.
  [[nodiscard]] std::size_t depth_of(const Source& source) const {
    const auto found = source.kind == Source::Kind::step ? depths_.find(source.id) : depths_.end();
    return found != depths_.end() ? found->second : 0;
  }
  [[nodiscard]] std::size_t common_depth(const Column& column) const {
    const std::size_t depth = depth_of(column[0]);
    return std::all_of(column.begin(), column.end(), [&](const Source& each) { return depth_of(each) == depth; })
               ? depth
               : 0;
  }

  [[nodiscard]] bool leaves_cheap_steps(std::size_t length) const {
    return std::all_of(edges_.begin(), edges_.end(), [&](EdgeId edge) {
      const std::span steps(graph_.edges[edge].steps);
      return are_cheap(graph_, steps.first(steps.size() - length));
    });
  }

  Graph& graph_;
  std::vector<EdgeId> edges_;
  std::map<StepId, std::size_t> depths_;
  std::size_t alike_ = 0;  ///< How many of the last steps have the same form on all edges.
};

void share_tails(Graph& graph, const std::vector<EdgeId>& edges, std::vector<std::uint32_t>& heirs) {
  // A join for only some of a state's edges may need a flag.
  constexpr std::int64_t least_gain_of_some = 8;
  Tails tails(graph, edges);
  const bool are_all = edges.size() == graph.states[graph.edges[edges[0]].to].in.size();
  const std::size_t length = tails.best_length(are_all ? 0 : least_gain_of_some);
  if (length != 0) tails.share(length, heirs);
  for (const std::vector<EdgeId>& group : Tails(graph, edges).subgroups()) share_tails(graph, group, heirs);
}

class Flattener {
 public:
  explicit Flattener(Graph& graph) : graph_(graph) {}

  void run() {
    for (const StateId state : in_reverse_order(graph_)) {
      for (const EdgeId edge : graph_.states[state].out) extend(edge);
      if (graph_.states[state].stop == Stop::branch) make_selects(state);
    }
    for (const StateId state : in_order(graph_)) drop_phis_unless_join(state);
    for (Step& step : graph_.steps) {
      for (Source& source : step.in) source = current(source);
    }
    for (Edge& edge : graph_.edges) {
      for (Source& source : edge.arguments) source = current(source);
    }
  }

 private:
  [[nodiscard]] Source current(Source source) const {
    while (source.kind == Source::Kind::step && replaced_.contains(source.id)) source = replaced_.at(source.id);
    return source;
  }

  void drop_phis_unless_join(StateId id) {
    State& state = graph_.states[id];
    if (state.in.size() != 1) return;
    for (std::size_t phi = 0; phi < state.phis.size(); ++phi)
      replaced_[state.phis[phi]] = graph_.edges[state.in[0]].arguments[phi];
    state.phis.clear();
    graph_.edges[state.in[0]].arguments.clear();
  }

  /// Takes in the edges that follow it with no choice.
  void extend(EdgeId id) {
    Edge& edge = graph_.edges[id];
    while (graph_.states[edge.to].stop == Stop::join && graph_.states[edge.to].in.size() == 1) {
      drop_phis_unless_join(edge.to);
      const EdgeId next = graph_.states[edge.to].out[0];
      const Edge& taken = graph_.edges[next];
      edge.steps.insert(edge.steps.end(), taken.steps.begin(), taken.steps.end());
      edge.arguments = taken.arguments;
      edge.to = taken.to;
      std::replace(graph_.states[edge.to].in.begin(), graph_.states[edge.to].in.end(), next, id);
    }
  }

  void make_selects(StateId id) {
    State& state = graph_.states[id];
    Edge& kept = graph_.edges[state.out[0]];
    const Edge& other = graph_.edges[state.out[1]];
    const auto is_number = [&](const Source& source) { return graph_.is_number(source); };
    if (kept.to != other.to || !are_cheap(graph_, kept.steps) || !are_cheap(graph_, other.steps) ||
        !std::all_of(kept.arguments.begin(), kept.arguments.end(), is_number))
      return;
    kept.steps.insert(kept.steps.end(), other.steps.begin(), other.steps.end());
    for (std::size_t phi = 0; phi < kept.arguments.size(); ++phi) {
      Source& chosen = kept.arguments[phi];
      if (current(chosen) == current(other.arguments[phi])) continue;
      const Step select{{.op = Op::select, .scalar = chosen.scalar},
                        {graph_.steps[state.test].in[0], chosen, other.arguments[phi]}};
      kept.steps.push_back(graph_.add(select));
      chosen = graph_.value_of(kept.steps.back());
    }
    std::erase(graph_.states[kept.to].in, state.out[1]);
    state.out.pop_back();
    state.stop = Stop::join;
  }

  Graph& graph_;
  std::map<StepId, Source> replaced_;
};

}  // namespace

std::vector<std::uint32_t> simplify(Graph& graph) {
  std::vector<std::uint32_t> heirs(graph.witnesses.size());
  std::iota(heirs.begin(), heirs.end(), 0);
  for (const StateId state : in_order(graph)) {
    if (graph.states[state].in.size() > 1) share_tails(graph, std::vector(graph.states[state].in), heirs);
  }
  Flattener(graph).run();
  for (std::uint32_t& heir : heirs) {
    while (heir != heirs[heir]) heir = heirs[heir];
  }
  return heirs;
}

}  // namespace gridloom::detail::paths
