/// \file
/// Setting every element of an array.
#include <algorithm>
#include <cstring>

#include <gridloom/error.hpp>

#include "base/arithmetic.hpp"
#include "memory/storage.hpp"
#include "stream/capture.hpp"

namespace gridloom::detail {
namespace {

// Some drivers hold a fill's size and offset in 32 bits.
constexpr std::int64_t max_piece = std::int64_t{1} << 30;

/// The size of the shortest pattern that clEnqueueFillBuffer can repeat to make this element, or 0 if there is none.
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

}  // namespace

Event fill(const View& view, const void* element, std::int64_t element_size) {
  if (view.bytes == 0) return {};
  if (active_capture != nullptr && active_capture->add_fill(view, element, element_size)) return {};
  Event event;
  const std::int64_t period = fill_period(view, static_cast<const std::byte*>(element), element_size);
  if (period == 0) {
    const View first = allocate_copy(device_of(view), element, element_size);
    event = copy(first, view.part(0, element_size));
    for (std::int64_t done = element_size; done < view.bytes; done *= 2) {
      const std::int64_t length = std::min(done, view.bytes - done);
      event = copy(view.part(0, length), view.part(done, length));
    }
    return event;
  }
  const auto address = reinterpret_cast<std::uintptr_t>(view.storage->host_address());
  if (address != 0 && address % 128 == 0 && view.bytes >= 65536) {
    return fill_with_long_pattern(view, static_cast<const std::byte*>(element), period);
  }
  return fill_with_pattern(view, element, period);
}

}  // namespace gridloom::detail
