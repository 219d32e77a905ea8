#include "program/parameter_edits.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "program/lexer.hpp"

namespace gridloom::detail {
namespace {

std::string shifted(const Parameter& parameter, std::string_view pointer, std::size_t index) {
  const char* space = parameter.kind == Parameter::Kind::global ? "global" : "constant";
  return formatted("({0} void*)(({0} char*){1} + loom_offset_{2})", space, pointer, index);
}

}  // namespace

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

std::string offset_name(const Signature& kernel) { return "loom_offset_" + kernel.name; }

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
    // The new kernel's prototype takes the attributes that stand before the name.
    const Tokens list = Tokens(tokens).subspan(definition.open + 1, definition.close - definition.open - 1);
    std::string& head = insertions[tokens[definition.open - 1].text.data()];
    if (std::none_of(list.begin(), list.end(), [](const Token& t) { return t.kind == Token::Kind::directive; })) {
      head = formatted("{0}({1}{2}); void {3}({1}) {{}} kernel void ", offset_name(kernel), on_one_line(list),
                       more_parameters, kernel.name);
    }
    head += "loom_offset_";
    insertions[tokens[definition.close].text.data()] = more_parameters;
    insertions[tokens[definition.body].text.data() + 1].insert(0, locals);
  }
  if (insertions.empty()) return std::nullopt;
  return with_insertions(text, insertions);
}

std::string offset_entry_point(const Signature& kernel) {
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
  return formatted("kernel void {}({}{}) {{ {}({}); }}\n", offset_name(kernel), parameters, offsets, kernel.name,
                   arguments);
}

}  // namespace gridloom::detail
