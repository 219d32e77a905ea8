/// \file
/// Launching a built kernel, whoever wrote it.
#pragma once

#include <span>

#include <gridloom/detail/argument.hpp>

#include "program/program_state.hpp"
#include "stream/submit.hpp"

namespace gridloom::detail {

/// The device of the arrays and images among `arguments`, else the current one. Throws ArgumentError if there are two.
DeviceState& device_for(std::span<const Argument> arguments, std::string_view where);

/// The arguments must match the parameters. An array must start at its device's base alignment, unless it is passed
/// with its offset.
Event launch(KernelState& kernel, const Grid& grid, std::span<const Argument> arguments);

/// Whether the whole allocation may be passed to this parameter. Drivers apply the `constant` memory limit to a whole
/// buffer.
bool takes_whole(const KernelParameter& parameter, const Storage& storage);

/// The grid and the `loom_space` for a kernel that takes one.
LoopPlan plan_launch(const KernelState& kernel, const Space& space);

/// The same for a lambda's kernel of the contiguous traversal, which may get a spare work-item.
LoopPlan plan_runs(const KernelState& kernel, const Space& space);

/// A `loom_space` without its outer loops. launch() adds those for a kernel that has them.
inline constexpr Type space_type{.size = offsetof(DeviceSpace, outer)};

/// The argument for a `loom_space` parameter.
inline Argument space_argument(const DeviceSpace& space) { return {.type = &space_type, .value = &space}; }

inline Argument array_argument(const View& view) { return {.kind = Argument::Kind::array_and_offset, .view = &view}; }

/// The same, for an array that the kernel overwrites.
inline Argument output_argument(const View& view) {
  return {.kind = Argument::Kind::array_and_offset, .overwrites = true, .view = &view};
}

}  // namespace gridloom::detail
