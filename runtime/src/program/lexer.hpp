/// \file
/// Just enough of OpenCL C's lexical rules to find directives and kernels.
#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/function_ref.hpp"

namespace gridloom::detail {

struct Token {
  enum class Kind {
    word,  ///< An identifier or a number.
    literal,
    symbol,        ///< One character.
    directive,     ///< From its # to the end of its last line.
    open_comment,  ///< A comment that never ends.
  };

  Kind kind;
  std::string_view text;
  int line;  ///< From 1.
};

/// The tokens of text whose lines end in \n, without comments. They point into `text`.
std::vector<Token> tokenize(std::string_view text);

using Tokens = std::span<const Token>;

inline bool is(Tokens tokens, std::size_t at, std::string_view text) {
  return at < tokens.size() && tokens[at].text == text;
}

/// Visits the text's tokens, and then those inside each directive but #pragma, after the directive's name.
void for_each_level(std::string_view text, FunctionRef<void(Tokens)> visit);

/// Their text, without comments or line ends.
std::string on_one_line(Tokens tokens);

/// Which part of a conditional a token is: #if and its like, #elif or #else, or #endif.
enum class Branch { none, first, next, end };
Branch branch_of(const Token& token);

/// The index of the bracket that closes tokens[open]. It is tokens.size() if there is none, or if that depends on
/// which branch of an #if is taken.
std::size_t closing_bracket(Tokens tokens, std::size_t open);

/// A function's definition: the indices of the brackets around its parameters and its body.
struct Definition {
  std::size_t open;
  std::size_t close;
  std::size_t body;
};
std::vector<Definition> definitions_of(Tokens tokens, std::string_view name);

/// Whether the name appears in the text as a token, or could be formed by token pasting.
bool may_define(std::string_view text, std::string_view name);

/// Text to insert, by the place in the source that it goes before.
using Insertions = std::map<const char*, std::string>;
std::string with_insertions(std::string_view text, const Insertions& insertions);

/// A directive's name and what follows it, without comments or continuations.
struct Directive {
  std::string name;
  std::string rest;
};
Directive parse_directive(std::string_view text);

/// A complete #line directive, with its newline.
std::string line_directive(int line, std::string_view file);

/// A file's bytes as UTF-8 with \n line ends, a final one included. Throws BuildError for UTF-16 or binary data.
std::string normalize(std::string_view bytes, std::string_view name);

}  // namespace gridloom::detail
