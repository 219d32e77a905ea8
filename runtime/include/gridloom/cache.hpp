/// \file
/// The disk cache of compiled programs. A cache that is damaged or cannot be written costs time, and nothing else.
#pragma once

#include <cstdint>
#include <filesystem>

namespace gridloom {

struct CacheInfo {
  std::filesystem::path folder;  ///< Empty when the cache is off.
  std::int64_t entries = 0;
  std::int64_t bytes = 0;
  std::int64_t limit_bytes = 0;
};

[[nodiscard]] CacheInfo cache_info();

/// Removes the cache's entries, and no other file. Gives how many went, and throws Error if one would not go.
std::int64_t clear_cache();

/// Looks for programs in a folder that `gridloom cache fill` has made, before it compiles them. Its entries are code
/// that this process will run, so keep it as safe as the executable. Throws ArgumentError if there is no such folder.
void use_shipped_cache(const std::filesystem::path& folder);

/// Where this process's programs came from.
struct BuildCounts {
  std::int64_t compiled = 0;    ///< From source.
  std::int64_t from_cache = 0;  ///< From the disk cache, or a shipped one.
};

[[nodiscard]] BuildCounts build_counts();

}  // namespace gridloom
