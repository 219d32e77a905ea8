/// \file
/// The pool behind arrays. It keeps freed memory for reuse, up to an eighth of the device's, and gives that back
/// before an allocation fails.
#pragma once

#include <cstdint>

#include <gridloom/stream.hpp>

namespace gridloom {

/// Device memory that this process holds through gridloom. Borrowed host memory that a CPU uses in place, pinned
/// memory and adopted buffers do not count.
struct MemoryUsage {
  std::int64_t used_bytes = 0;          ///< Held by arrays and scratch, each rounded up by at most an eighth.
  std::int64_t peak_used_bytes = 0;     ///< The highest used_bytes since the start or release_pooled_memory().
  std::int64_t pooled_bytes = 0;        ///< Freed, and kept for reuse.
  std::int64_t driver_allocations = 0;  ///< How many requests the pool could not serve.
};

[[nodiscard]] MemoryUsage memory_usage(const Device& device = current_device());

/// Gives the pool's free memory back to the driver, waiting for any work that still uses it.
void release_pooled_memory(const Device& device = current_device());

}  // namespace gridloom
