/// \file
/// The untyped array beneath Array and PinnedArray.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include <gridloom/device.hpp>
#include <gridloom/space.hpp>
#include <gridloom/stream.hpp>

namespace gridloom {

/// What the host or a command does with memory.
enum class Access {
  read,
  read_write,
  overwrite,  ///< Writes every element, so the old values need not be fetched.
};

namespace detail {

class Storage;
struct Partitioned;

/// A run of bytes in an allocation. A default-constructed array has no storage.
struct View {
  std::shared_ptr<Storage> storage;
  std::int64_t offset = 0;
  std::int64_t bytes = 0;

  [[nodiscard]] View part(std::int64_t first, std::int64_t length) const { return {storage, offset + first, length}; }
};

/// Whether they have a byte in common.
inline bool overlap(const View& a, const View& b) {
  return a.storage == b.storage && a.bytes != 0 && b.bytes != 0 && a.offset < b.offset + b.bytes &&
         b.offset < a.offset + a.bytes;
}

enum class Contents { uninitialized, zeroed };

/// The bytes of an array of this shape. Throws ArgumentError if the shape is not valid or not of rank `rank`.
std::int64_t checked_bytes(const Shape& shape, int rank, std::int64_t element_size);
void check_same_size(const char* what, const Shape& shape, std::int64_t elements);
void check_slice(std::int64_t begin, std::int64_t end, std::int64_t extent);
[[noreturn]] void throw_out_of_range(std::int64_t index, std::int64_t extent);

template <HostInteger I>
std::int64_t checked_index(I index, std::int64_t extent) {
  const std::int64_t at = to_index(index);
  if (at < 0 || at >= extent) throw_out_of_range(at, extent);
  return at;
}

View allocate(const Device& device, std::int64_t bytes, Contents contents);
View allocate_copy(const Device& device, const void* from, std::int64_t bytes);
View allocate_pinned(const Device& device, std::int64_t bytes);
View borrow_memory(const Device& device, const void* memory, std::int64_t bytes, Access access);
Device device_of(const View& view);

Event fill(const View& view, const void* element, std::int64_t element_size);
Event copy(const View& from, const View& to);
void upload(const void* from, std::int64_t bytes, const View& to);
void download(const View& from, void* to, std::int64_t bytes);

/// Access to one element. Its neighbours are copied to the host too, for later calls. `at` is a byte offset in the
/// view.
void read_element(const View& view, std::int64_t at, void* to, std::size_t size);
void write_element(const View& view, std::int64_t at, const void* from, std::size_t size);

/// The view's bytes in host memory, kept up to date for as long as the result lives.
std::shared_ptr<void> open_on_host(const View& view, Access access);

}  // namespace detail
}  // namespace gridloom
