/// \file
/// Making, filling and copying arrays.
#include <algorithm>
#include <cstring>

#include <gridloom/error.hpp>

#include "base/arithmetic.hpp"
#include "exec/submit.hpp"
#include "lambda/recording.hpp"
#include "memory/pool.hpp"
#include "memory/storage.hpp"

namespace gridloom::detail {
namespace {

// Some drivers hold a fill's size and offset in 32 bits.
constexpr std::int64_t max_piece = std::int64_t{1} << 30;
constexpr std::int64_t staging_bytes = std::int64_t{32} << 20;

/// One end of a copy. It outlives the array, should the stream hold the copy back.
struct Endpoint {
  explicit Endpoint(const View& view)
      : buffer(view.storage->buffer()),
        offset(to_size(view.offset)),
        pinned(view.storage->pinned() ? view.storage->host_address() + view.offset : nullptr) {}

  Buffer buffer;
  std::size_t offset;
  std::byte* pinned;
};

View wrap(DeviceState& device, Block block, std::int64_t bytes, Storage::Origin origin) {
  return {std::make_shared<Storage>(device, std::move(block), bytes, origin), 0, bytes};
}

/// The length of the shortest pattern that the driver can repeat to make this element, or 0.
std::int64_t fill_period(const View& view, const std::byte* element, std::int64_t size) {
  std::int64_t period = 1;
  while (period < size && (size % period != 0 || std::memcmp(element, element + period, to_size(size - period)) != 0))
    period *= 2;
  const auto address = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(view.storage->host_address()));
  return period <= 128 && size % period == 0 && view.offset % period == 0 && address % period == 0 ? period : 0;
}

Event fill_with_pattern(const View& view, const void* pattern, std::int64_t period) {
  Event event;
  for (std::int64_t done = 0; done < view.bytes; done += max_piece) {
    const View piece = view.part(done, std::min(max_piece, view.bytes - done));
    const auto later = [&]() -> Enqueue {
      const std::int64_t origin = piece.offset / max_piece * max_piece;
      const Buffer& buffer =
          origin == 0 ? piece.storage->buffer() : piece.storage->sub_buffer({origin, range_of(piece).end});
      return [buffer, bytes = std::string(static_cast<const char*>(pattern), to_size(period)),
              offset = to_size(piece.offset - origin), size = to_size(piece.bytes)](const Placement& at) {
        check(clEnqueueFillBuffer(at.queue, buffer.handle(), bytes.data(), bytes.size(), offset, size, at.waits,
                                  at.wait_list, at.event),
              "fill an array");
      };
    };
    event = submit(view.storage->device(), std::array{Use{&piece, true, true}}, {.label = "fill", .later = later});
  }
  return event;
}

/// A CPU's driver stores one pattern at a time, so the middle of a long fill gets the longest that OpenCL allows.
Event fill_with_long_pattern(const View& view, const std::byte* element, std::int64_t period) {
  constexpr std::int64_t longest = 128;
  std::array<std::byte, longest> pattern{};
  for (std::size_t k = 0; k < pattern.size(); ++k) pattern[k] = element[k % to_size(period)];
  const std::int64_t head = round_up(view.offset, longest) - view.offset;
  const std::int64_t middle = (view.bytes - head) / longest * longest;
  fill_with_pattern(view.part(0, head), element, period);
  fill_with_pattern(view.part(head + middle, view.bytes - head - middle), element, period);
  return fill_with_pattern(view.part(head, middle), pattern.data(), longest);
}

/// Between disjoint ranges on one device.
Event copy_directly(const View& from, const View& to) {
  const std::array uses{Use{&from, false}, Use{&to, true, true}};
  const auto later = [&]() -> Enqueue {
    return [source = Endpoint(from), target = Endpoint(to), bytes = to_size(from.bytes)](const Placement& at) {
      cl_int status = CL_SUCCESS;
      if (source.pinned != nullptr) {
        status = clEnqueueWriteBuffer(at.queue, target.buffer.handle(), CL_FALSE, target.offset, bytes, source.pinned,
                                      at.waits, at.wait_list, at.event);
      } else if (target.pinned != nullptr) {
        status = clEnqueueReadBuffer(at.queue, source.buffer.handle(), CL_FALSE, source.offset, bytes, target.pinned,
                                     at.waits, at.wait_list, at.event);
      } else {
        status = clEnqueueCopyBuffer(at.queue, source.buffer.handle(), target.buffer.handle(), source.offset,
                                     target.offset, bytes, at.waits, at.wait_list, at.event);
      }
      check(status, "copy an array");
    };
  };
  const char* label = from.storage->pinned() ? "upload" : to.storage->pinned() ? "download" : "copy";
  return submit(to.storage->device(), uses, {.label = label, .later = later});
}

/// In pieces, in the direction that reads each byte before it is overwritten.
Event copy_overlapping(const View& from, const View& to) {
  const std::int64_t shift = std::abs(to.offset - from.offset);
  const bool direct = shift >= staging_bytes;
  const std::int64_t piece = direct ? shift : std::min(staging_bytes, from.bytes);
  const View staging = direct ? View{} : allocate(device_of(to), piece, Contents::uninitialized);
  Event event;
  for (std::int64_t done = 0; done < from.bytes; done += piece) {
    const std::int64_t length = std::min(piece, from.bytes - done);
    const std::int64_t at = to.offset < from.offset ? done : from.bytes - done - length;
    if (!direct) copy_directly(from.part(at, length), staging.part(0, length));
    event = copy_directly(direct ? from.part(at, length) : staging.part(0, length), to.part(at, length));
  }
  return event;
}

void copy_between_devices(const View& from, const View& to) {
  if (from.storage->host_address() != nullptr) return upload(open_on_host(from, Access::read).get(), from.bytes, to);
  if (to.storage->host_address() != nullptr) return download(from, open_on_host(to, Access::overwrite).get(), to.bytes);
  std::vector<std::byte> staging(to_size(std::min(staging_bytes, from.bytes)));
  for (std::int64_t at = 0; at < from.bytes; at += staging_bytes) {
    const std::int64_t length = std::min(staging_bytes, from.bytes - at);
    download(from.part(at, length), staging.data(), length);
    upload(staging.data(), length, to.part(at, length));
  }
}

}  // namespace

