#include "program/names.hpp"

#include <algorithm>
#include <vector>

#include "base/text.hpp"
#include "program/lexer.hpp"

namespace gridloom::detail {
namespace {

bool is_one_of(Tokens tokens, std::size_t at, std::string_view symbols) {
  return at < tokens.size() && tokens[at].kind == Token::Kind::symbol && contains(symbols, tokens[at].text);
}

/// Whether the brace at `at` opens the body of a `keyword`, such as struct.
bool opens_body_of(Tokens tokens, std::size_t at, std::string_view keyword) {
  if (!is(tokens, at, "{")) return false;
  if (is(tokens, at - 1, keyword)) return true;
  if (at > 0 && tokens[at - 1].kind == Token::Kind::word) --at;
  if (is(tokens, at - 1, ")") && is(tokens, at - 2, ")")) {
    while (at > 0 && !is(tokens, at, "__attribute__") && !is_one_of(tokens, at - 1, ";{}")) --at;
  }
  return is(tokens, at - 1, keyword);
}

bool is_accessed(Tokens tokens, std::size_t at) {
  return is(tokens, at - 1, ".") || (is(tokens, at - 1, ">") && is(tokens, at - 2, "-"));
}

}  // namespace

Names file_scope_names(std::string_view text, const Names& macros) {
  const std::vector<Token> tokens = tokenize(text);
  Names names;
  std::vector<int> depths_at_if;
  int depth = 0;
  bool in_initializer = false;
  bool in_enum = false;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const Branch branch = branch_of(tokens[at]);
    if (branch == Branch::first) depths_at_if.push_back(depth);
    if (branch == Branch::next && !depths_at_if.empty()) depth = depths_at_if.back();
    if (branch == Branch::end && !depths_at_if.empty()) depths_at_if.pop_back();
    if (depth == 0 && is_one_of(tokens, at, "=,;")) in_initializer = is(tokens, at, "=");
    if (depth == 0) in_enum = opens_body_of(tokens, at, "enum");
    depth += is_one_of(tokens, at, "([{") ? 1 : is_one_of(tokens, at, ")]}") ? -1 : 0;

    const std::string_view word = tokens[at].text;
    if (!is_identifier(word) || word.starts_with("__") || word.starts_with("LOOM_") || word.starts_with("loom_") ||
        contains(" struct union enum typeof asm _Static_assert _Pragma _Alignas ", ' ' + std::string(word) + ' ')) {
      continue;
    }
    const bool declarator = is_one_of(tokens, at + 1, "=;,[{") || (is(tokens, at + 1, "(") && !macros.contains(word));
    if (depth == 0 ? declarator && !in_initializer : depth == 1 && in_enum && is_one_of(tokens, at - 1, "{,"))
      names.emplace(word);
  }
  return names;
}

Names member_names(std::string_view text) {
  Names names;
  for_each_level(text, [&](Tokens tokens) {
    for (std::size_t at = 0; at < tokens.size(); ++at) {
      if (is_accessed(tokens, at)) names.emplace(tokens[at].text);
    }
  });
  return names;
}

std::string with_prefix(std::string_view text, const Names& names, std::string_view prefix) {
  Insertions insertions;
  for_each_level(text, [&](Tokens tokens) {
    std::vector<bool> lists_members;  // For each open bracket.
    for (std::size_t at = 0; at < tokens.size(); ++at) {
      if (is_one_of(tokens, at, "([{")) {
        lists_members.push_back(opens_body_of(tokens, at, "struct") || opens_body_of(tokens, at, "union") ||
                                is(tokens, at - 1, "__builtin_offsetof"));
      }
      if (is_one_of(tokens, at, ")]}") && !lists_members.empty()) lists_members.pop_back();
      const bool listed = !lists_members.empty() && lists_members.back() && !is(tokens, at - 1, "(") &&
                          (is_one_of(tokens, at + 1, ";,[)") || is(tokens, at + 1, "__attribute__"));
      if (names.contains(tokens[at].text) && !listed && !is_accessed(tokens, at))
        insertions[tokens[at].text.data()] = prefix;
    }
  });
  return with_insertions(text, insertions);
}

}  // namespace gridloom::detail
