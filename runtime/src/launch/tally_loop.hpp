/// \file
/// Launches a loop that adds to tallies, with copies of those where that pays. kernels_cl/algorithms/tally.cl has the
/// device's side.
#pragma once

#include "launch/closure.hpp"

namespace gridloom::detail {

/// On a GPU, the size of a work-group that has copies.
inline constexpr std::int64_t tally_group_size = 512;

/// `plan` is what the loop would have without copies.
Event launch_with_tallies(const Recording& recording, Closure& closure, ProgramState& program, const Space& space,
                          const LoopPlan& plan);

}  // namespace gridloom::detail
