/// \file
/// What a program is made of, and the texts that a driver gets for it. The driver alone evaluates conditionals and
/// macros. Drivers disagree on -I and -D, so they get neither.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <gridloom/build_options.hpp>

namespace gridloom::detail {

class SourceFiles;

/// Element 0 is the text passed to the driver. The others are the files that it may include, each named by its index.
using Texts = std::vector<std::string>;

/// A placeholder in Texts for the path of the temporary include folder. No source contains a NUL.
inline constexpr char folder_mark = '\0';

bool mention(const Texts& texts, std::string_view part);

/// A function of a user's program that generated code calls. The code has only a prototype of the wrapper.
struct Call {
  std::shared_ptr<SourceFiles> program;
  std::string function;
  std::string wrapper;
  std::string result;
  std::vector<std::string> parameters;
};

struct Source {
  std::string name;                      ///< For messages.
  Texts texts{""};                       ///< The library's part, which comes first.
  std::shared_ptr<SourceFiles> files{};  ///< A user's program, if it is one.
  std::vector<Call> calls{};
  bool has_users_code = true;
  bool drivers_math = false;  ///< The names of <gridloom/math.cl> stand for the driver's functions.
};

/// These throw BuildError for a file that cannot be read. A bad include becomes an #error in the text instead, since
/// only the compiler knows whether its line counts.
Source source_from_file(const std::filesystem::path& file, const BuildOptions& options);
Source source_from_embedded(EmbeddedFiles files, std::string_view name, const BuildOptions& options);
Source source_from_string(std::string_view text, const BuildOptions& options);

/// The library's own code, which includes only the library's files.
Source source_from_text(std::string_view text, std::string name, const BuildOptions& options,
                        std::vector<Call> calls = {});

/// Facts about a source that only the driver's preprocessor knows, learned from the logs of failed builds.
struct Answers {
  /// For each place where macros name an included file: their expansion on each visit by the preprocessor.
  std::map<std::string, std::vector<std::string>> expansions;
  /// Names that must be renamed in each called program (true), or must not be (false), whatever its text suggests.
  std::map<std::string, bool, std::less<>> renamed;
};

/// Generates the texts to build. If an answer is still missing, they fail to build, with a log for learn().
Texts write_out(const Source& source, const Answers& answers);

/// Whether a failed build's log has added to the answers, so that another build is worth trying.
bool learn(const Source& source, std::string_view log, Answers& answers);

}  // namespace gridloom::detail
