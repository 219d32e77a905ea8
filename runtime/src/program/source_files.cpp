#include "program/source_files.hpp"

#include <algorithm>
#include <atomic>
#include <cerrno>

#include <gridloom/error.hpp>

#include "base/format.hpp"
#include "base/text.hpp"
#include "program/lexer.hpp"
#include "program/library_files.hpp"
#include "program/loop_edits.hpp"

namespace gridloom::detail {
namespace {

namespace fs = std::filesystem;

std::atomic<std::uint64_t> programs_made;

fs::path without_links(const fs::path& path) {
  std::error_code error;
  const fs::path canonical = fs::canonical(path, error);
  return error ? path : canonical;
}

}  // namespace

std::string define_directives(std::span<const Define> defines) {
  std::string text;
  for (const Define& define : defines) text += formatted("#define {} {}\n", define.name(), define.text());
  return text;
}

SourceFiles::SourceFiles(const BuildOptions& options) : serial_(++programs_made), include_dirs_(options.include_dirs) {
  std::error_code error;
  working_folder_ = fs::current_path(error);
  const auto add_root = [&](const char* name, std::string_view text) {
    roots_.push_back(add(formatted("root {}", roots_.size()), {.name = name, .folder = working_folder_}, text));
    if (!roots_.back()->problem.empty()) throw BuildError(roots_.back()->problem);
  };
  if (!options.defines.empty()) add_root("<defines>", define_directives(options.defines));
  for (const std::string& declaration : options.declarations) add_root("<declarations>", declaration);
}

SourceFiles::SourceFiles(const fs::path& file, const BuildOptions& options) : SourceFiles(options) {
  set_main(*read(file.empty() ? file : working_folder_ / file, file.string(), 0));
}

SourceFiles::SourceFiles(EmbeddedFiles files, std::string_view name, const BuildOptions& options)
    : SourceFiles(options) {
  std::string names;
  for (const EmbeddedFile& file : files) {
    embedded_.emplace(file.name, file.text);
    names += formatted("{}{}", names.empty() ? "" : ", ", file.name);
  }
  const SourceFile* file = embedded(name);
  if (file == nullptr) throw BuildError(formatted("No embedded file is called {}. There are: {}", name, names));
  set_main(*file);
}

SourceFiles::SourceFiles(std::string_view text, const BuildOptions& options) : SourceFiles(options) {
  set_main(*add("text", {.name = "<source>", .folder = working_folder_}, text));
}

void SourceFiles::set_main(const SourceFile& file) {
  if (!file.problem.empty()) throw BuildError(file.problem);
  roots_.push_back(&file);
}

const SourceFile* SourceFiles::add(const std::string& key, SourceFile file, std::string_view bytes) {
  if ((bytes_ += std::ssize(bytes)) > max_source_bytes) {
    throw BuildError(
        formatted("{}: with this file, the source is over the limit of {}", file.name, byte_count(max_source_bytes)));
  }
  if (file.identity.empty()) file.identity = key;
  try {
    file.text = refuse_unportable_loops(normalize(bytes, file.name));
  } catch (const BuildError& error) {
    file.problem = error.what();
  }
  return &files_.emplace(key, std::move(file)).first->second;
}

const SourceFile* SourceFiles::read(const fs::path& path, std::string name, std::size_t next_dir) {
  // Resolve links in the folder only: a linked file's includes are relative to the link, not to its target.
  const fs::path folder = without_links(path.parent_path());
  const std::string key = formatted("{} {}", next_dir, (folder / path.filename()).string());
  if (const auto found = files_.find(key); found != files_.end()) return &found->second;
  SourceFile file{
      .name = std::move(name), .identity = without_links(path).string(), .folder = folder, .next_dir = next_dir};
  const std::optional<std::string> bytes = read_file(path, max_source_bytes);
  if (!bytes) {
    const int cause = errno;
    file.problem = formatted("Could not read {}: {}", file.name,
                             cause == EFBIG ? "it is over the limit of " + byte_count(max_source_bytes)
                                            : std::generic_category().message(cause));
  }
  return add(key, std::move(file), bytes ? std::string_view(*bytes) : "");
}

const SourceFile* SourceFiles::embedded(const fs::path& path) {
  const std::string name = path.lexically_normal().generic_string();
  const std::string key = "embedded " + name;
  if (const auto found = files_.find(key); found != files_.end()) return &found->second;
  const auto text = embedded_.find(name);
  if (text == embedded_.end()) return nullptr;
  return add(key, {.place = SourceFile::Place::embedded, .name = name, .folder = fs::path(name).parent_path()},
             text->second);
}

const SourceFile* SourceFiles::library(const fs::path& path) {
  const std::string name = path.lexically_normal().generic_string();
  const std::string key = "library " + name;
  if (const auto found = files_.find(key); found != files_.end()) return &found->second;
  std::optional<std::string> text = library_file(name);
  if (!text) return nullptr;
  SourceFile file{.place = SourceFile::Place::library, .name = name, .identity = key, .text = std::move(*text)};
  return &files_.emplace(key, std::move(file)).first->second;
}

const SourceFile* SourceFiles::look_for(const SourceFile& from, const std::string& name, Search search) {
  const auto on_disk = [&](const fs::path& folder, const fs::path& shown, std::size_t next_dir) -> const SourceFile* {
    std::error_code error;
    return fs::is_regular_file(folder / name, error) ? read(folder / name, (shown / name).string(), next_dir) : nullptr;
  };
  const SourceFile* file = nullptr;
  if (search == Search::beside) {
    file = from.place == SourceFile::Place::embedded
               ? embedded(from.folder / name)
               : on_disk(from.folder, fs::path(from.name).parent_path(), from.next_dir);
  }
  if (file == nullptr) file = library(name);
  if (file == nullptr && from.place == SourceFile::Place::embedded && search != Search::next_folder)
    file = embedded(name);
  for (std::size_t k = search == Search::next_folder ? from.next_dir : 0; k < include_dirs_.size(); ++k) {
    if (file == nullptr) file = on_disk(working_folder_ / include_dirs_[k], include_dirs_[k], k + 1);
  }
  if (file == nullptr && fs::path(name).is_absolute()) file = on_disk({}, {}, 0);
  return file;
}

std::vector<const SourceFile*> SourceFiles::users_files() {
  const std::scoped_lock lock(mutex_);
  std::vector<const SourceFile*> found;
  for (const auto& [key, file] : files_) {
    if (file.place != SourceFile::Place::library) found.push_back(&file);
  }
  return found;
}

const SourceFile* SourceFiles::find(const SourceFile& from, const std::string& name, Search search) {
  const std::scoped_lock lock(mutex_);
  const std::tuple key(&from, name, search);
  if (const auto found = searches_.find(key); found != searches_.end()) return found->second;
  std::string path = name;
  std::replace(path.begin(), path.end(), '\\', '/');
  return searches_[key] = look_for(from, path, search);
}

}  // namespace gridloom::detail
