#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include <gridloom/build_options.hpp>

namespace gridloom::detail {

/// A program's text with its defines and includes in place. Drivers disagree on -I, -D and #line, so they get none.
struct Source {
  /// From line `first` of the text on, the lines are those of `file` from `line` on.
  struct Origin {
    int first;
    std::string file;
    int line;
  };

  std::string name;  ///< For messages.
  std::string text;
  std::vector<Origin> origins;
};

/// These throw BuildError for a file that cannot be read. A bad include becomes an #error in the text instead, since
/// only the compiler knows whether its line counts.
Source source_from_file(const std::filesystem::path& file, const BuildOptions& options);
Source source_from_embedded(EmbeddedFiles files, std::string_view name, const BuildOptions& options);
Source source_from_text(std::string_view text, std::string name, const BuildOptions& options);

/// A driver's log in the user's files and lines. The driver saw `prelude_lines` more lines before the text.
std::string translate_log(const Source& source, std::string_view log, int prelude_lines);

}  // namespace gridloom::detail
