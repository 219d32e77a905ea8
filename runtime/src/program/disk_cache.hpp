#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "base/function_ref.hpp"
#include "program/cache_entry.hpp"

namespace gridloom::detail {

/// The cache's folder, even if caching is turned off. Empty if the environment names none.
std::filesystem::path cache_folder();

// Neither of these throws for a file system error.

std::optional<CacheEntry> load_cached(const std::string& key);

/// Calls `make` only if the entry can be written, as fetching a binary can take as long as building it.
void store_cached(const std::string& key, FunctionRef<CacheEntry()> make);

}  // namespace gridloom::detail
