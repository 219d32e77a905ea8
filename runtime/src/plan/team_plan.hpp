/// \file
/// How many work-items a GPU gives each point of a loop that has group loops.
#pragma once

#include <cstdint>
#include <span>

#include "plan/geometry.hpp"

namespace gridloom::detail {

struct InnerLoop {
  std::int64_t passes;  ///< Of a typical point.
  bool reduces;
  bool is_heavy;  ///< Each pass has a loop of its own.
};

/// A power of two.
std::int64_t team_lanes(std::span<const InnerLoop> loops, std::int64_t points, const Capabilities& device);

/// How many teams share a work-group: a power of two. `has_warps` if a part of a warp can synchronize by itself, and
/// local memory has room for `most` teams.
std::int64_t teams_in_group(std::int64_t lanes, bool has_warps, std::int64_t most, const GroupLimits& limits);

}  // namespace gridloom::detail
