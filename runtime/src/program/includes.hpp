/// \file
/// Points the includes of a user's program at copies of the files that they name, in every branch of every #if.
///
/// Where macros choose the name, the text makes the build fail with their expansion in its log. The next text holds
/// that answer, and asks the next question.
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
  std::set<std::string, std::less<>> macros;  ///< That it defines, undefines or asks for with #ifdef.
};

/// Appends the program to the first text, and its files to the others. Each program of one build has its own number.
ProgramContents append_program(SourceFiles& program, std::size_t number, const Answers& answers, Texts& texts);

/// The same for two programs only if they mean the same on every device. `texts` are those for one device.
std::string fingerprint(const SourceFiles& program, const Texts& texts);

/// Takes the first answer in a log, if there is one. Those after it may depend on the file that it names.
bool learn_expansion(std::string_view log, Answers& answers);

}  // namespace gridloom::detail
