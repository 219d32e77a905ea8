#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "base/file_lock.hpp"
#include "base/function_ref.hpp"
#include "program/cache_entry.hpp"

namespace gridloom::detail {

/// The cache's folder, even if caching is turned off. Empty if the environment names none.
std::filesystem::path cache_folder();

// None of these throws for a file system error.

std::optional<CacheEntry> load_cached(const std::string& key);

/// Waits for any other process that is building this entry, and keeps the next one waiting. Null if the cache is off.
std::unique_ptr<FileLock> lock_cached(const std::string& key);

/// Calls `make` only if the entry can be written, as fetching a binary can take as long as building it.
void store_cached(const std::string& key, FunctionRef<CacheEntry()> make);

}  // namespace gridloom::detail
