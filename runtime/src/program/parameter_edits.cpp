#include "program/parameter_edits.hpp"

#include <algorithm>
#include <utility>

#include "base/format.hpp"
#include "program/lexer.hpp"

namespace gridloom::detail {
namespace {

std::string shifted(const KernelParameter& parameter, std::string_view pointer, std::size_t index) {
  const char* space = parameter.kind == KernelParameter::Kind::global ? "global" : "constant";
  return formatted("({0} void*)(({0} char*){1} + loom_offset_{2})", space, pointer, index);
}

std::string offset_parameters(const Signature& kernel) {
  std::string text;
  for (std::size_t index = 0; index < kernel.parameters.size(); ++index) {
    if (kernel.parameters[index].takes_array()) text += formatted(", long loom_offset_{}", index);
  }
  return text;
}

/// Adds the offsets to a definition's parameters, and applies them at the start of its body. Also gives whether its
/// list names each of the kernel's arrays.
std::pair<Insertions, bool> offset_insertions(Tokens tokens, const Definition& definition, const Signature& kernel) {
  Insertions insertions;
  std::string start;
  bool names_all = true;
  for (std::size_t index = 0; index < kernel.parameters.size(); ++index) {
    const KernelParameter& parameter = kernel.parameters[index];
    if (!parameter.takes_array()) continue;
    bool named = false;
    for (std::size_t at = definition.open + 1; at < definition.close; ++at) {
      if (!is(tokens, at, parameter.name) || is(tokens, at + 1, "*") || tokens[at + 1].kind == Token::Kind::word)
        continue;
      insertions[tokens[at].text.data()] = "loom_whole_";
      named = true;
    }
    names_all = names_all && named;
    // The parameter keeps its qualifiers, such as const and restrict, under its new name.
    start += named ? formatted(" __typeof__(loom_whole_{0}) {0} = {1};", parameter.name,
                               shifted(parameter, "loom_whole_" + parameter.name, index))
                   : formatted(" {} = {};", parameter.name, shifted(parameter, parameter.name, index));
  }
  insertions[tokens[definition.close].text.data()] = offset_parameters(kernel);
  insertions[tokens[definition.body].text.data() + 1] = start;
  return {std::move(insertions), names_all};
}

/// Visits the declarations of kernels, in macros too. A prototype's `body` is its semicolon.
void for_each_kernel(std::string_view text, FunctionRef<void(Tokens, const Definition&)> visit) {
  for_each_level(text, [&](Tokens tokens) {
    for (std::size_t at = 0; at < tokens.size(); ++at) {
      if (!is(tokens, at, "kernel") && !is(tokens, at, "__kernel") && !is(tokens, at, "LOOM_KERNEL")) continue;
      Definition definition{};
      for (; at < tokens.size() && !is(tokens, at, "{") && !is(tokens, at, ";"); ++at) {
        if (!is(tokens, at, "(")) continue;
        const std::size_t close = closing_bracket(tokens, at);
        if (!is(tokens, at - 1, "__attribute__")) definition = {at, close, 0};
        at = close;
      }
      definition.body = at;
      if (at < tokens.size() && definition.close != 0) visit(tokens, definition);
    }
  });
}

}  // namespace

std::string add_halt_parameters(std::string_view text) {
  Insertions insertions;
  for_each_kernel(text, [&](Tokens tokens, const Definition& definition) {
    // After a directive or a macro, that body may not be the one that counts.
    const bool has_none = definition.close - definition.open <= (is(tokens, definition.open + 1, "void") ? 2U : 1U);
    if (has_none || definition.body != definition.close + 1) return;
    insertions[tokens[definition.close].text.data()] = ", global const long* loom_halt";
    if (is(tokens, definition.body, "{"))
      insertions[tokens[definition.body].text.data() + 1] = " if (*loom_halt != 0) return;";
  });
  return with_insertions(text, insertions);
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

std::string offset_name(const Signature& kernel) { return "loom_offset_" + kernel.name; }

std::string add_offsets(std::string_view text, const Signature& kernel) {
  const std::vector<Token> tokens = tokenize(text);
  Insertions insertions;
  for (const Definition& definition : definitions_of(tokens, kernel.name)) {
    // The new kernel's prototype takes the attributes that stand before the name.
    const Tokens list = Tokens(tokens).subspan(definition.open + 1, definition.close - definition.open - 1);
    std::string& head = insertions[tokens[definition.open - 1].text.data()];
    if (std::none_of(list.begin(), list.end(), [](const Token& t) { return t.kind == Token::Kind::directive; })) {
      head = formatted("{0}({1}{2}); void {3}({1}) {{}} kernel void ", offset_name(kernel), on_one_line(list),
                       offset_parameters(kernel), kernel.name);
    }
    head += "loom_offset_";
    insertions.merge(offset_insertions(tokens, definition, kernel).first);
  }
  return with_insertions(text, insertions);
}

std::string add_offsets_to_lookalikes(std::string_view text, const Signature& kernel) {
  Insertions insertions;
  for_each_kernel(text, [&](Tokens tokens, const Definition& definition) {
    if (!is(tokens, definition.body, "{")) return;
    if (auto [edits, names_all] = offset_insertions(tokens, definition, kernel); names_all) insertions.merge(edits);
  });
  return with_insertions(text, insertions);
}

std::string offset_entry_point(const Signature& kernel) {
  std::string parameters;
  std::string arguments;
  for (std::size_t index = 0; index < kernel.parameters.size(); ++index) {
    KernelParameter parameter = kernel.parameters[index];
    parameter.name = formatted("loom_argument_{}", index);
    const std::string comma = index == 0 ? "" : ", ";
    parameters += comma + to_string(parameter);
    arguments += comma + (parameter.takes_array() ? shifted(parameter, parameter.name, index) : parameter.name);
  }
  return formatted("kernel void {}({}{}) {{ {}({}); }}\n", offset_name(kernel), parameters, offset_parameters(kernel),
                   kernel.name, arguments);
}

}  // namespace gridloom::detail
