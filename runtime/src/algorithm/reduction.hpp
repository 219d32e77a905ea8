/// \file
/// The engine behind every reduction: it chooses a schedule, and runs the passes of reduce.cl.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "exec/launch.hpp"
#include "program/library_program.hpp"

namespace gridloom::detail {

/// As in reduce_tile.cl.
inline constexpr std::int64_t tile_size = 1024;

/// A source and an operator, with the arguments for their LOOM_PARAMETERS.
struct Reduction {
  DeviceState& device;
  std::string key;  ///< Determines the recipe.
  FunctionRef<Recipe()> recipe;
  std::span<const Argument> arguments;
  std::int64_t value_bytes;  ///< At least the size of a loom_value, and of a loom_part.
};

/// Reduces the source's first `count` elements into `result`.
Event reduce_all(const Reduction& reduction, std::int64_t count, const View& result);

/// Memory for a result that the host is about to read.
View result_for_host(DeviceState& device, std::int64_t bytes);

}  // namespace gridloom::detail
