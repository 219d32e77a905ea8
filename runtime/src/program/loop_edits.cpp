#include "program/loop_edits.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "base/format.hpp"
#include "base/text.hpp"
#include "program/lexer.hpp"

namespace gridloom::detail {
namespace {

unsigned loop_rank(const Token& token) {
  constexpr std::array<std::string_view, 6> names{"LOOM_FOR",    "LOOM_FOR_2D", "LOOM_FOR_3D",
                                                  "LOOM_FOR_4D", "LOOM_FOR_5D", "LOOM_FOR_6D"};
  return static_cast<unsigned>(names.rend() - std::find(names.rbegin(), names.rend(), token.text));
}

bool is_staged_loop(const Token& token) { return token.text == "LOOM_DMA_FOR" || token.text == "LOOM_DMA_FOR_CUSTOM"; }

/// Whether it starts a statement of the form WORD (...) BODY.
bool has_body(const Token& token) {
  const std::string_view word = token.text;
  return word == "if" || word == "for" || word == "while" || word == "switch" || loop_rank(token) != 0 ||
         is_staged_loop(token);
}

/// The index after the statement that starts at `at`.
std::size_t statement_end(Tokens tokens, std::size_t at) {
  int open_ifs = 0;
  while (at < tokens.size()) {
    const std::string_view word = tokens[at].text;
    if (tokens[at].kind == Token::Kind::directive) {
      ++at;
    } else if (has_body(tokens[at])) {
      if (word == "if") ++open_ifs;
      at = closing_bracket(tokens, at + 1) + 1;
    } else {
      if (word == "do" && is(tokens, at + 1, "{")) at = closing_bracket(tokens, at + 1) + 1;
      while (at < tokens.size() && !contains(";{}", tokens[at].text)) {
        at = is(tokens, at, "(") ? closing_bracket(tokens, at) + 1 : at + 1;
      }
      at = (is(tokens, at, "{") ? closing_bracket(tokens, at) : at) + 1;
      if (open_ifs-- == 0 || !is(tokens, at, "else")) break;
      ++at;
    }
  }
  return std::min(at, tokens.size());
}

bool synchronizes(std::string_view word) {
  return word == "barrier" || word == "wait_group_events" || word.starts_with("async_work_group_") ||
         word == "work_group_barrier" || word.starts_with("loom_group_");
}

bool is_unportable(Tokens tokens, std::size_t at) {
  if (!synchronizes(tokens[at].text) || !is(tokens, at + 1, "(")) return is(tokens, at, "return");
  // In a declaration, the name follows a type.
  return at == 0 || tokens[at - 1].kind != Token::Kind::word ||
         contains(" else do return ", formatted(" {} ", tokens[at - 1].text));
}

/// The names of the `global` pointers among the parameters that start at `open`.
std::set<std::string_view> global_pointers(Tokens tokens, std::size_t open) {
  std::set<std::string_view> names;
  bool global = false;
  int stars = 0;
  for (std::size_t at = open + 1, close = closing_bracket(tokens, open); at < close; ++at) {
    if (tokens[at].kind == Token::Kind::directive) return {};
    global = is(tokens, at, "global") || is(tokens, at, "__global") || (global && !is(tokens, at, ","));
    stars = is(tokens, at, ",") ? 0 : stars + (is(tokens, at, "*") ? 1 : 0);
    if (global && stars == 1 && tokens[at].kind == Token::Kind::word && (at + 1 == close || is(tokens, at + 1, ",")))
      names.insert(tokens[at].text);
  }
  return names;
}

/// Those of `pointers` that every point of the loop at `at` reads at its index.
std::set<std::string_view> streamed_by(Tokens tokens, std::size_t at, const std::set<std::string_view>& pointers) {
  std::set<std::string_view> names;
  for (std::size_t k = at + 6, end = statement_end(tokens, at); k < end; ++k) {
    if (tokens[k].kind == Token::Kind::directive ||
        contains(" if for while do switch goto ? & | ", formatted(" {} ", tokens[k].text))) {
      return {};
    }
    const bool indexed = pointers.contains(tokens[k].text) && !is(tokens, k - 1, ".") && is(tokens, k + 1, "[") &&
                         is(tokens, k + 2, tokens[at + 4].text) && is(tokens, k + 3, "]");
    const bool stored = is(tokens, k + 4, ".") || (is(tokens, k + 4, "=") && !is(tokens, k + 5, "="));
    if (indexed && !stored) names.insert(tokens[k].text);
  }
  return names;
}

}  // namespace

std::string refuse_unportable_loops(std::string_view text) {
  const std::vector<Token> tokens = tokenize(text);
  Insertions insertions;
  std::map<std::size_t, bool> suspects;  // By token: whether its innermost loop is a LOOM_DMA_FOR.
  // Statements outside any function are suspect too: the file may be included inside a loop.
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (is_unportable(tokens, at)) suspects[at] = false;
    if (tokens[at].kind != Token::Kind::word || has_body(tokens[at]) || !is(tokens, at + 1, "(")) continue;
    const std::size_t close = closing_bracket(tokens, at + 1);
    if (close == tokens.size()) break;
    if (is(tokens, close + 1, "{")) at = closing_bracket(tokens, close + 1);
  }
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const bool staged = is_staged_loop(tokens[at]);
    if (loop_rank(tokens[at]) == 0 && !staged) continue;
    for (std::size_t inside = at + 1, end = statement_end(tokens, at); inside < end; ++inside) {
      const std::string_view word = tokens[inside].text;
      if (is_unportable(tokens, inside)) suspects[inside] = staged;
      if (staged && end < tokens.size() && word == "loom_start_async_dma" && is(tokens, inside + 3, ")"))
        insertions[word.data()] = "LOOM_IN_LOOP_";
    }
  }
  for (const auto& [at, staged] : suspects) {
    const std::string refusal = staged ? "LOOM_REFUSE_STAGED_" : "LOOM_REFUSE_";
    if (is(tokens, at, "return")) {
      insertions[tokens[at].text.data()] += refusal + "RETURN ";
    } else if (const std::size_t close = closing_bracket(tokens, at + 1); close < tokens.size()) {
      insertions[tokens[at].text.data()] += formatted("({}BARRIER, ", refusal);
      insertions[tokens[close].text.data() + 1].insert(0, ")");
    }
  }
  return with_insertions(text, insertions);
}

