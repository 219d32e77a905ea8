#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "base/function_ref.hpp"
#include "program/cache_entry.hpp"

namespace gridloom::detail {

/// Whether or not programs are cached there. Empty if the environment names none.
std::filesystem::path cache_folder();

// Neither throws for anything that a file system does.

std::optional<CacheEntry> load_cached(const std::string& key);

/// Calls `make` only if the entry can be written, as fetching a binary can take as long as building it.
void store_cached(const std::string& key, FunctionRef<CacheEntry()> make);

}  // namespace gridloom::detail
