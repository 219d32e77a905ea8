/// \file
/// Blocking transfers between a buffer and ordinary host memory. They wait for no other command, but for
/// their turn on a buffer that queues may not share.
#pragma once

#include "memory/block.hpp"

namespace gridloom::detail {

void read_now(DeviceState& device, const Buffer& buffer, Interval range, void* to);
void write_now(DeviceState& device, const Buffer& buffer, Interval range, const void* from);

}  // namespace gridloom::detail
