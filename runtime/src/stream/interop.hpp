/// \file
/// What all adopting and exposing of OpenCL's handles has in common.
#pragma once

#include <string_view>

#include "driver/device_state.hpp"

namespace gridloom::detail {

/// Throws ArgumentError for a null handle. `what` names its kind.
void require_handle(const void* handle, std::string_view what);

/// Throws ArgumentError unless `context`, which a handle belongs to, is the device's.
void require_context(const Device& device, cl_context context, std::string_view what);

/// Notes that user code can reach the device's context, so that adopting that gives this device.
void remember(DeviceState& device);

}  // namespace gridloom::detail
