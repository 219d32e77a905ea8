/// \file
/// The memory through which the work-groups of a launch tell each other things (signals.cl). It is kept between
/// launches, since a fill to clear it would take as long as a small launch does.
#pragma once

#include <cstdint>

#include <gridloom/detail/view.hpp>

#include "driver/device_state.hpp"

namespace gridloom::detail {

struct Signals {
  View cells;             ///< Of 64 bits. No earlier launch has written this tag to any.
  std::uint32_t tag = 0;  ///< For one launch, or for those of one call.
};

/// For the current stream.
Signals new_signals(DeviceState& device, std::int64_t cells);

/// A 32-bit counter for the current stream. It holds 0, and a kernel that uses it must set it back to 0.
View arrival_counter(DeviceState& device);

}  // namespace gridloom::detail
