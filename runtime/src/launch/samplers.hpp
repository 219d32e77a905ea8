#pragma once

#include <gridloom/image.hpp>

#include "driver/device_state.hpp"

namespace gridloom::detail {

/// The driver's object for a valid Sampler. There are few, so a device keeps each until shutdown().
cl::Sampler sampler_for(DeviceState& device, const Sampler& sampler);

}  // namespace gridloom::detail
