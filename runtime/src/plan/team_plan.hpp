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

/// How many teams share a work-group of up to `size` work-items, where local memory has room for `most`: a power of
/// two.
std::int64_t teams_in_group(std::int64_t lanes, std::int64_t size, std::int64_t most);

/// The local memory in KiB that a team, which is a whole work-group, should spend on loading its tiles ahead. That is
/// none where a compute unit has so many teams that some compute while others wait.
int staging_kib(std::int64_t points, std::int64_t lanes, std::int64_t shared_bytes, const Capabilities& device);

}  // namespace gridloom::detail
