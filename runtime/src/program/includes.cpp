#include "program/includes.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include <gridloom/error.hpp>

#include "base/digest.hpp"
#include "base/format.hpp"
#include "base/function_ref.hpp"
#include "base/text.hpp"
#include "program/lexer.hpp"

namespace gridloom::detail {
namespace {

constexpr int max_include_depth = 200;
constexpr std::int64_t max_includes = 20000;
constexpr std::size_t max_expansions = 1000;

/// Stands for the operand of `#include __FILE__`, which needs no expansion by the driver. No source contains a NUL.
constexpr std::string_view own_name{"<\0>", 3};

struct HeaderName {
  std::string name;
  Search search;
};

/// The "name" or <name> that the text starts with.
std::optional<HeaderName> header_name(std::string_view text, bool next) {
  const bool quoted = text.starts_with('"');
  const std::size_t end = quoted || text.starts_with('<') ? text.find(quoted ? '"' : '>', 1) : std::string::npos;
  if (end == std::string::npos) return std::nullopt;
  return HeaderName{std::string(text.substr(1, end - 1)), next     ? Search::next_folder
                                                          : quoted ? Search::beside
                                                                   : Search::folders};
}

std::string error_directive(std::string message) {
  std::erase_if(message, [](char c) { return c == '"' || c == '\\' || (c >= '\0' && c < ' '); });
  return formatted("#error \"{}\"", message);
}

bool is_include(const Directive& directive) {
  return directive.name == "include" || directive.name == "include_next" || directive.name == "import";
}

bool is_probe(std::string_view word) { return word == "__has_include" || word == "__has_include_next"; }

bool follows_defined(Tokens tokens, std::size_t at) {
  return is(tokens, at - 1, "defined") || (is(tokens, at - 1, "(") && is(tokens, at - 2, "defined"));
}

const char* end_of(const Token& token) { return token.text.data() + token.text.size(); }

/// Replaces each word that `chosen` accepts, along with the parentheses that follow it.
std::string replace_uses(std::string_view text, FunctionRef<bool(std::string_view)> chosen,
                         FunctionRef<std::string(std::string_view word, std::string_view use)> replacement) {
  const std::vector<Token> tokens = tokenize(text);
  std::string result;
  const char* copied = text.data();
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const std::string_view word = tokens[at].text;
    if (!chosen(word) || follows_defined(tokens, at)) continue;
    if (is(tokens, at + 1, "(")) at = std::min(closing_bracket(tokens, at + 1), tokens.size() - 1);
    result.append(copied, word.data()).append(replacement(word, {word.data(), end_of(tokens[at])}));
    copied = end_of(tokens[at]);
  }
  return result.append(copied, text.data() + text.size());
}

/// A probe is a use of __has_include. The driver would search the wrong folders, so probes are hidden from it behind
/// this prefix, and evaluated here.
constexpr std::string_view probe_prefix = "loom";
std::string hide_probes(std::string_view text) {
  return replace_uses(
      text, [](std::string_view word) { return is_probe(word); },
      [](auto, std::string_view use) { return formatted("{}{}", probe_prefix, use); });
}

class IncludeRewriter {
 public:
  IncludeRewriter(SourceFiles& program, std::size_t number, const Answers& answers, Texts& texts,
                  std::set<std::string, std::less<>>& probing)
      : program_(program), number_(number), answers_(answers), texts_(texts), probing_(probing) {}

  /// Gives the text of the roots.
  std::string run() {
    std::string text;
    for (const SourceFile* root : program_.roots()) text += rewritten(*root, true);
    while (!waiting_.empty()) {
      const SourceFile* file = waiting_.back();
      waiting_.pop_back();
      std::string copy = file->place == SourceFile::Place::library ? file->text : rewritten(*file, false);
      texts_[indices_[file]] = std::move(copy);
    }
    for (const SourceFile* root : program_.roots()) count_includes(*root, 0);
    return text;
  }

  ProgramContents contents;

 private:
  /// A line of a file.
  struct At {
    const SourceFile& file;
    int line;
  };

  static std::string operand(std::size_t index) { return formatted("\"{}/{}.cl\"", folder_mark, index); }

  const SourceFile* find(const SourceFile& from, const HeaderName& header) {
    if (header.name == own_name.substr(1, 1)) return &from;
    const SourceFile* file = program_.find(from, header.name, header.search);
    if (file != nullptr && file->place == SourceFile::Place::library) contents.library_files.insert(file->name);
    // The name may be an expansion of __FILE__, which need not be a path relative to the file's own folder.
    return file == nullptr && header.name == from.name ? &from : file;
  }

