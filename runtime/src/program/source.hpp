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

/// The text that a driver is given, followed by the files that it may include, which are called by their index.
using Texts = std::vector<std::string>;

/// Stands in Texts for the folder that will hold them. No source has this character.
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
};

/// These throw BuildError for a file that cannot be read. A bad include becomes an #error in the text instead, since
/// only the compiler knows whether its line counts.
Source source_from_file(const std::filesystem::path& file, const BuildOptions& options);
Source source_from_embedded(EmbeddedFiles files, std::string_view name, const BuildOptions& options);
Source source_from_string(std::string_view text, const BuildOptions& options);

/// The library's own code, which includes only the library's files.
Source source_from_text(std::string_view text, std::string name, const BuildOptions& options,
                        std::vector<Call> calls = {});

/// What the logs of failed builds have told about a source.
struct Answers {
  /// For each place where macros choose a file: what they expanded to, each time that the driver came by.
  std::map<std::string, std::vector<std::string>> expansions;
  /// Names that must be renamed in each called program (true), or must not be (false), whatever its text suggests.
  std::map<std::string, bool, std::less<>> renamed;
};

/// Texts that the answers do not settle fail to build, with a log for learn().
Texts write_out(const Source& source, const Answers& answers);

/// Whether a failed build's log has added to the answers, so that another build is worth trying.
bool learn(const Source& source, std::string_view log, Answers& answers);

}  // namespace gridloom::detail
