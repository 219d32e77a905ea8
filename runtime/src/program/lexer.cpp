#include "program/lexer.hpp"

#include <algorithm>
#include <optional>

#include <gridloom/error.hpp>

#include "base/format.hpp"
#include "base/text.hpp"

namespace gridloom::detail {
namespace {

constexpr std::size_t npos = std::string_view::npos;

/// The length of a backslash and the line end that it escapes, or 0.
std::size_t continuation_length(std::string_view rest) {
  if (!rest.starts_with('\\') && !rest.starts_with("?\?/")) return 0;
  const std::size_t end = rest.find_first_not_of(" \t", rest[0] == '?' ? 3 : 1);
  return end != npos && rest[end] == '\n' ? end + 1 : 0;
}

/// The length of the comment that starts here: 0 if there is none, npos if it never ends.
std::size_t comment_length(std::string_view rest) {
  if (rest.starts_with("/*")) {
    const std::size_t end = rest.find("*/", 2);
    return end == npos ? npos : end + 2;
  }
  if (!rest.starts_with("//")) return 0;
  std::size_t at = 2;
  while (at < rest.size() && rest[at] != '\n') at += std::max<std::size_t>(1, continuation_length(rest.substr(at)));
  return at;
}

/// The length of the string or character literal that starts here. A quote that is never closed stands alone.
std::size_t literal_length(std::string_view rest) {
  if (rest[0] != '"' && rest[0] != '\'') return 1;
  for (std::size_t at = 1; at < rest.size() && rest[at] != '\n'; ++at) {
    if (rest[at] == rest[0]) return at + 1;
    if (rest[at] == '\\') ++at;
  }
  return 1;
}

/// The length of a # in any of its spellings, or 0.
std::size_t hash_length(std::string_view rest) {
  return rest.starts_with('#') ? 1 : rest.starts_with("%:") ? 2 : rest.starts_with("?\?=") ? 3 : 0;
}

/// The length of the directive that starts here. Its text goes to `clean`, if that is given.
std::size_t scan_directive(std::string_view rest, std::string* clean) {
  std::size_t at = 0;
  while (at < rest.size() && rest[at] != '\n') {
    const std::string_view here = rest.substr(at);
    std::string_view kept;
    if (const std::size_t comment = comment_length(here); comment != 0) {
      if (comment == npos) break;
      at += comment;
      kept = " ";
    } else if (const std::size_t continuation = continuation_length(here); continuation != 0) {
      at += continuation;
    } else {
      kept = here.substr(0, literal_length(here));
      at += kept.size();
    }
    if (clean != nullptr) *clean += kept;
  }
  return at;
}

std::size_t word_length(std::string_view rest) {
  return static_cast<std::size_t>(std::find_if_not(rest.begin(), rest.end(), is_word_character) - rest.begin());
}

constexpr std::string_view no_break_space = "\xC2\xA0";

/// Text that was pasted from a web page has no-break spaces, which compilers do not take. Strings keep theirs.
std::string with_plain_spaces(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const bool space = text.starts_with(no_break_space);
    const std::size_t length = space ? no_break_space.size() : text[0] == '"' ? literal_length(text) : 1;
    result += space ? " " : text.substr(0, length);
    text.remove_prefix(length);
  }
  return result;
}

bool is_utf8(std::string_view text) {
  while (!text.empty() && character_length(text) != 0) text.remove_prefix(character_length(text));
  return text.empty();
}

/// The index of the #endif of the conditional that `at` lies in, or tokens.size().
std::size_t end_of_conditional(Tokens tokens, std::size_t at) {
  for (int open = 1; at < tokens.size(); ++at) {
    const Branch branch = branch_of(tokens[at]);
    if (branch == Branch::first) ++open;
    if (branch == Branch::end && --open == 0) break;
  }
  return at;
}

}  // namespace

std::vector<Token> tokenize(std::string_view text) {
  std::vector<Token> tokens;
  int line = 1;
  bool line_start = true;
  while (!text.empty()) {
    std::size_t length = std::max(comment_length(text), continuation_length(text));
    if (length == npos) {
      tokens.push_back({Token::Kind::open_comment, text, line});
      break;
    }
    if (length == 0 && is_space(text[0])) {
      length = 1;
      line_start = line_start || text[0] == '\n';
    } else if (length == 0) {
      Token::Kind kind = Token::Kind::word;
      if (line_start && hash_length(text) != 0) {
        kind = Token::Kind::directive;
        length = scan_directive(text, nullptr);
      } else if (is_word_character(text[0])) {
        length = word_length(text);
      } else {
        length = literal_length(text);
        kind = length == 1 ? Token::Kind::symbol : Token::Kind::literal;
      }
      tokens.push_back({kind, text.substr(0, length), line});
      line_start = false;
    }
    line += static_cast<int>(std::count(text.begin(), text.begin() + length, '\n'));
    text.remove_prefix(length);
  }
  return tokens;
}

std::string with_insertions(std::string_view text, const Insertions& insertions) {
  std::string result;
  const char* copied = text.data();
  for (const auto& [at, inserted] : insertions) {
    result.append(copied, at).append(inserted);
    copied = at;
  }
  return result.append(copied, text.data() + text.size());
}

