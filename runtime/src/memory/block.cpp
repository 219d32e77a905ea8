#include "memory/block.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"
#include "memory/host_memory.hpp"

namespace gridloom::detail {
namespace {

struct TransferQueue {
  explicit TransferQueue(DeviceState& device) : handle(create_transfer_queue(device)) {}

  cl::CommandQueue handle;
};

Block make_block(DeviceState& device, cl_mem_flags flags, std::int64_t bytes, std::byte* host) {
  const DriverCall call;
  cl_int status = CL_SUCCESS;
  cl::Buffer buffer(device.context(), CL_MEM_READ_WRITE | flags, to_size(bytes), host, &status);
  check(status == CL_OUT_OF_RESOURCES ? CL_MEM_OBJECT_ALLOCATION_FAILURE : status, "allocate a buffer");
  Block block;
  block.buffer = Buffer(std::move(buffer), device.quirks);
  block.bytes = bytes;
  block.host = host;
  return block;
}

void map(DeviceState& device, Block& block) {
  cl_int status = CL_SUCCESS;
  block.host = static_cast<std::byte*>(transfer_queue(device).enqueueMapBuffer(
      block.buffer.handle, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, to_size(block.bytes), nullptr, nullptr, &status));
  check(status, "map pinned memory");
  if (device.quirks.waits_miss_flushed) check(finish(transfer_queue(device), device.quirks), "map pinned memory");
  block.mapped = true;
}

Block create_shared_block(DeviceState& device, std::int64_t bytes) {
  using Owner = std::shared_ptr<std::byte>;
  const std::int64_t alignment = device.quirks.in_place_alignment;
  const std::int64_t wrapped = round_up(bytes, device.quirks.in_place_grain);
  auto owner = std::make_unique<Owner>(allocate_host(wrapped + alignment - 1, true));
  const auto address = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(owner->get()));
  Block block = wrap_host_memory(device, owner->get() + (round_up(address, alignment) - address), wrapped);
  block.bytes = bytes;
  block.zeroed = true;
  // Free the memory from the buffer's destructor callback, which runs only after the last kernel that uses it.
  const auto release = [](cl_mem, void* memory) { delete static_cast<Owner*>(memory); };
  check(block.buffer.handle.setDestructorCallback(release, owner.get()), "allocate a buffer");
  static_cast<void>(owner.release());
  return block;
}

std::uint64_t new_buffer_id() {
  static std::atomic<std::uint64_t> count;
  return ++count;
}

}  // namespace

Buffer::Buffer(cl::Buffer buffer, const Quirks& quirks)
    : handle(std::move(buffer)),
      id(new_buffer_id()),
      turns(quirks.shares_buffers ? nullptr : std::make_shared<Turns>()) {}

Buffer::Buffer(cl::Buffer buffer, const Buffer& whole)
    : handle(std::move(buffer)), id(new_buffer_id()), turns(whole.turns) {}

Block create_block(DeviceState& device, std::int64_t bytes) {
  const DriverCall call;
  if (device.capabilities.shares_host_memory) return create_shared_block(device, bytes);
  Block block = make_block(device, 0, bytes, nullptr);
  if (device.quirks.allocates_lazily) {
    // Force the allocation now, so that a failure comes while the caller can still empty the pool and retry.
    cl_mem buffer = block.buffer.handle();
    cl_int status = clEnqueueMigrateMemObjects(transfer_queue(device)(), 1, &buffer,
                                               CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0, nullptr, nullptr);
    if (status == CL_SUCCESS) status = finish(transfer_queue(device), device.quirks);
    check(status, "allocate a buffer");
  }
  return block;
}

Block wrap_host_memory(DeviceState& device, std::byte* memory, std::int64_t bytes) {
  return make_block(device, CL_MEM_USE_HOST_PTR, bytes, memory);
}

Block create_pinned_block(DeviceState& device, std::int64_t bytes) {
  const DriverCall call;
  Block block = make_block(device, CL_MEM_ALLOC_HOST_PTR, bytes, nullptr);
  map(device, block);
  return block;
}

void unmap(const cl::CommandQueue& queue, const Quirks& quirks, const Block& block) {
  if (!block.mapped || driver_is_off_limits()) return;
  check(queue.enqueueUnmapMemObject(block.buffer.handle, block.host), "unmap pinned memory");
  check(finish(queue, quirks), "unmap pinned memory");
}

Block create_result_block(DeviceState& device, std::int64_t bytes) {
  const DriverCall call;
  if (!device.quirks.writes_mapped_buffers) return create_block(device, bytes);
  cl::Buffer buffer = create_host_visible_buffer(device.handle, device.context(), to_size(bytes));
  if (buffer() == nullptr) return create_block(device, bytes);
  Block block;
  block.buffer = Buffer(std::move(buffer), device.quirks);
  block.bytes = bytes;
  map(device, block);
  return block;
}

const Buffer& sub_buffer(Block& block, Interval range) {
  // The sub-buffers form an LRU cache. clSetKernelArg does not retain a buffer, so it must have room for all of one
  // launch's arguments.
  constexpr std::size_t max_kept = 128;
  auto& kept = block.sub_buffers;
  const auto known = std::find_if(kept.begin(), kept.end(), [&](const auto& each) {
    return each.first.begin == range.begin && each.first.end == range.end;
  });
  if (known != kept.end()) return std::rotate(known, known + 1, kept.end())->second;
  if (kept.size() == max_kept) kept.erase(kept.begin());
  // An adopted buffer may be a sub-buffer itself, and those do not nest.
  constexpr std::string_view action = "make a buffer of a slice";
  auto parent = info<cl::Buffer>(block.buffer.handle, CL_MEM_ASSOCIATED_MEMOBJECT, action);
  cl_buffer_region region{to_size(range.begin), to_size(range.size())};
  if (parent() != nullptr) region.origin += info<std::size_t>(block.buffer.handle, CL_MEM_OFFSET, action);
  if (parent() == nullptr) parent = block.buffer.handle;
  cl_int status = CL_SUCCESS;
  cl::Buffer buffer = parent.createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
  check(status, action);
  return block.sub_buffers.emplace_back(range, Buffer(std::move(buffer), block.buffer)).second;
}

cl::CommandQueue create_transfer_queue(DeviceState& device) {
  cl_int status = CL_SUCCESS;
  cl::CommandQueue handle(device.context(), device.handle, 0, &status);
  check(status, "create a queue for transfers");
  return handle;
}

cl::CommandQueue& transfer_queue(DeviceState& device) { return device.part<TransferQueue>().handle; }

}  // namespace gridloom::detail
