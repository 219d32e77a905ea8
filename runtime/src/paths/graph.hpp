/// \file
/// All the paths through a lambda, as a graph without cycles: a pass of a loop ends at its next_pass state.
#pragma once

#include <compare>
#include <cstring>
#include <vector>

#include "paths/trace.hpp"

namespace gridloom::detail::paths {

using StateId = std::uint32_t;
using EdgeId = std::uint32_t;
using StepId = std::uint32_t;
inline constexpr std::uint32_t nowhere = UINT32_MAX;

/// Where an operand comes from.
struct Source {
  enum class Kind : std::uint8_t { none, step, number, constant };

  Kind kind = Kind::none;
  Scalar scalar = Scalar::none;
  std::uint32_t id = 0;    ///< Of the step, or of the host number.
  std::uint64_t bits = 0;  ///< Of a host number or a constant.

  /// Equal host numbers count as the same.
  [[nodiscard]] Source without_number_id() const { return {kind, scalar, kind == Kind::number ? 0 : id, bits}; }
  auto operator<=>(const Source&) const = default;  // NOLINT(modernize-use-nullptr)
};

/// An operation, a state's test of its condition, or a phi: a value that depends on the edge that led to a state.
struct Step {
  Node form;  ///< As form_of() gives it. A test and a phi have no operation.
  std::array<Source, 3> in{};
};

struct Edge {
  StateId from;
  StateId to;
  bool answer;
  std::vector<StepId> steps{};
  std::vector<Source> arguments{};  ///< For each phi of `to`.
};

struct State {
  Stop stop;
  StateId loop;  ///< The head of the innermost loop around it. A head lies outside its own loop, and an exit inside.
  StepId test = nowhere;
  std::vector<EdgeId> in{};
  std::vector<EdgeId> out{};  ///< For a decision: the edge for true, and that for false.
  std::vector<StepId> phis{};
};

/// Edges in the order in which a run takes them. After a next_pass it goes on from that loop's head.
using Path = std::vector<EdgeId>;

/// State 0 is the start.
struct Graph {
  std::vector<State> states;
  std::vector<Edge> edges;
  std::vector<Step> steps;
  /// For each host number: a path on which it is used. Empty if any path through its user will do.
  std::vector<Path> witnesses;
  /// Whether a plain variable is seen to tell paths apart. Another host value may then change any one of them.
  bool has_plain_state = false;

  StepId add(const Step& step) {
    steps.push_back(step);
    return static_cast<StepId>(steps.size() - 1);
  }
  [[nodiscard]] Source value_of(StepId step) const { return {Source::Kind::step, steps[step].form.scalar, step}; }
  /// Whether it can be kept in a variable, as an address cannot.
  [[nodiscard]] bool is_number(const Source& source) const;
  /// The number that a loop's entry gave it.
  [[nodiscard]] std::uint32_t loop_number(StateId head) const;
};

/// What must be equal for two nodes to be the same code: the node, with its operands' types in place of its operands.
Node form_of(const Trace& trace, std::size_t at);
inline bool same_form(const Node& a, const Node& b) { return std::memcmp(&a, &b, sizeof(Node)) == 0; }

/// The states that the start leads to, each before all that it leads to.
std::vector<StateId> in_order(const Graph& graph);
std::vector<StateId> in_reverse_order(const Graph& graph);

/// The path that first found a state.
Path path_to(const Graph& graph, StateId state);
Path joined(Path path, std::span<const EdgeId> more);
Script script_of(const Graph& graph, std::span<const EdgeId> path);

/// How a trace lies along a path.
struct Alignment {
  std::vector<StepId> steps;      ///< For each node, as far as they agree. Arguments and constants have none.
  std::vector<std::size_t> ends;  ///< For each edge that agrees: where its stop lies in the trace.
};

/// With `ignoring_tables`, nodes may differ in the numbers of their arrays, types and the like.
Alignment align(const Graph& graph, const Path& path, const Trace& trace, bool ignoring_tables = false);

/// What an operand of a node is, with a step known by the number that `steps` has for its place in the trace.
Source source_in(const Trace& trace, NodeId operand, std::span<const StepId> steps);

}  // namespace gridloom::detail::paths
