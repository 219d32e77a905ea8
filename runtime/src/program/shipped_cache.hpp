/// \file
/// Folders of cache entries that come with an application. They are trusted as its other files are, and never written,
/// except while `gridloom cache fill` runs it.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "base/function_ref.hpp"
#include "program/cache_entry.hpp"
#include "program/source.hpp"

namespace gridloom::detail {

/// The folder that this process is to fill, or an empty path. The other caches are then left aside.
std::filesystem::path folder_to_fill();

/// The texts with bare file names in their #line directives. The key is made of these, so that the application may
/// move.
Texts without_folders(Texts texts);

/// Asks for the key only if there is a shipped cache.
std::optional<CacheEntry> load_shipped(FunctionRef<std::string()> key);

/// Into folder_to_fill(), for all users to read. Throws Error if that fails.
void store_shipped(const std::string& key, const CacheEntry& entry);

}  // namespace gridloom::detail
