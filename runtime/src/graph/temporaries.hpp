/// \file
/// Leaving out the stores that nothing will see.
#pragma once

#include <span>
#include <vector>

#include "graph/step.hpp"

namespace gridloom::detail::graph {

/// Removes each fill whose bytes the next step to use that allocation overwrites, as a new array's zeros usually are.
void drop_dead_fills(std::vector<Step>& steps);

/// Turns an array into a variable of each point, if it was made and dropped inside the capture, only one step uses it,
/// and each point of that has one element to itself. Loops that then do nothing are removed.
void drop_temporaries(std::vector<Step>& steps, std::span<const Life> lives);

}  // namespace gridloom::detail::graph
