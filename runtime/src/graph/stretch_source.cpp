#include "graph/stretch_source.hpp"

#include <algorithm>
#include <set>

#include "base/format.hpp"
#include "base/text.hpp"
#include "program/lexer.hpp"
#include "program/library_files.hpp"

namespace gridloom::detail::graph {
namespace {

using Names = std::set<std::string, std::less<>>;

std::size_t end_of_word(std::string_view text, std::size_t at) {
  while (at < text.size() && is_word_character(text[at])) ++at;
  return at;
}

/// The library's macros that a text defines, and its other names that occur outside any braces. Users' structs and
/// their guards are left out, since steps may share those.
Names outermost_names(std::string_view text) {
  const std::vector<Token> tokens = tokenize(text);
  Names names;
  int depth = 0;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    depth += is(tokens, at, "{") ? 1 : is(tokens, at, "}") ? -1 : 0;
    if (token.kind == Token::Kind::directive) {
      const Directive directive = parse_directive(token.text);
      const std::string_view rest = trim(directive.rest);
      if (directive.name == "define" && !rest.starts_with("LOOM_STRUCT_"))
        names.emplace(rest.substr(0, end_of_word(rest, 0)));
    } else if (depth == 0 && token.text.starts_with("loom_") && !is(tokens, at - 1, "struct")) {
      names.emplace(token.text);
    }
  }
  return names;
}

/// The text with a suffix for each name that it declares, but for the shared ones.
std::string with_own_names(std::string_view text, const Names& shared, std::string_view suffix) {
  const Names declared = outermost_names(text);
  std::string result;
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view word = text.substr(at, std::max(at + 1, end_of_word(text, at)) - at);
    result += word;
    if (word.size() > 1 && declared.contains(word) && !shared.contains(word)) result += suffix;
    at += word.size();
  }
  return result;
}

}  // namespace

std::string stretch_source(std::span<const StepCode* const> kinds, std::string_view written) {
  std::string text = "#include <algorithms/lambda.cl>\n#include <algorithms/stretch_step.cl>\n";
  for (const StepCode* kind : kinds) {
    for (std::string_view rest = kind->includes; !rest.empty();) {
      const std::string_view line = rest.substr(0, rest.find('\n') + 1);
      if (!contains(text, line)) text += line;
      rest.remove_prefix(line.size());
    }
  }
  const Names shared = outermost_names(with_library_files(text, "<generated>"));
  std::string cases;
  for (std::size_t number = 0; number < kinds.size(); ++number) {
    const std::string suffix = formatted("_kind{}", number);
    text += with_own_names(with_library_files(kinds[number]->text, "<generated>"), shared, suffix);
    cases += formatted(" X({}, loom_take_part{})", number, suffix);
  }
  std::string buffers;
  for (std::size_t number = 0; number < written.size(); ++number)
    buffers += formatted(" X({}, b{})", written[number] == 'w' ? "char" : "const char", number);
  return formatted("{}#define LOOM_KINDS(X){}\n#define LOOM_BUFFERS(X){}\n#include <algorithms/stretch.cl>\n", text,
                   cases, buffers);
}

}  // namespace gridloom::detail::graph
