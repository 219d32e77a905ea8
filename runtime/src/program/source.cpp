#include "program/source.hpp"

#include <algorithm>
#include <cerrno>
#include <map>
#include <optional>
#include <set>

#include <gridloom/error.hpp>

#include "base/digest.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "library_kernels.hpp"
#include "program/lexer.hpp"

namespace gridloom::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t max_source_bytes = std::int64_t{64} << 20;
constexpr std::size_t max_include_depth = 200;
constexpr std::int64_t max_includes = 20000;

struct File {
  std::string name;
  std::string identity;  ///< The same for every path to one file.
  std::string text;
  EmbeddedFiles siblings{};  ///< Empty for a file on disk.
};

File read_source_file(const fs::path& path) {
  const std::optional<std::string> bytes = read_file(path, max_source_bytes);
  if (!bytes) {
    const int cause = errno;
    throw BuildError(formatted("Could not read {}: {}", path.string(),
                               cause == EFBIG ? "it is over the limit of " + byte_count(max_source_bytes)
                                              : std::generic_category().message(cause)));
  }
  std::error_code error;
  const fs::path canonical = fs::canonical(path, error);
  return {path.string(), (error ? path : canonical).string(), normalize(*bytes, path.string())};
}

std::optional<File> find_on_disk(const fs::path& path) {
  std::error_code error;
  if (!fs::is_regular_file(path, error)) return std::nullopt;
  return read_source_file(path);
}

std::optional<File> find_embedded(EmbeddedFiles files, const fs::path& path) {
  const std::string name = path.lexically_normal().generic_string();
  for (const EmbeddedFile& file : files) {
    if (file.name == name) return File{name, "embedded " + name, normalize(file.text, name), files};
  }
  return std::nullopt;
}

std::string first_word(std::string_view text) {
  const auto* begin = std::find_if(text.begin(), text.end(), is_word_character);
  return {begin, std::find_if_not(begin, text.end(), is_word_character)};
}

/// The macro whose definition makes the whole file empty, if there is one.
std::string guard_of(std::span<const Token> tokens) {
  if (tokens.size() < 3 || tokens[0].kind != Token::Kind::directive) return {};
  const Directive first = parse_directive(tokens[0].text);
  std::string guard = first.name == "ifndef" ? first.rest : "";
  if (first.name == "if") {
    std::string condition = first.rest;
    std::erase_if(condition, [](char c) { return is_space(c) || c == '(' || c == ')'; });
    if (condition.starts_with("!defined")) guard = condition.substr(8);
  }
  int depth = 0;
  for (const Token& token : tokens) {
    if (token.kind != Token::Kind::directive) continue;
    const std::string name = parse_directive(token.text).name;
    if (name.starts_with("if")) ++depth;
    if (name.starts_with("el") && depth == 1) break;
    if (name == "endif" && --depth == 0) return &token == &tokens.back() && is_identifier(guard) ? guard : "";
  }
  return {};
}

bool is_pragma_once(const Token& token) {
  if (token.kind != Token::Kind::directive) return false;
  const Directive directive = parse_directive(token.text);
  return directive.name == "pragma" && directive.rest == "once";
}

class Flattener {
 public:
  explicit Flattener(const BuildOptions& options) : options_(options) {}

  Source run(const File& root) {
    source_.name = root.name;
    origin("<defines>", 1);
    for (const Define& define : options_.defines) {
      emit(formatted("#define {} {}\n", define.name(), define.text()));
      branches_.back()[define.name()] = define.text();
    }
    for (const std::string& declaration : options_.declarations) {
      origin("<declarations>", 1);
      emit(normalize(declaration, "<declarations>"));
    }
    inline_file(root);
    return std::move(source_);
  }

 private:
  /// Macros that are certainly defined if control is in a branch of an #if, with their text.
  using Macros = std::map<std::string, std::string>;

  void emit(std::string_view text) {
    if (std::ssize(source_.text) + std::ssize(text) > max_source_bytes) {
      throw BuildError(formatted("{}: with its includes, the source is over the limit of {}", source_.name,
                                 byte_count(max_source_bytes)));
    }
    source_.text += text;
    line_ += static_cast<int>(std::count(text.begin(), text.end(), '\n'));
  }

  void origin(const std::string& file, int line) { source_.origins.push_back({line_, file, line}); }

  [[nodiscard]] const std::string* macro(const std::string& name) const {
    const auto branch =
        std::find_if(branches_.rbegin(), branches_.rend(), [&](const Macros& macros) { return macros.contains(name); });
    return branch != branches_.rend() ? &branch->at(name) : nullptr;
  }

  void track(const Directive& directive) {
    const std::string name = first_word(directive.rest);
    if (directive.name.starts_with("if")) {
      branches_.emplace_back();
    } else if (directive.name.starts_with("el")) {
      branches_.back().clear();
    } else if (directive.name == "endif" && branches_.size() > 1) {
      branches_.pop_back();
    } else if (directive.name == "define") {
      branches_.back()[name] = trim(std::string_view(directive.rest).substr(name.size()));
    } else if (directive.name == "undef") {
      for (Macros& branch : branches_) branch.erase(name);
    }
  }

