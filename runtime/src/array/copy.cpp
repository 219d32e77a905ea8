/// \file
/// Copying between arrays.
#include <algorithm>
#include <cstring>

#include <gridloom/error.hpp>

#include "base/arithmetic.hpp"
#include "memory/storage.hpp"
#include "stream/capture.hpp"

namespace gridloom::detail {
namespace {

constexpr std::int64_t staging_bytes = std::int64_t{32} << 20;

/// The source or target of a copy. It owns the buffer, since a held copy may be issued after the array is destroyed.
struct Endpoint {
  explicit Endpoint(const View& view)
      : buffer(view.storage->buffer()),
        offset(to_size(view.offset)),
        pinned(view.storage->pinned() ? view.storage->host_address() + view.offset : nullptr) {}

  Buffer buffer;
  std::size_t offset;
  std::byte* pinned;
};

/// Between disjoint ranges on one device.
Event copy_directly(const View& from, const View& to) {
  if (active_capture != nullptr && active_capture->add_copy(from, to)) return {};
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
  if (active_capture != nullptr) {
    return active_capture->add_action("copy between devices", std::array{Use{&from, false}, Use{&to, true, true}},
                                      [from, to] { return copy(from, to); });
  }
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

Event copy(const View& from, const View& to) {
  if (from.bytes == 0 || (from.storage == to.storage && from.offset == to.offset)) return {};
  if (&from.storage->device() != &to.storage->device()) {
    copy_between_devices(from, to);
    return {};
  }
  return overlap(from, to) ? copy_overlapping(from, to) : copy_directly(from, to);
}

}  // namespace gridloom::detail
