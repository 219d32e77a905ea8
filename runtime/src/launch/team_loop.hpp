/// \file
/// Launching a parallel_for that has group loops or Shared arrays.
#pragma once

#include "launch/closure.hpp"

namespace gridloom::detail {

/// Notes the arrays whose rows are aligned, and gives the use with a size for its teams, unless a test has set one.
/// Throws ArgumentError for a group loop that is known to be too long.
ClosureUse with_teams(Recording& recording, ClosureUse use);

/// For a space of up to three loops.
Event run_team_loop(Recording& recording, const ClosureUse& given);

}  // namespace gridloom::detail
