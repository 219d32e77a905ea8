#include "memory/host_memory.hpp"

#include <atomic>
#include <cstdlib>

#if __has_include(<sys/mman.h>)
#include <sys/mman.h>
#endif

#include <gridloom/error.hpp>

#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "base/text.hpp"

namespace gridloom::detail {

std::shared_ptr<std::byte> allocate_host(std::int64_t bytes, bool dense) {
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  const bool huge = dense && to_size(bytes) >= 2 * huge_page;
  const std::size_t alignment = huge ? huge_page : bytes >= 65536 ? 4096 : 128;
  // Stagger the start. Arrays at the same page offset compete for cache sets, and suffer from 4K aliasing.
  static std::atomic<std::size_t> turn;
  const std::size_t stagger = huge ? turn++ % 16 * (4096 + 256) : 0;
  std::size_t room = to_size(bytes) + alignment + stagger;

  // calloc leaves fresh pages untouched.
  void* start = std::calloc(room, 1);
  if (start == nullptr) throw OutOfMemory(formatted("Could not allocate {} of host memory", byte_count(bytes)));
  const std::shared_ptr<void> owner(start, std::free);
  std::align(alignment, to_size(bytes) + stagger, start, room);
#ifdef MADV_HUGEPAGE
  if (huge) madvise(start, room, MADV_HUGEPAGE);
#endif
  return {owner, static_cast<std::byte*>(start) + stagger};
}

}  // namespace gridloom::detail
