#include "program/shipped_cache.hpp"

#include <algorithm>
#include <cerrno>
#include <mutex>

#include <gridloom/cache.hpp>
#include <gridloom/error.hpp>

#include "base/format.hpp"
#include "base/immortal.hpp"
#include "base/private_file.hpp"
#include "base/text.hpp"
#include "base/warning.hpp"

namespace gridloom {
namespace detail {
namespace {

struct ShippedFolders {
  std::mutex mutex;
  std::vector<std::filesystem::path> folders;
};

bool is_folder(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored);
}

std::vector<std::filesystem::path> shipped_folders() {
  if (std::filesystem::path filled = folder_to_fill(); !filled.empty()) return {filled};
  std::vector<std::filesystem::path> folders;
  if (const std::string named = environment("GRIDLOOM_SHIPPED_CACHE"); is_folder(named)) {
    folders.emplace_back(named);
  } else if (!named.empty() && is_first_warning("GRIDLOOM_SHIPPED_CACHE")) {
    warn("GRIDLOOM_SHIPPED_CACHE", formatted("{} is no folder, so kernels will be compiled", named).c_str());
  }
  auto& added = immortal<ShippedFolders>();
  const std::scoped_lock lock(added.mutex);
  folders.insert(folders.end(), added.folders.begin(), added.folders.end());
  return folders;
}

}  // namespace

std::filesystem::path folder_to_fill() { return environment("GRIDLOOM_FILL_CACHE"); }

Texts without_folders(Texts texts) {
  for (std::string& text : texts) {
    std::string bare;
    for (std::string_view rest = text; !rest.empty();) {
      std::string_view line = rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1);
      rest.remove_prefix(line.size());
      const std::size_t quote = line.starts_with("#line ") ? line.find('"') : std::string_view::npos;
      if (const std::size_t slash = line.find_last_of("/\\"); slash != std::string_view::npos && quote < slash) {
        bare += line.substr(0, quote + 1);
        line.remove_prefix(slash + 1);
      }
      bare += line;
    }
    text = std::move(bare);
  }
  return texts;
}

std::optional<CacheEntry> load_shipped(FunctionRef<std::string()> key) {
  constexpr std::int64_t largest_entry = std::int64_t{1} << 30;
  for (const std::filesystem::path& folder : shipped_folders()) {
    const std::string name = key();
    const std::optional<std::string> bytes = read_file(folder / entry_name(name), largest_entry);
    if (std::optional<CacheEntry> entry = bytes ? decode(*bytes, name) : std::nullopt) return entry;
  }
  return std::nullopt;
}

void store_shipped(const std::string& key, const CacheEntry& entry) {
  using std::filesystem::perms;
  const std::filesystem::path file = folder_to_fill() / entry_name(key);
  std::error_code error;
  if (write_private_file(file, [&] { return std::optional(encode(entry, key)); })) {
    std::filesystem::permissions(file, perms::owner_read | perms::owner_write | perms::group_read | perms::others_read,
                                 error);
  } else {
    error.assign(errno, std::generic_category());
  }
  if (error) throw Error(formatted("Could not write {}: {}", file.string(), error.message()));
}

}  // namespace detail

void use_shipped_cache(const std::filesystem::path& folder) {
  // The run that fills the folder may be the first.
  if (!detail::folder_to_fill().empty()) return;
  if (!detail::is_folder(folder))
    throw ArgumentError(
        formatted("use_shipped_cache: {} is no folder; make it with gridloom cache fill", folder.string()));
  auto& added = detail::immortal<detail::ShippedFolders>();
  const std::filesystem::path whole = std::filesystem::absolute(folder);
  const std::scoped_lock lock(added.mutex);
  if (std::find(added.folders.begin(), added.folders.end(), whole) == added.folders.end())
    added.folders.push_back(whole);
}

}  // namespace gridloom
