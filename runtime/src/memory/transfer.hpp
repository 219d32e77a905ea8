/// \file
/// Blocking transfers between a buffer and pageable host memory. They ignore hazards, and wait for other commands only
/// where queues may not share a buffer (turns.hpp).
#pragma once

#include "memory/block.hpp"

namespace gridloom::detail {

void read_now(DeviceState& device, const Buffer& buffer, Interval range, void* to);
void write_now(DeviceState& device, const Buffer& buffer, Interval range, const void* from);

}  // namespace gridloom::detail