  /// The directive that includes a copy of what `target` names, or else reports why it cannot.
  std::string include(const SourceFile& from, const Directive& directive, std::string_view target) {
    const std::optional<HeaderName> header = header_name(target, directive.name == "include_next");
    if (!header) return error_directive("#include needs a file name in quotes or <>, or macros that give one");
    const SourceFile* file = find(from, *header);
    if (file == nullptr) {
      return error_directive(
          formatted("cannot find {}; add its folder to BuildOptions::include_dirs, or pass -I", header->name));
    }
    if (!file->problem.empty()) return error_directive(file->problem);
    const auto [entry, is_new] = indices_.try_emplace(file, texts_.size());
    if (is_new) {
      texts_.emplace_back();
      waiting_.push_back(file);
    }
    return formatted("#{} {}", directive.name == "import" ? "import" : "include", operand(entry->second));
  }

  /// Evaluates a __has_include to "1" or "0". Returns nothing if macros name the file.
  std::optional<std::string> probe(const SourceFile& from, std::string_view word, std::string_view use) {
    const std::size_t open = use.find('(');
    const auto header =
        header_name(open == std::string::npos ? "" : trim(use.substr(open + 1)), word.ends_with("next"));
    if (!header) return std::nullopt;
    return find(from, *header) != nullptr ? "1" : "0";
  }

  /// A name for a place in a file that stays the same when other files join the program.
  [[nodiscard]] std::string site(At at, std::size_t column) const {
    return digest(formatted("{} {} {} {} {}", number_, at.file.identity, at.file.name, at.line, column)).substr(0, 16);
  }

  /// Returns an #include of a generated file. On each visit whose expansion of `macros` is already known, that file
  /// does act(expansion). On any further visit it fails the build, and prints the expansion.
  std::string ask(At at, const std::string& site, std::string_view macros,
                  FunctionRef<std::string(std::string_view)> act) {
    const std::string here = line_directive(at.line, at.file.name);
    std::string text = "#if 0\n";
    if (const auto known = answers_.expansions.find(site); known != answers_.expansions.end()) {
      for (std::size_t visit = 0; visit < known->second.size(); ++visit) {
        text += formatted("#elif !defined(LOOM_SEEN_{0}_{1})\n#define LOOM_SEEN_{0}_{1}\n{2}{3}\n", site, visit, here,
                          act(known->second[visit]));
      }
    }
    // The markers are split so that a log that quotes this line does not match them. The #error is for compilers
    // without this pragma.
    texts_.push_back(formatted(
        "{0}#else\n#define LOOM_QUOTE_(x) #x\n#define LOOM_EXPANSION_(x) LOOM_QUOTE_(x)\n"
        "{1}#pragma GCC error \"loom_\" \"begin {2} \" LOOM_EXPANSION_({3}) \" loom_\" \"end\"\n"
        "{1}#error \"this compiler does not tell which file these macros name; write the name out\"\n#endif\n",
        text, here, site, macros));
    return "#include " + operand(texts_.size() - 1);
  }

  /// Returns the #if condition with each probe replaced. One that involves macros becomes a macro, defined by lines
  /// that this adds to `before`.
  std::string settle_probes(At at, const std::string& condition, std::string& before) {
    const auto probes = [&](std::string_view word) { return is_probe(word) || probing_.contains(word); };
    return replace_uses(condition, probes, [&](std::string_view word, std::string_view use) {
      if (std::optional<std::string> found = is_probe(word) ? probe(at.file, word, use) : std::nullopt) return *found;
      const std::string id = site(at, static_cast<std::size_t>(use.data() - condition.data()));
      const auto define = [&](std::string_view expansion) {
        const std::string value = replace_uses(
            expansion,
            [](std::string_view w) { return w.starts_with(probe_prefix) && is_probe(w.substr(probe_prefix.size())); },
            [&](std::string_view w, std::string_view u) { return probe(at.file, w, u).value_or(std::string(u)); });
        return formatted("#undef LOOM_FOUND_{0}\n#define LOOM_FOUND_{0} {1}", id, value);
      };
      before += ask(at, id, hide_probes(use), define) + '\n';
      return "LOOM_FOUND_" + id;
    });
  }

