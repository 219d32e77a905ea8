#include "program/include_folder.hpp"

#include <algorithm>
#include <random>

#include <gridloom/error.hpp>

#include "base/format.hpp"
#include "base/private_file.hpp"
#include "base/text.hpp"
#include "program/disk_cache.hpp"

namespace gridloom::detail {
namespace {

namespace fs = std::filesystem;

std::string with_folder(std::string_view text, std::string_view folder) {
  std::string result;
  for (std::size_t mark = 0; (mark = text.find(folder_mark)) != std::string_view::npos; text.remove_prefix(mark + 1))
    result.append(text.substr(0, mark)).append(folder);
  return result.append(text);
}

/// An #include has no escapes, and two question marks may start a trigraph.
bool can_be_included(std::string_view path) {
  return !contains(path, "??") &&
         std::none_of(path.begin(), path.end(), [](char c) { return c == '"' || c == '\\' || (c >= '\0' && c < ' '); });
}

}  // namespace

IncludeFolder::IncludeFolder(const Texts& texts, std::string_view name) {
  if (texts.size() > 1) {
    std::error_code error;
    if (!fill(fs::temp_directory_path(error), texts) && !fill(cache_folder(), texts) && !fill("/tmp", texts)) {
      throw BuildError(formatted(
          "{}: the compiler needs copies of its includes, and no temporary folder can be written. Set TMPDIR to a "
          "folder whose path has no quotes or backslashes",
          name));
    }
  }
  text_ = with_folder(texts[0], spelling_);
}

IncludeFolder::~IncludeFolder() { remove(); }

void IncludeFolder::remove() {
  std::error_code ignored;
  if (!folder_.empty()) fs::remove_all(folder_, ignored);
  folder_.clear();
}

bool IncludeFolder::fill(const fs::path& parent, const Texts& texts) {
  std::error_code error;
  std::random_device random;
  const fs::path folder = fs::absolute(parent / formatted("gridloom-{:08x}{:08x}", random(), random()), error);
  const std::u8string utf8 = folder.generic_u8string();
  spelling_.assign(utf8.begin(), utf8.end());
  if (parent.empty() || error || !can_be_included(spelling_) || !fs::create_directory(folder, error)) return false;
  folder_ = folder;
  // Whoever could write here could put code into the build.
  fs::permissions(folder, fs::perms::owner_all, error);
  bool whole = !error && fs::is_empty(folder, error);
  for (std::size_t k = 1; whole && k < texts.size(); ++k) {
    whole = write_private_file(folder / formatted("{}.cl", k),
                               [&] { return std::optional(with_folder(texts[k], spelling_)); });
  }
  if (!whole) remove();
  return whole;
}

}  // namespace gridloom::detail
