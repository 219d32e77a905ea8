/// \file
/// Points the includes of a user's program at copies of the files that they name, in every branch of every #if.
///
/// Only the driver can expand macros. So where a macro names the file, the generated text fails to build on purpose,
/// and prints the expansion in the log. The next attempt uses that answer, and may ask about the next such include.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "program/source.hpp"
#include "program/source_files.hpp"

namespace gridloom::detail {

/// What a program may bring into a build, in any branch.
struct ProgramContents {
  std::vector<const SourceFile*> files;
  std::set<std::string> library_files;        ///< By name.
  std::set<std::string, std::less<>> macros;  ///< Those that it defines, undefines or tests with #ifdef.
};

/// Appends the program's main text to texts[0], and its included files to `texts`. `number` tells the programs of one
/// build apart.
ProgramContents append_program(SourceFiles& program, std::size_t number, const Answers& answers, Texts& texts);

/// A hash that two programs share only if they mean the same on every device. `texts` are the program's texts for any
/// one device.
std::string fingerprint(const SourceFiles& program, const Texts& texts);

/// Adds the first macro expansion in a log to `answers`, and returns whether there was one. Later ones are ignored, as
/// they may depend on the file that the first names.
bool learn_expansion(std::string_view log, Answers& answers);

}  // namespace gridloom::detail
