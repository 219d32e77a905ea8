/// \file
/// Making arrays, and the host's access to them.
#include <algorithm>
#include <cstring>

#include <gridloom/error.hpp>

#include "base/arithmetic.hpp"
#include "memory/pool.hpp"
#include "memory/storage.hpp"
#include "record/recording.hpp"
#include "stream/capture.hpp"

namespace gridloom::detail {
namespace {

View wrap(DeviceState& device, Block block, std::int64_t bytes, Storage::Origin origin) {
  return {std::make_shared<Storage>(device, std::move(block), bytes, origin), 0, bytes};
}

}  // namespace

View allocate(const Device& device, std::int64_t bytes, Contents contents) {
  refuse_inside_lambda("make an Array; make it before, or use Var<T[N]>");
  if (active_capture != nullptr) return active_capture->allocate(device, bytes, contents);
  DeviceState& state = device.state();
  Block block = pool_of(state).take(bytes, &current_queue(state));
  const bool zeroed = block.zeroed;
  View view = wrap(state, std::move(block), bytes, Storage::Origin::pool);
  const std::byte zero{};
  if (contents == Contents::zeroed && !zeroed) fill(view, &zero, 1);
  return view;
}

View allocate_copy(const Device& device, const void* from, std::int64_t bytes) {
  if (active_capture != nullptr) return active_capture->allocate_copy(device, from, bytes);
  // The host writes this block, so it must be one that no kernel still uses.
  View view = wrap(device.state(), pool_of(device.state()).take(bytes, nullptr), bytes, Storage::Origin::pool);
  upload(from, bytes, view);
  return view;
}

View allocate_pinned(const Device& device, std::int64_t bytes) {
  if (bytes == 0 || device.capabilities().shares_host_memory) return allocate(device, bytes, Contents::zeroed);
  if (bytes > device.capabilities().max_allocation_bytes)
    throw_status(CL_MEM_OBJECT_ALLOCATION_FAILURE, "pin that much memory");
  Block block = create_pinned_block(device.state(), bytes);
  std::memset(block.host, 0, to_size(bytes));
  return {Storage::share_host_memory(
              std::make_unique<Storage>(device.state(), std::move(block), bytes, Storage::Origin::pinned)),
          0, bytes};
}

Device device_of(const View& view) { return view.storage ? Device(view.storage->device()) : current_device(); }

void upload(const void* from, std::int64_t bytes, const View& to) {
  if (bytes != 0) to.storage->write({to.offset, to.offset + bytes}, from);
}

void download(const View& from, void* to, std::int64_t bytes) {
  if (bytes != 0) from.storage->read({from.offset, from.offset + bytes}, to);
}

void read_element(const View& view, std::int64_t at, void* to, std::size_t size) {
  refuse_inside_lambda("use an element of a struct without GRIDLOOM_STRUCT, or a reference made outside it");
  view.storage->read_element(range_of(view), {view.offset + at, view.offset + at + to_index(size)}, to);
}

void write_element(const View& view, std::int64_t at, const void* from, std::size_t size) {
  view.storage->write_element(range_of(view), {view.offset + at, view.offset + at + to_index(size)}, from);
}

std::shared_ptr<void> open_on_host(const View& view, Access access) {
  return view.bytes == 0 ? nullptr : Storage::open(view, access);
}

}  // namespace gridloom::detail
