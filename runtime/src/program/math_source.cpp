#include "program/math_source.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/format.hpp"
#include "base/immortal.hpp"
#include "base/text.hpp"
#include "library_kernels.hpp"
#include "program/lexer.hpp"

namespace gridloom::detail {
namespace {

constexpr std::string_view own_prefix = "loom_";

struct MathForm {
  bool is_double;
  int lanes;

  [[nodiscard]] std::string vector_of(std::string_view type) const {
    return lanes == 1 ? std::string(type) : formatted("{}{}", type, lanes);
  }
  [[nodiscard]] std::string name() const { return vector_of(is_double ? "double" : "float"); }
  [[nodiscard]] std::string copy_of(std::string_view definition) const {
    return formatted("{}{}_{}", definition.starts_with(own_prefix) ? "" : own_prefix, definition, name());
  }
};

std::vector<MathForm> all_math_forms() {
  std::vector<MathForm> forms;
  for (const int lanes : {1, 2, 3, 4, 8, 16}) forms.insert(forms.end(), {{false, lanes}, {true, lanes}});
  return forms;
}

/// Passes the text to `visit` in order, in runs that are each a whole word or number, or what lies between two.
template <class Visit>
void for_each_run(std::string_view text, const Visit& visit) {
  while (!text.empty()) {
    const auto differs = [&](char c) { return is_word_character(c) != is_word_character(text[0]); };
    const auto size = static_cast<std::size_t>(std::find_if(text.begin(), text.end(), differs) - text.begin());
    visit(text.substr(0, size));
    text.remove_prefix(size);
  }
}

struct MathDefinition {
  std::string_view heading;  ///< The first line of its file.
  std::string text{};        ///< Without comments.
};

/// The name that a line starts to define, or nothing.
std::string_view defined_name(std::string_view line) {
  constexpr std::string_view define = "#define ";
  if (line.starts_with(define)) {
    line.remove_prefix(define.size());
    return line.substr(0, line.find_first_of("( "));
  }
  if (line.empty() || !is_word_character(line[0])) return {};
  line = trim(line.substr(0, line.find_first_of("([{")));
  return line.substr(line.rfind(' ') + 1);
}

struct MathDefinitions {
  MathDefinitions();

  std::map<std::string_view, MathDefinition> all;
};

MathDefinitions::MathDefinitions() {
  for (const EmbeddedFile& file : library_kernels()) {
    std::string* current = nullptr;
    for (std::string_view rest = file.name.starts_with("math/") ? file.text : ""; !rest.empty();) {
      const std::string_view line = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(rest.size(), line.size() + 1));
      if (const std::string_view name = defined_name(line); !name.empty())
        current = &all.emplace(name, MathDefinition{file.text.substr(0, file.text.find('\n'))}).first->second.text;
      if (current != nullptr && !trim(line).empty() && !trim(line).starts_with("//")) current->append(line) += '\n';
    }
  }
}

class MathLinker {
 public:
  explicit MathLinker(bool drivers_math) : drivers_math_(drivers_math) {}

  /// Adds what a word of the program asks for, if anything.
  void serve(std::string_view word) {
    if (!word.starts_with(own_prefix) || !served_.emplace(word).second) return;
    if (definitions().contains(word)) {
      for (const MathForm form : all_math_forms()) overload(word, form);
    } else if (word == own_prefix) {
      // The program pastes names together, so it may mean any.
      for (const auto& definition : definitions()) serve(definition.first);
    } else if (const std::string_view stem = word.substr(0, word.rfind('_')); definitions().contains(stem)) {
      for (const MathForm form : all_math_forms()) {
        if (form.copy_of(stem) == word) add(stem, form);
      }
    }
  }

  [[nodiscard]] std::string text() const {
    // clang warns of how vectors that are wider than the processor's would be passed between programs.
    return formatted(
        "{}#pragma clang diagnostic push\n#pragma clang diagnostic ignored \"-Wunknown-warning-option\"\n"
        "#pragma clang diagnostic ignored \"-Wpsabi\"\n#pragma OPENCL FP_CONTRACT OFF\n{}#if LOOM_FP64\n{}#endif\n"
        "#pragma OPENCL FP_CONTRACT DEFAULT\n#pragma clang diagnostic pop\n",
        line_directive(1, "<gridloom/math.cl>"), for_float_, for_double_);
  }

 private:
  static const std::map<std::string_view, MathDefinition>& definitions() { return immortal<MathDefinitions>().all; }

  std::string& text_for(MathForm form) { return form.is_double ? for_double_ : for_float_; }

  /// Adds a copy of the definition, after those that it uses, and gives the copy's name.
  std::string add(std::string_view name, MathForm form) {
    std::string copy = form.copy_of(name);
    if (!added_.insert(copy).second) return copy;
    const MathDefinition& definition = definitions().find(name)->second;
    std::string text = headings_.insert(definition.heading).second ? formatted("{}\n", definition.heading) : "";
    if (drivers_math_ && definition.text.starts_with("ENTRY")) {
      text += formatted("#define {} {}\n", copy, name.substr(own_prefix.size()));
    } else {
      for_each_run(definition.text, [&](std::string_view run) { text += translated(run, form); });
    }
    text_for(form) += text;
    return copy;
  }

  std::string translated(std::string_view word, MathForm form) {
    const std::string_view unit = form.is_double ? "ulong" : "uint";
    if (word == "real") return form.name();
    if (word == "scalar") return form.is_double ? "double" : "float";
    if (word == "uword") return form.vector_of(unit);
    if (word == "unit") return std::string(unit);
    if (word == "mask") return form.vector_of(form.is_double && form.lanes > 1 ? "long" : "int");
    if (word == "as_real" || word == "as_uword") return "as_" + translated(word.substr(3), form);
    if (word == "DOUBLE") return form.is_double ? "1" : "0";
    if (word == "LANES") return std::to_string(form.lanes);
    if (word.starts_with("one_")) return add(word.substr(4), {form.is_double, 1});
    if (word == "BY_TYPE") word = form.is_double ? "FOR_DOUBLE" : "FOR_FLOAT";
    return definitions().contains(word) ? add(word, form) : std::string(word);
  }

  void overload(std::string_view name, MathForm form) {
    const std::string_view text = definitions().find(name)->second.text;
    const bool has_two = contains(text.substr(0, text.find(')')), ",");
    const std::string copy = add(name, form);
    text_for(form) += formatted(
        "static inline __attribute__((overloadable, always_inline)) {0} {1}({0} x{2}) {{ return {3}(x{4}); }}\n",
        form.name(), name, has_two ? formatted(", {} y", form.name()) : "", copy, has_two ? ", y" : "");
  }

  bool drivers_math_;
  std::set<std::string, std::less<>> served_;
  std::set<std::string> added_;
  std::set<std::string_view> headings_;
  std::string for_float_;
  std::string for_double_;
};

}  // namespace

std::string math_source(std::span<const std::string> texts, bool drivers_math) {
  MathLinker linker(drivers_math);
  for (const std::string& text : texts) {
    for (const Token& token : tokenize(text))
      for_each_run(token.text, [&](std::string_view run) { linker.serve(run); });
  }
  return linker.text();
}

}  // namespace gridloom::detail
