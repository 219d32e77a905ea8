/// \file
/// Learns a lambda's control flow from its traces, as Angluin's L* learns an automaton. Two stops count as one state if
/// the same code follows both under each of some experiments.
#pragma once

#include "paths/graph.hpp"

namespace gridloom::detail::paths {

/// An experiment is a script for what follows a stop. The steps of the graph have no sources yet.
Graph learn_control(std::span<const Script> experiments, Runner run);

/// For a path without repeats on which the lambda leaves the graph: an experiment that parts two stops that were taken
/// for one state.
Script parting_experiment(const Graph& graph, Path path, Runner run);

}  // namespace gridloom::detail::paths