View allocate(const Device& device, std::int64_t bytes, Contents contents) {
  refuse_inside_lambda("make an Array; make it before, or use Var<T[N]>");
  DeviceState& state = device.state();
  Block block = state.part<Pool>().take(bytes, &current_queue(state));
  const bool zeroed = block.zeroed;
  View view = wrap(state, std::move(block), bytes, Storage::Origin::pool);
  const std::byte zero{};
  if (contents == Contents::zeroed && !zeroed) fill(view, &zero, 1);
  return view;
}

View allocate_copy(const Device& device, const void* from, std::int64_t bytes) {
  // The host writes this block, so it must be one that no kernel still uses.
  View view = wrap(device.state(), device.state().part<Pool>().take(bytes, nullptr), bytes, Storage::Origin::pool);
  upload(from, bytes, view);
  return view;
}

View allocate_pinned(const Device& device, std::int64_t bytes) {
  if (bytes == 0 || device.capabilities().shares_host_memory) return allocate(device, bytes, Contents::zeroed);
  if (bytes > device.capabilities().max_allocation_bytes)
    throw_status(CL_MEM_OBJECT_ALLOCATION_FAILURE, "pin that much memory");
  Block block = create_pinned_block(device.state(), bytes);
  std::memset(block.host, 0, to_size(bytes));
  return wrap(device.state(), std::move(block), bytes, Storage::Origin::pinned);
}

Device device_of(const View& view) { return view.storage ? Device(view.storage->device()) : current_device(); }

Event fill(const View& view, const void* element, std::int64_t element_size) {
  if (view.bytes == 0) return {};
  Event event;
  const std::int64_t period = fill_period(view, static_cast<const std::byte*>(element), element_size);
  if (period == 0) {
    const View first = allocate_copy(device_of(view), element, element_size);
    event = copy_directly(first, view.part(0, element_size));
    for (std::int64_t done = element_size; done < view.bytes; done *= 2) {
      const std::int64_t length = std::min(done, view.bytes - done);
      event = copy_directly(view.part(0, length), view.part(done, length));
    }
    return event;
  }
  const auto address = reinterpret_cast<std::uintptr_t>(view.storage->host_address());
  if (address != 0 && address % 128 == 0 && view.bytes >= 65536) {
    return fill_with_long_pattern(view, static_cast<const std::byte*>(element), period);
  }
  return fill_with_pattern(view, element, period);
}

Event copy(const View& from, const View& to) {
  if (from.bytes == 0 || (from.storage == to.storage && from.offset == to.offset)) return {};
  if (&from.storage->device() != &to.storage->device()) {
    copy_between_devices(from, to);
    return {};
  }
  return overlap(from, to) ? copy_overlapping(from, to) : copy_directly(from, to);
}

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
