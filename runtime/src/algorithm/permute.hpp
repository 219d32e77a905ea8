#pragma once

#include <optional>

#include <gridloom/detail/view.hpp>

#include "plan/copy_plan.hpp"

namespace gridloom::detail {

/// Runs a copy between two spans of memory whose innermost loops differ, in blocks that suit both. Nothing if it is not
/// such a copy, or plain loops do as well.
std::optional<Event> copy_permuted(const View& from, const View& to, const CopyPlan& plan);

}  // namespace gridloom::detail
