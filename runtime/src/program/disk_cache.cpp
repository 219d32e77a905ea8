#include "program/disk_cache.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>

#include <gridloom/cache.hpp>
#include <gridloom/error.hpp>

#include "base/format.hpp"
#include "base/private_file.hpp"
#include "base/text.hpp"

namespace gridloom {
namespace detail {
namespace {

namespace fs = std::filesystem;

std::int64_t limit_bytes() {
  const std::int64_t megabytes = parse_integer(environment("GRIDLOOM_CACHE_MB")).value_or(-1);
  return (megabytes < 0 ? 512 : std::min<std::int64_t>(megabytes, INT32_MAX)) << 20;
}

fs::path folder() { return limit_bytes() == 0 ? fs::path() : cache_folder(); }

struct Stored {
  fs::path path;
  std::int64_t bytes;
  fs::file_time_type used;
  bool finished;  ///< False for a lock, and for an entry that is being written or whose writer died.
};

/// The cache's own files. The user may have chosen a folder that holds others.
std::vector<Stored> list(const fs::path& where) {
  std::vector<Stored> files;
  std::error_code error;
  for (fs::directory_iterator it(where, error); !error && it != fs::directory_iterator(); it.increment(error)) {
    const std::string name = it->path().filename().string();
    if (name.find_first_not_of("0123456789abcdef") != 32 || !name.substr(32).starts_with(entry_suffix)) continue;
    std::error_code gone;
    const auto bytes = static_cast<std::int64_t>(it->file_size(gone));
    if (!gone) files.push_back({it->path(), bytes, it->last_write_time(gone), name.ends_with(entry_suffix)});
  }
  return files;
}

void evict(const fs::path& where) {
  // Listing a large cache for every entry would take quadratic time. So it may pass its limit by one entry in 64.
  static std::atomic<std::int64_t> stores_to_skip;
  if (--stores_to_skip > 0) return;
  std::vector<Stored> files = list(where);
  stores_to_skip = std::ssize(files) / 64;
  std::sort(files.begin(), files.end(), [](const Stored& a, const Stored& b) { return a.used > b.used; });
  const auto abandoned = fs::file_time_type::clock::now() - std::chrono::hours(1);
  std::int64_t room = limit_bytes();
  for (const Stored& file : files) {
    if (file.finished) room -= file.bytes;
    std::error_code ignored;
    if (file.finished ? room < 0 : file.used < abandoned) fs::remove(file.path, ignored);
  }
}

}  // namespace

fs::path cache_folder() {
  if (const std::string chosen = environment("GRIDLOOM_CACHE_DIR"); !chosen.empty()) return chosen;
  for (const char* name : {"XDG_CACHE_HOME", "LOCALAPPDATA"}) {
    if (const fs::path base = environment(name); base.is_absolute()) return base / "gridloom";
  }
  const fs::path home = environment("HOME");
  return home.is_absolute() ? home / ".cache" / "gridloom" : fs::path();
}

std::optional<CacheEntry> load_cached(const std::string& key) {
  const fs::path where = folder();
  if (where.empty()) return std::nullopt;
  const fs::path path = where / entry_name(key);
  std::error_code ignored;
  const std::optional<std::string> bytes = read_private_file(path, limit_bytes());
  if (!bytes) return std::nullopt;
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
  return decode(*bytes, key);
}

std::unique_ptr<FileLock> lock_cached(const std::string& key) {
  const fs::path where = folder();
  if (where.empty()) return nullptr;
  create_private_folder(where);
  return std::make_unique<FileLock>(where / (entry_name(key) + ".lock"), std::chrono::minutes(2));
}

void store_cached(const std::string& key, FunctionRef<CacheEntry()> make) {
  const fs::path where = folder();
  if (where.empty()) return;
  const auto contents = [&]() -> std::optional<std::string> {
    try {
      std::string bytes = encode(make(), key);
      if (std::ssize(bytes) <= limit_bytes()) return bytes;
    } catch (const Error&) {
      // The program is built again next time.
    }
    return std::nullopt;
  };
  if (write_private_file(where / entry_name(key), contents)) evict(where);
}

}  // namespace detail

CacheInfo cache_info() {
  CacheInfo info{.folder = detail::folder(), .limit_bytes = detail::limit_bytes()};
  for (const detail::Stored& file : detail::list(info.folder)) {
    info.entries += file.finished ? 1 : 0;
    info.bytes += file.bytes;
  }
  return info;
}

std::int64_t clear_cache() {
  std::int64_t removed = 0;
  for (const detail::Stored& file : detail::list(detail::folder())) {
    std::error_code error;
    if (std::filesystem::remove(file.path, error) && file.finished) ++removed;
    if (error) throw Error(formatted("Could not remove {}: {}", file.path.string(), error.message()));
  }
  return removed;
}

}  // namespace gridloom