std::string add_prefetches(std::string_view text) {
  const std::vector<Token> tokens = tokenize(text);
  Insertions insertions;
  std::set<std::string_view> pointers;
  int depth = 0;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    depth += is(tokens, at, "{") ? 1 : is(tokens, at, "}") ? -1 : 0;
    if (depth == 0 && is(tokens, at, "}")) pointers.clear();
    if (depth == 0 && is(tokens, at, "(")) {
      if (is(tokens, closing_bracket(tokens, at) + 1, "{")) pointers = global_pointers(tokens, at);
      at = closing_bracket(tokens, at);
    }
    if (!is(tokens, at, "LOOM_FOR") || !is(tokens, at + 3, ",") || !is(tokens, at + 5, ")")) continue;
    const std::set<std::string_view> streamed = streamed_by(tokens, at, pointers);
    std::string bytes;
    for (const std::string_view name : streamed) bytes += formatted("{}sizeof *{}", bytes.empty() ? "" : " + ", name);
    std::string& after_head = insertions[tokens[at + 5].text.data() + 1];
    for (const std::string_view name : streamed)
      after_head += formatted(" LOOM_AHEAD_({}, {}, {}, {})", tokens[at + 2].text, tokens[at + 4].text, name, bytes);
  }
  return with_insertions(text, insertions);
}

unsigned loop_ranks(std::string_view text, std::string_view kernel) {
  const std::vector<Token> tokens = tokenize(text);
  unsigned ranks = 0;
  for (const Definition& definition : definitions_of(tokens, kernel)) {
    const std::size_t end = closing_bracket(tokens, definition.body);
    int open_ifs = 0;
    bool certain = false;
    for (std::size_t at = definition.body; at < end; ++at) {
      const Branch branch = branch_of(tokens[at]);
      open_ifs += branch == Branch::first ? 1 : branch == Branch::end && open_ifs > 0 ? -1 : 0;
      if (tokens[at].kind == Token::Kind::directive && parse_directive(tokens[at].text).name == "include") return 0;
      certain = certain || (open_ifs == 0 && loop_rank(tokens[at]) != 0);
      ranks |= 1U << loop_rank(tokens[at]);
    }
    if (end == tokens.size() || !certain) return 0;
  }
  return ranks & ~1U;
}

}  // namespace gridloom::detail
