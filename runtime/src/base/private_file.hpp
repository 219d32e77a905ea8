/// \file
/// Files that no other user can have written. Whoever can write a cached kernel can run code in this user's programs.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "base/function_ref.hpp"

namespace gridloom::detail {

/// Nothing if it cannot be read, is not a regular file, holds more than `limit` bytes, or could be another user's work.
std::optional<std::string> read_private_file(const std::filesystem::path& file, std::int64_t limit);

/// Makes the folder, for its owner alone, unless it exists.
void create_private_folder(const std::filesystem::path& folder);

/// Replaces the file atomically, by writing a temporary named FILE.<16 hex digits> and renaming it. It creates the
/// folder if needed. `contents` is called only once the temporary is open, and may return nothing to cancel. Returns
/// false, with errno set, if the file is left as it was.
bool write_private_file(const std::filesystem::path& file, FunctionRef<std::optional<std::string>()> contents);

}  // namespace gridloom::detail
