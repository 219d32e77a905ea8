#include "program/called_programs.hpp"

#include <algorithm>
#include <utility>

#include "base/format.hpp"
#include "base/text.hpp"
#include "program/includes.hpp"
#include "program/lexer.hpp"
#include "program/library_files.hpp"
#include "program/names.hpp"

namespace gridloom::detail {
namespace {

/// The prefix of the include guard around a struct from declaration(). The lambda and all its programs share such a
/// struct, so it is never renamed.
constexpr std::string_view struct_guard = "LOOM_STRUCT_";

/// A clashing name becomes this prefix, the program's number, an underscore and the original name.
constexpr std::string_view renamed_prefix = "loom_program";

/// Resets the pragmas before each program, whatever the previous one changed.
constexpr std::string_view first_pragmas =
    "#pragma pack()\n#if LOOM_FP64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#endif\n"
    "#if LOOM_FAST_MATH\n#pragma OPENCL FP_CONTRACT DEFAULT\n#else\n#pragma OPENCL FP_CONTRACT OFF\n#endif\n";

std::vector<SourceFiles*> programs_of(std::span<const Call> calls) {
  std::vector<SourceFiles*> programs;
  for (const Call& call : calls) {
    if (std::find(programs.begin(), programs.end(), call.program.get()) == programs.end())
      programs.push_back(call.program.get());
  }
  return programs;
}

/// The prototype makes a wrong signature an error, where a call would convert silently.
std::string wrapper(const Call& call) {
  std::string parameters;
  std::string arguments;
  for (std::size_t k = 0; k < call.parameters.size(); ++k) {
    parameters += formatted("{}{} loom_argument_{}", k == 0 ? "" : ", ", call.parameters[k], k);
    arguments += formatted("{}loom_argument_{}", k == 0 ? "" : ", ", k);
  }
  return formatted("{0} {1}({2});\nstatic {0} {3}({2}) {{ {4}{1}({5}); }}\n", call.result, call.function,
                   parameters.empty() ? "void" : parameters, call.wrapper, call.result == "void" ? "" : "return ",
                   arguments);
}

/// Returns the file-scope names that this program shares with an earlier one, and adds the rest to `taken`.
Names clashing_names(const ProgramContents& contents, const Answers& answers, bool is_first, Names& taken) {
  Names own;
  for (const SourceFile* file : contents.files) own.merge(file_scope_names(file->text, contents.macros));
  Names clashing;
  for (const std::string& name : own) {
    if (!taken.insert(name).second && !contents.macros.contains(std::string(struct_guard) + name))
      clashing.insert(name);
  }
  for (const auto& [name, renamed] : answers.renamed) {
    if (renamed && !is_first) clashing.insert(name);
    if (!renamed) clashing.erase(name);
  }
  return clashing;
}

/// The first name in quotes after `phrase`, without `struct` or the like.
std::string_view quoted_after(std::string_view line, std::string_view phrase) {
  const std::size_t open = line.find('\'', line.find(phrase));
  if (open == std::string::npos) return {};
  std::string_view name = line.substr(open + 1, line.find('\'', open + 1) - open - 1);
  for (const std::string_view keyword : {"struct ", "union ", "enum "}) {
    if (name.starts_with(keyword)) name.remove_prefix(keyword.size());
  }
  return is_identifier(name) ? name : std::string_view();
}

}  // namespace

void append_called_programs(std::span<const Call> calls, const Answers& answers, Texts& texts) {
  const std::vector<SourceFiles*> programs = programs_of(calls);
  const std::size_t start = texts[0].size();
  std::set<std::string> headers;
  Names taken;
  for (std::size_t number = 0; number < programs.size(); ++number) {
    std::string before = std::exchange(texts[0], {}) + line_directive(1, "<calls>") + std::string(first_pragmas);
    const std::size_t first_file = texts.size();
    ProgramContents contents = append_program(*programs[number], number, answers, texts);
    headers.merge(contents.library_files);
    texts[0] += line_directive(1, "<calls>");
    for (const Call& call : calls) texts[0] += call.program.get() == programs[number] ? wrapper(call) : "";

    // Renaming by #define also catches names made by token pasting. But it would rename members of shared structs too,
    // and clash with a macro of the same name, so those names are edited in the text instead.
    Names by_macro = clashing_names(contents, answers, number == 0, taken);
    Names in_place;
    const auto each_text = [&](const auto& visit) {
      visit(texts[0]);
      std::for_each(texts.begin() + static_cast<std::ptrdiff_t>(first_file), texts.end(), visit);
    };
    const std::string prefix = formatted("{}{}_", renamed_prefix, number);
    if (!by_macro.empty()) {
      Names others = contents.macros;
      each_text([&](const std::string& text) { others.merge(member_names(text)); });
      for (const std::string& name : others) in_place.insert(by_macro.extract(name));
      each_text([&](std::string& text) { text = with_prefix(text, in_place, prefix); });
    }

    if (number + 1 < programs.size()) {
      before += "#pragma float_control(push)\n";
      texts[0] += "#pragma float_control(pop)\n";
    }
    // Popping also brings back the driver's own macros.
    contents.macros.insert(by_macro.begin(), by_macro.end());
    for (const std::string& name : contents.macros) {
      if (number + 1 == programs.size() || name.starts_with(struct_guard)) continue;
      before += formatted("#pragma push_macro(\"{}\")\n", name);
      texts[0] += formatted("#pragma pop_macro(\"{}\")\n", name);
    }
    for (const std::string& name : by_macro) before += formatted("#undef {0}\n#define {0} {1}{0}\n", name, prefix);
    texts[0].insert(0, before);
  }
  // The programs share gridloom's headers, which must therefore come before the macros of any.
  if (programs.size() < 2) return;
  std::string shared;
  for (const std::string& name : headers)
    shared += name.find("/detail/") == std::string::npos ? library_file(name).value() : "";
  texts[0].insert(start, shared);
}

bool learn_names(std::span<const Call> calls, std::string_view log, Answers& answers) {
  if (programs_of(calls).size() < 2) return false;
  bool learned = false;
  while (!log.empty()) {
    const std::string_view line = log.substr(0, log.find('\n'));
    log.remove_prefix(std::min(log.size(), line.size() + 1));
    for (const char* phrase : {"redefinition of '", "redefinition of enumerator '", "conflicting types for '",
                               "static declaration of '", "different types ('struct ", "different types ('union "}) {
      const std::string_view name = quoted_after(line, phrase);
      if (!name.empty() && !name.starts_with(renamed_prefix)) learned |= answers.renamed.emplace(name, true).second;
    }
    // A renamed name is undeclared: the program declares it only in a skipped #if branch, such as one for the host's
    // compiler, and otherwise means the built-in. Stop renaming it.
    for (const char* phrase : {"undeclared identifier '", "unknown type name '", "implicit declaration of function '",
                               "undeclared function '", "Unresolved extern function '"}) {
      const std::string_view name = quoted_after(line, phrase);
      const std::size_t underscore = name.find('_', renamed_prefix.size());
      if (!name.starts_with(renamed_prefix) || underscore == std::string::npos) continue;
      learned |= std::exchange(answers.renamed.emplace(name.substr(underscore + 1), true).first->second, false);
    }
  }
  return learned;
}

}  // namespace gridloom::detail
