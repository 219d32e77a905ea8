#pragma once

#include <optional>

#include <gridloom/detail/view.hpp>

#include "plan/copy_plan.hpp"

namespace gridloom::detail {

/// For a CPU: runs a copy between two spans of memory as a batch of transpositions. Nothing if it is not one, or its
/// matrices are too small to gain from that.
std::optional<Event> copy_by_transposing(const View& from, const View& to, const CopyPlan& plan);

}  // namespace gridloom::detail
