/// \file
/// Finds and reads the files of a user's program.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include <gridloom/build_options.hpp>

namespace gridloom::detail {

inline constexpr std::int64_t max_source_bytes = std::int64_t{64} << 20;

struct SourceFile {
  enum class Place : std::uint8_t { disk, embedded, library };

  Place place = Place::disk;
  std::string name;                ///< For messages and __FILE__.
  std::string identity{};          ///< The same for every path to one file.
  std::filesystem::path folder{};  ///< Where its quoted includes are looked for first.
  std::size_t next_dir = 0;        ///< The first of the include folders that #include_next looks in.
  std::string text{};              ///< Normalized, and with the edits that every driver gets.
  std::string problem{};           ///< Why there is no text.
};

/// Where a search for an include starts.
enum class Search : std::uint8_t { beside, folders, next_folder };

/// The files of one program. Reads and searches are cached, so later changes on disk do not affect the program.
class SourceFiles {
 public:
  /// These throw BuildError if there is no such main file, or it is not text.
  SourceFiles(const std::filesystem::path& file, const BuildOptions& options);
  SourceFiles(EmbeddedFiles files, std::string_view name, const BuildOptions& options);
  SourceFiles(std::string_view text, const BuildOptions& options);

  /// The defines, the declarations and the main file.
  [[nodiscard]] const std::vector<const SourceFile*>& roots() const { return roots_; }
  [[nodiscard]] const SourceFile& main() const { return *roots_.back(); }
  /// A number that is unique to this program within the process.
  [[nodiscard]] std::uint64_t serial() const { return serial_; }

  /// Those read so far, but for the library's.
  std::vector<const SourceFile*> users_files();

  /// Null if there is none. Throws BuildError once the files together are over the limit.
  const SourceFile* find(const SourceFile& from, const std::string& name, Search search);

 private:
  explicit SourceFiles(const BuildOptions& options);

  void set_main(const SourceFile& file);
  const SourceFile* add(const std::string& key, SourceFile file, std::string_view bytes);
  const SourceFile* read(const std::filesystem::path& path, std::string name, std::size_t next_dir);
  const SourceFile* embedded(const std::filesystem::path& path);
  const SourceFile* library(const std::filesystem::path& path);
  const SourceFile* look_for(const SourceFile& from, const std::string& name, Search search);

  std::uint64_t serial_;
  std::vector<std::filesystem::path> include_dirs_;
  std::filesystem::path working_folder_;
  std::map<std::string, std::string> embedded_;
  std::vector<const SourceFile*> roots_;

  std::mutex mutex_;
  std::int64_t bytes_ = 0;
  std::map<std::string, SourceFile> files_;
  std::map<std::tuple<const SourceFile*, std::string, Search>, const SourceFile*> searches_;
};

std::string define_directives(std::span<const Define> defines);

}  // namespace gridloom::detail
