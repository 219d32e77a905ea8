/// \file
/// Buffers as the driver makes them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "driver/device_state.hpp"
#include "memory/hazards.hpp"
#include "memory/turns.hpp"

namespace gridloom::detail {

/// A cl_mem with an id that is never reused, so that a launch can skip clSetKernelArg if the kernel already has it.
struct Buffer {
  Buffer() = default;
  Buffer(cl::Buffer buffer, const Quirks& quirks);
  /// A sub-buffer.
  Buffer(cl::Buffer buffer, const Buffer& whole);

  cl::Buffer handle;
  std::uint64_t id = 0;
  std::shared_ptr<Turns> turns;  ///< Null if queues may share it.
};

/// A buffer and its hazards. The pool passes it from one array to the next.
struct Block {
  Buffer buffer;  ///< Null when there are no bytes.
  std::int64_t bytes = 0;
  std::byte* host = nullptr;               ///< The same memory, where the host can address it.
  cl_mem_flags flags = CL_MEM_READ_WRITE;  ///< Only an adopted buffer or an image restricts who may use it.
  bool zeroed = false;
  bool mapped = false;
  Hazards hazards;
  std::vector<std::pair<Interval, Buffer>> sub_buffers;
};

/// Throws OutOfMemory.
Block create_block(DeviceState& device, std::int64_t bytes);

/// The caller's memory as a block. The device must be able to use it in place.
Block wrap_host_memory(DeviceState& device, std::byte* memory, std::int64_t bytes);

/// Page-locked memory, mapped until unmap().
Block create_pinned_block(DeviceState& device, std::int64_t bytes);
void unmap(const cl::CommandQueue& queue, const Quirks& quirks, const Block& block);

/// A block for a small result: host-visible memory if the driver has it, so that reading needs no transfer.
Block create_result_block(DeviceState& device, std::int64_t bytes);

/// `range` of a block as a buffer of its own. It must start at a multiple of the device's base alignment.
const Buffer& sub_buffer(Block& block, Interval range);

/// A queue for blocking transfers, separate from the streams so that they never wait behind a kernel.
cl::CommandQueue create_transfer_queue(DeviceState& device);
/// The device's shared transfer queue.
cl::CommandQueue& transfer_queue(DeviceState& device);

}  // namespace gridloom::detail
