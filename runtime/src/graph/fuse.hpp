#pragma once

#include <vector>

#include "graph/step.hpp"

namespace gridloom::detail::graph {

/// Makes one step of neighbouring loops, and of those and a reduction after them, where each point then sees what it
/// saw before. Every step but the first gets its `why_apart`.
std::vector<Step> fuse(std::vector<Step> steps, CallSite site);

}  // namespace gridloom::detail::graph