void for_each_level(std::string_view text, FunctionRef<void(Tokens)> visit) {
  const std::vector<Token> tokens = tokenize(text);
  visit(tokens);
  for (const Token& token : tokens) {
    if (token.kind != Token::Kind::directive) continue;
    const std::vector<Token> inside = tokenize(token.text.substr(hash_length(token.text)));
    if (!inside.empty() && inside[0].text != "pragma") visit(Tokens(inside).subspan(1));
  }
}

std::string on_one_line(Tokens tokens) {
  std::string text;
  const char* last_end = nullptr;
  for (const Token& token : tokens) {
    if (!text.empty() && token.text.data() != last_end) text += ' ';
    text += token.text;
    last_end = token.text.data() + token.text.size();
  }
  return text;
}

Branch branch_of(const Token& token) {
  if (token.kind != Token::Kind::directive) return Branch::none;
  const std::string name = parse_directive(token.text).name;
  if (name.starts_with("if")) return Branch::first;
  return name.starts_with("el") ? Branch::next : name == "endif" ? Branch::end : Branch::none;
}

std::size_t closing_bracket(Tokens tokens, std::size_t open) {
  struct Conditional {
    int before;
    std::optional<int> after{};  ///< The depth at the end of its first branch.
    bool has_else = false;
  };
  std::vector<Conditional> inside;
  int depth = 0;
  for (std::size_t at = open; at < tokens.size(); ++at) {
    const Branch branch = branch_of(tokens[at]);
    if (branch == Branch::first) {
      inside.push_back({depth});
    } else if (branch == Branch::next && inside.empty()) {
      at = end_of_conditional(tokens, at);  // Assume that the opening bracket's branch is taken.
    } else if (branch != Branch::none && !inside.empty()) {
      Conditional& last = inside.back();
      if (depth != last.after.value_or(depth) || (branch == Branch::end && !last.has_else && depth != last.before))
        break;
      last.after = depth;
      last.has_else = parse_directive(tokens[at].text).name == "else";
      if (branch == Branch::next) depth = last.before;
      if (branch == Branch::end) inside.pop_back();
    } else if (tokens[at].kind == Token::Kind::symbol) {
      if (contains("([{", tokens[at].text)) ++depth;
      if (contains(")]}", tokens[at].text) && --depth == 0) return inside.empty() ? at : tokens.size();
    }
  }
  return tokens.size();
}

std::vector<Definition> definitions_of(Tokens tokens, std::string_view name) {
  std::vector<Definition> found;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (!is(tokens, at, name) || !is(tokens, at + 1, "(")) continue;
    const std::size_t close = closing_bracket(tokens, at + 1);
    std::size_t body = close + 1;
    while (is(tokens, body, "__attribute__")) body = closing_bracket(tokens, body + 1) + 1;
    if (is(tokens, body, "{")) found.push_back({at + 1, close, body});
  }
  return found;
}

bool may_define(std::string_view text, std::string_view name) {
  const std::vector<Token> tokens = tokenize(text);
  return std::any_of(tokens.begin(), tokens.end(), [&](const Token& token) {
    if (token.kind != Token::Kind::directive) return token.text == name;
    const Directive directive = parse_directive(token.text);
    return directive.name == "define" && !directive.rest.starts_with("LOOM_") &&
           (contains(directive.rest, "##") || may_define("macro " + directive.rest, name));
  });
}

Directive parse_directive(std::string_view text) {
  std::string clean;
  scan_directive(text.substr(hash_length(text)), &clean);
  const std::string_view body = trim(clean);
  const std::size_t length = word_length(body);
  return {std::string(body.substr(0, length)), std::string(trim(body.substr(length)))};
}

std::string line_directive(int line, std::string_view file) {
  std::string text = formatted("#line {} \"", line);
  while (!file.empty()) {
    const std::size_t length = file[0] >= '\0' && file[0] < ' ' ? 0 : character_length(file);
    // Only what must be is escaped, as some drivers keep the backslash. Two question marks may start a trigraph.
    if (file[0] == '"' || file[0] == '\\' || (file[0] == '?' && text.back() == '?')) text += '\\';
    text += length == 0 ? "_" : file.substr(0, length);
    file.remove_prefix(std::max<std::size_t>(1, length));
  }
  return text + "\"\n";
}

std::string normalize(std::string_view bytes, std::string_view name) {
  // Some tools end a file with a NUL or with Ctrl-Z.
  while (!bytes.empty() && (bytes.back() == '\0' || bytes.back() == '\x1A')) bytes.remove_suffix(1);
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF") || bytes.find('\0') != npos) {
    throw BuildError(formatted("{}: this is UTF-16 or binary data, not source text; save it as UTF-8", name));
  }
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  const bool latin1 = !is_utf8(bytes);
  std::string text;
  text.reserve(bytes.size() + 1);
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    const auto byte = static_cast<unsigned char>(bytes[at]);
    if (byte == '\r') {
      if (!bytes.substr(at + 1).starts_with('\n')) text += '\n';
    } else if (latin1 && byte >= 0x80U) {
      text += static_cast<char>(0xC0U | (byte >> 6U));
      text += static_cast<char>(0x80U | (byte & 0x3FU));
    } else {
      text += bytes[at];
    }
  }
  if (!text.ends_with('\n')) text += '\n';
  return contains(text, no_break_space) ? with_plain_spaces(text) : text;
}

}  // namespace gridloom::detail
