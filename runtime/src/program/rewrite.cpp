#include "program/rewrite.hpp"

#include <algorithm>
#include <set>

#include "base/format.hpp"
#include "base/text.hpp"
#include "program/lexer.hpp"

namespace gridloom::detail {
namespace {

unsigned loop_rank(const Token& token) {
  return token.text == "LOOM_FOR" ? 1 : token.text == "LOOM_FOR_2D" ? 2 : token.text == "LOOM_FOR_3D" ? 3 : 0;
}

bool is_staged_loop(const Token& token) { return token.text == "LOOM_DMA_FOR" || token.text == "LOOM_DMA_FOR_CUSTOM"; }

/// The index after the statement that starts at `at`.
std::size_t statement_end(Tokens tokens, std::size_t at) {
  int open_ifs = 0;
  while (at < tokens.size()) {
    const std::string_view word = tokens[at].text;
    if (tokens[at].kind == Token::Kind::directive) {
      ++at;
    } else if (word == "if" || word == "for" || word == "while" || word == "switch" || loop_rank(tokens[at]) != 0 ||
               is_staged_loop(tokens[at])) {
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

/// A function's definition: the indices of the brackets around its parameters and its body.
struct Definition {
  std::size_t open;
  std::size_t close;
  std::size_t body;
};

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

std::string shifted(const Parameter& parameter, std::string_view pointer, std::size_t index) {
  const char* space = parameter.kind == Parameter::Kind::global ? "global" : "constant";
  return formatted("({0} void*)(({0} char*){1} + loom_offset_{2})", space, pointer, index);
}

}  // namespace

std::string refuse_unportable_loops(std::string_view text) {
  const std::vector<Token> tokens = tokenize(text);
  Insertions insertions;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const bool staged = is_staged_loop(tokens[at]);
    if (loop_rank(tokens[at]) == 0 && !staged) continue;
    for (std::size_t inside = at + 1, end = statement_end(tokens, at); inside < end; ++inside) {
      const std::string_view word = tokens[inside].text;
      if (word == "return") insertions[word.data()] = staged ? "LOOM_REFUSE_STAGED_RETURN " : "LOOM_REFUSE_RETURN ";
      if (staged && word == "loom_start_async_dma" && is(tokens, inside + 3, ")"))
        insertions[word.data()] = "LOOM_IN_LOOP_";
      if (synchronizes(word) && is(tokens, inside + 1, "("))
        insertions[word.data()] = staged ? "LOOM_REFUSE_STAGED_BARRIER " : "LOOM_REFUSE_BARRIER ";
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
    for (const std::string_view name : streamed_by(tokens, at, pointers))
      insertions[tokens[at + 5].text.data() + 1] += formatted(" LOOM_AHEAD_({}, {})", tokens[at + 2].text, name);
  }
  return with_insertions(text, insertions);
}

unsigned loop_ranks(std::string_view text, std::string_view kernel) {
  const std::vector<Token> tokens = tokenize(text);
  unsigned ranks = 0;
  for (const Definition& definition : definitions_of(tokens, kernel)) {
    for (std::size_t at = definition.body, end = closing_bracket(tokens, at); at < end; ++at)
      ranks |= 1U << loop_rank(tokens[at]);
  }
  return ranks & ~1U;
}

bool mentions_function(std::string_view text, std::string_view name) {
  const std::vector<Token> tokens = tokenize(text);
  return is_identifier(name) &&
         std::any_of(tokens.begin(), tokens.end(), [&](const Token& token) { return token.text == name; });
}

std::string add_placeholders(std::string_view text) {
  const std::vector<Token> tokens = tokenize(text);
  std::string result;
  const char* copied = text.data();
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (!is(tokens, at, "kernel") && !is(tokens, at, "__kernel")) continue;
    while (at < tokens.size() && tokens[at].kind == Token::Kind::word)
      at = is(tokens, at, "__attribute__") ? closing_bracket(tokens, at + 1) + 1 : at + 1;
    const bool with_void = is(tokens, at + 1, "void");
    if (!is(tokens, at, "(") || !is(tokens, at + (with_void ? 2 : 1), ")")) continue;
    result.append(copied, tokens[at + 1].text.data()).append("int ").append(placeholder_name);
    copied = tokens[at + 1].text.data() + (with_void ? 4 : 0);
  }
  return result.append(copied, text.data() + text.size());
}

std::optional<std::string> add_offsets(std::string_view text, const Signature& kernel) {
  const std::vector<Token> tokens = tokenize(text);
  Insertions insertions;
  for (const Definition& definition : definitions_of(tokens, kernel.name)) {
    std::string more_parameters;
    std::string locals;
    for (std::size_t index = 0; index < kernel.parameters.size(); ++index) {
      const Parameter& parameter = kernel.parameters[index];
      if (!parameter.takes_array()) continue;
      more_parameters += formatted(", long loom_offset_{}", index);
      bool found = false;
      for (std::size_t at = definition.open + 1; at < definition.close; ++at) {
        if (!is(tokens, at, parameter.name) || is(tokens, at + 1, "*") || tokens[at + 1].kind == Token::Kind::word)
          continue;
        insertions[tokens[at].text.data()] = "loom_whole_";
        found = true;
      }
      if (!found) return std::nullopt;
      // The parameter keeps its qualifiers, such as volatile and restrict, under its new name.
      locals += formatted(" __typeof__(loom_whole_{0}) {0} = {1};", parameter.name,
                          shifted(parameter, "loom_whole_" + parameter.name, index));
    }
    insertions[tokens[definition.close].text.data()] = more_parameters;
    insertions[tokens[definition.body].text.data() + 1].insert(0, locals);
  }
  if (insertions.empty()) return std::nullopt;
  return with_insertions(text, insertions);
}

std::string offset_entry_point(const Signature& kernel, std::string_view name) {
  std::string parameters;
  std::string offsets;
  std::string arguments;
  for (std::size_t index = 0; index < kernel.parameters.size(); ++index) {
    Parameter parameter = kernel.parameters[index];
    parameter.name = formatted("loom_argument_{}", index);
    const std::string comma = index == 0 ? "" : ", ";
    parameters += comma + to_string(parameter);
    arguments += comma + (parameter.takes_array() ? shifted(parameter, parameter.name, index) : parameter.name);
    if (parameter.takes_array()) offsets += formatted(", long loom_offset_{}", index);
  }
  return formatted("kernel void {}({}{}) {{ {}({}); }}\n", name, parameters, offsets, kernel.name, arguments);
}

}  // namespace gridloom::detail