  /// Adds the macro that a directive names to `contents`. If its definition uses __has_include, returns the directive
  /// with that hidden.
  std::optional<std::string> note_macro(const Directive& directive) {
    const std::string_view rest = directive.rest;
    const std::string name(rest.begin(), std::find_if_not(rest.begin(), rest.end(), is_word_character));
    if (name.empty() || name.starts_with("__has_")) return std::nullopt;
    contents.macros.insert(name);
    const std::string_view body = rest.substr(name.size());
    if (directive.name != "define" || (probing_.empty() && !contains(body, "__has_include"))) return std::nullopt;
    const std::vector<Token> tokens = tokenize(body);
    std::string text = hide_probes(body);
    if (text != body ||
        std::any_of(tokens.begin(), tokens.end(), [&](const Token& token) { return probing_.contains(token.text); })) {
      probing_.insert(name);
    }
    return text != body ? std::optional(formatted("#define {}{}", name, text)) : std::nullopt;
  }

  /// The include guard that replaces a file's #pragma once. The driver cannot tell that two copies are the same file.
  std::string once_macro(const SourceFile& file) {
    return formatted("LOOM_READ_{}_{}", number_, once_.try_emplace(file.identity, once_.size()).first->second);
  }

  /// A directive, and what takes its place.
  struct Edit {
    Token token;
    bool ends_branch = false;
    std::string before{};  ///< Whole lines.
    std::optional<std::string> text{};
    bool adds_lines = false;
  };

  std::string rewritten(const SourceFile& file, bool is_root) {
    contents.files.push_back(&file);
    std::vector<Edit> edits;
    std::vector<std::size_t> open_ifs;
    std::vector<const SourceFile*> certain;
    bool once = false;
    bool renumbered = false;
    for (const Token& token : tokenize(file.text)) {
      if (token.kind != Token::Kind::directive) continue;
      Directive directive = parse_directive(token.text);
      if (is_include(directive) && directive.rest == "__FILE__" && !renumbered) directive.rest = own_name;
      const std::string& name = directive.name;
      const At at{file, token.line};
      if (name.starts_with("if")) open_ifs.push_back(edits.size());
      Edit& edit = edits.emplace_back(Edit{token, name.starts_with("el") || name == "endif"});
      if (is_include(directive)) {
        const std::optional<HeaderName> header = header_name(directive.rest, name == "include_next");
        const SourceFile* target = header && open_ifs.empty() && name != "import" ? find(file, *header) : nullptr;
        if (target != nullptr) certain.push_back(target);
        // Paste the library's headers in directly, so that a program that includes only those needs no temporary
        // folder.
        edit.adds_lines = is_root && !renumbered && target != nullptr && target->place == SourceFile::Place::library;
        const auto act = [&](std::string_view expansion) { return include(file, directive, expansion); };
        edit.text = edit.adds_lines ? target->text
                    : header        ? act(directive.rest)
                                    : ask(at, site(at, 0), directive.rest, act);
      } else if ((name == "if" || name == "elif") && !open_ifs.empty()) {
        // An #elif's probes can be evaluated before the #if: if the #elif is reached, no macro has changed in between.
        const std::string condition = settle_probes(at, directive.rest, edits[open_ifs.back()].before);
        if (condition != directive.rest) edit.text = formatted("#{} {}", name, condition);
      } else if (name == "define" || name == "undef" || name.ends_with("ifdef") || name.ends_with("ifndef")) {
        edit.text = note_macro(directive);
      } else if (name == "pragma" && directive.rest == "once") {
        once = true;
        edit.text = "#define " + once_macro(file);
      } else if (name == "embed") {
        edit.text = error_directive("#embed is not supported; pass the data in an array");
      }
      renumbered = renumbered || name == "line" || (!name.empty() && is_digit(name[0]));
      if (name == "endif" && !open_ifs.empty()) open_ifs.pop_back();
    }
    if (!once && !contains(file.text, "\"once\"")) certain_[&file] = std::move(certain);
    const std::string text = edited(file, edits);
    return once ? formatted("#ifndef {}\n{}#endif\n", once_macro(file), text) : text;
  }