  [[nodiscard]] std::optional<File> find(const File& from, const std::string& name, bool quoted) const {
    std::optional<File> file;
    const fs::path beside = fs::path(from.name).parent_path() / name;
    if (quoted) file = from.siblings.empty() ? find_on_disk(beside) : find_embedded(from.siblings, beside);
    if (!file) file = find_embedded(library_kernels(), name);
    if (!file) file = find_embedded(from.siblings, name);
    for (const fs::path& folder : options_.include_dirs) {
      if (!file) file = find_on_disk(folder / name);
    }
    return file;
  }

  void include(const File& from, std::string target) {
    const auto fail = [&](std::string message) {
      std::erase_if(message, [](char c) { return c == '"' || c == '\\' || c == '\n'; });
      emit(formatted("#error \"{}\"\n", message));
    };
    if (const std::string* text = macro(target)) target = *text;
    const bool quoted = target.starts_with('"');
    const std::size_t end = target.find(quoted ? '"' : '>', 1);
    if (!(quoted || target.starts_with('<')) || end == std::string::npos) {
      return fail("#include needs a file name in quotes or <>, or a macro defined as one outside any #if");
    }
    std::string name = target.substr(1, end - 1);
    std::replace(name.begin(), name.end(), '\\', '/');
    const std::optional<File> file = find(from, name, quoted);
    // A few small files that each include the next twice would otherwise take for ever.
    bytes_read_ += file ? std::ssize(file->text) : 0;
    if (++includes_ > max_includes || bytes_read_ > 4 * max_source_bytes) {
      throw BuildError(formatted("{}: its includes are over the limit of {} directives or {} read; guard the headers",
                                 source_.name, max_includes, byte_count(4 * max_source_bytes)));
    }
    if (!file) return fail(formatted("cannot find {}; add its folder to BuildOptions::include_dirs, or pass -I", name));
    if (const auto guard = guards_.find(file->identity); guard != guards_.end() && macro(guard->second) != nullptr)
      return;
    if (std::find(stack_.begin(), stack_.end(), file->identity) != stack_.end()) {
      return fail(formatted("{} includes itself; give it an include guard or #pragma once", name));
    }
    if (stack_.size() > max_include_depth) return fail(formatted("includes nest more than {} deep", max_include_depth));
    inline_file(*file);
  }

  void inline_file(const File& file) {
    const std::vector<Token> tokens = tokenize(file.text);
    if (!tokens.empty() && tokens.back().kind == Token::Kind::open_comment) {
      throw BuildError(formatted("{}:{}: error: this comment is never closed", file.name, tokens.back().line));
    }
    const bool once = std::any_of(tokens.begin(), tokens.end(), is_pragma_once);
    const std::string own_guard = guard_of(tokens);
    const std::string guard =
        guards_.try_emplace(file.identity, once ? formatted("LOOM_ONCE_{}", digest(file.text)) : own_guard)
            .first->second;
    if (once) {
      emit(formatted("#ifndef {0}\n#define {0}\n", guard));
      branches_.back()[guard] = "";
    }
    stack_.push_back(file.identity);
    origin(file.name, 1);
    const char* copied = file.text.data();
    for (const Token& token : tokens) {
      if (token.kind != Token::Kind::directive) continue;
      const Directive directive = parse_directive(token.text);
      // Either way through a guard, the file's macros end up defined.
      if (own_guard.empty() || (&token != &tokens.front() && &token != &tokens.back())) track(directive);
      if (directive.name != "include" && !is_pragma_once(token)) continue;
      emit({copied, token.text.data()});
      copied = token.text.data() + token.text.size();
      if (directive.name == "include") include(file, directive.rest);
      origin(file.name, token.line + static_cast<int>(std::count(token.text.begin(), token.text.end(), '\n')));
    }
    emit({copied, file.text.data() + file.text.size()});
    if (file.text.ends_with("\\\n")) emit("\n");
    if (once) emit("#endif\n");
    stack_.pop_back();
  }

  const BuildOptions& options_;
  Source source_;
  int line_ = 1;
  std::int64_t includes_ = 0;
  std::int64_t bytes_read_ = 0;
  std::vector<std::string> stack_;
  std::vector<Macros> branches_{1};
  std::map<std::string, std::string> guards_;  ///< By file identity.
};

}  // namespace

Source source_from_file(const fs::path& file, const BuildOptions& options) {
  return Flattener(options).run(read_source_file(file));
}

Source source_from_embedded(EmbeddedFiles files, std::string_view name, const BuildOptions& options) {
  if (const std::optional<File> file = find_embedded(files, name)) return Flattener(options).run(*file);
  std::string names;
  for (const EmbeddedFile& file : files) names += formatted("{}{}", names.empty() ? "" : ", ", file.name);
  throw BuildError(formatted("No embedded file is called {}. There are: {}", name, names));
}

Source source_from_text(std::string_view text, std::string name, const BuildOptions& options) {
  std::string normalized = normalize(text, name);
  return Flattener(options).run({std::move(name), "text", std::move(normalized)});
}

}  // namespace gridloom::detail
