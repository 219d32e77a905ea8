/// \file
/// The options that a driver's compiler gets.
#pragma once

#include <string>
#include <string_view>

#include <gridloom/build_options.hpp>

#include "driver/device_state.hpp"

namespace gridloom::detail {

/// The text for clBuildProgram. Throws ArgumentError for a flag that could hide something from the cache's key.
std::string compiler_options(const DeviceState& device, const BuildOptions& options);

/// Whether the options ask for fast math, by its field or by its flag.
bool wants_fast_math(const BuildOptions& options);

/// Whether the compiler may depart from arithmetic as it is written, on which gridloom's math functions depend.
bool alters_arithmetic(const BuildOptions& options);

/// Says that the device's compiler does not accept this flag, and what to do.
std::string explain_refused_flag(const DeviceState& device, std::string_view flag);

}  // namespace gridloom::detail
