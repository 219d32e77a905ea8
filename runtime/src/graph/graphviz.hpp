#pragma once

#include <span>
#include <string>

#include "graph/replay.hpp"

namespace gridloom::detail::graph {

/// A box for each step, inside one for each stretch. Solid arrows follow the data, and dashed ones the order.
std::string to_graphviz(std::span<const Step> steps, const Replay& replay);

}  // namespace gridloom::detail::graph
