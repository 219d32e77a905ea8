/// \file
/// A device's measured tuning, as text. docs/devices.md gives the format.
#pragma once

#include <string>
#include <string_view>

#include <gridloom/tuning.hpp>

namespace gridloom::detail {

std::string tuning_to_text(Tuning values, std::string_view device_name);

/// Returns `values`, overridden by those that the text sets. Throws an Error that names the line.
Tuning tuning_from_text(std::string_view text, Tuning values);

}  // namespace gridloom::detail