  /// Applies the edits, adding #line directives so that every original line keeps its number.
  std::string edited(const SourceFile& file, const std::vector<Edit>& edits) {
    std::string text = line_directive(1, file.name);
    const char* copied = file.text.data();
    bool shifted = false;  // In a skipped branch, added lines count but #line is ignored, so renumber after each.
    for (const Edit& edit : edits) {
      const std::string_view old = edit.token.text;
      const auto more_lines = static_cast<int>(std::count(old.begin(), old.end(), '\n'));
      text.append(copied, old.data());
      copied = end_of(edit.token);
      if (!edit.before.empty()) text += edit.before + line_directive(edit.token.line, file.name);
      shifted = shifted || !edit.before.empty();
      text += edit.text ? *edit.text + std::string(static_cast<std::size_t>(more_lines), '\n') : std::string(old);
      if (edit.adds_lines || (shifted && edit.ends_branch)) {
        text += '\n' + line_directive(edit.token.line + more_lines + 1, file.name);
        text.pop_back();
      }
      if (std::ssize(text) > 2 * max_source_bytes)
        refuse("the source is over the limit of " + byte_count(max_source_bytes));
    }
    // The last line may end in a backslash.
    return text.append(copied, file.text.data() + file.text.size()) + '\n';
  }

  /// Follows the unconditional includes, and refuses too many or too deep. A few small files that each include the next
  /// twice would otherwise keep the driver busy for ever.
  void count_includes(const SourceFile& file, int depth) {
    if (depth > max_include_depth) refuse(formatted("its includes nest more than {} deep", max_include_depth));
    stack_.push_back(&file);
    for (const SourceFile* target : certain_[&file]) {
      if (!certain_[target].empty() && std::find(stack_.begin(), stack_.end(), target) != stack_.end())
        refuse(formatted("{} includes itself without end; give it an include guard or #pragma once", target->name));
      if (++includes_ > max_includes)
        refuse(formatted("its includes are over the limit of {} directives; guard the headers", max_includes));
      count_includes(*target, depth + 1);
    }
    stack_.pop_back();
  }

  [[noreturn]] void refuse(std::string_view problem) const {
    throw BuildError(formatted("{}: {}", program_.main().name, problem));
  }

  SourceFiles& program_;
  std::size_t number_;
  const Answers& answers_;
  Texts& texts_;
  std::set<std::string, std::less<>>& probing_;  ///< The macros that may expand to __has_include.
  std::map<const SourceFile*, std::size_t> indices_;
  std::vector<const SourceFile*> waiting_;  ///< Files that have an index, but no text yet.
  std::map<std::string, std::size_t> once_;
  std::map<const SourceFile*, std::vector<const SourceFile*>> certain_;
  std::vector<const SourceFile*> stack_;
  std::int64_t includes_ = 0;
};

}  // namespace

ProgramContents append_program(SourceFiles& program, std::size_t number, const Answers& answers, Texts& texts) {
  // An #if may use a probing macro from a file that is rewritten later, so repeat until no new such macro turns up.
  std::set<std::string, std::less<>> probing;
  for (const std::size_t earlier_texts = texts.size();; texts.resize(earlier_texts)) {
    const std::size_t known = probing.size();
    IncludeRewriter writer(program, number, answers, texts, probing);
    const std::string text = writer.run();
    if (probing.size() != known) continue;
    texts[0] += text;
    return std::move(writer.contents);
  }
}

std::string fingerprint(const SourceFiles& program, const Texts& texts) {
  // On another device, macros may choose files that have not been read yet.
  std::string all = mention(texts, "LOOM_EXPANSION_") ? std::to_string(program.serial()) : "";
  for (const std::string& text : texts) all += digest(text);
  return digest(all);
}

bool learn_expansion(std::string_view log, Answers& answers) {
  constexpr std::string_view marker = "loom_begin ";
  const std::size_t begin = log.find(marker);
  const std::size_t end = log.find(" loom_end", begin);
  if (end == std::string::npos || end < begin + marker.size()) return false;
  const std::string_view answer = log.substr(begin + marker.size(), end - begin - marker.size());
  const std::size_t space = answer.find(' ');
  if (space == std::string::npos || answer.find_first_of(std::string_view("\n\0", 2)) != std::string::npos)
    return false;
  std::size_t count = 0;
  for (const auto& [site, expansions] : answers.expansions) count += expansions.size();
  if (count == max_expansions)
    throw BuildError(formatted("Macros name an included file more than {} times, which is the limit", max_expansions));
  answers.expansions[std::string(answer.substr(0, space))].emplace_back(trim(answer.substr(space)));
  return true;
}

}  // namespace gridloom::detail
