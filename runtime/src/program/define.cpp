#include <gridloom/build_options.hpp>
#include <gridloom/error.hpp>

#include "base/format.hpp"
#include "base/text.hpp"
#include "program/lexer.hpp"

namespace gridloom {

namespace {

/// Whether it is NAME, or NAME(a, b, ...) with any parameters.
bool is_macro_name(std::string_view name) {
  const std::size_t open = name.find('(');
  if (!detail::is_identifier(name.substr(0, open))) return false;
  if (open == std::string_view::npos) return true;
  if (!name.ends_with(')') || name.find_first_of(std::string_view("\n\r\v\f\0", 5)) != std::string_view::npos)
    return false;
  std::string_view list = detail::trim(name.substr(open + 1, name.size() - open - 2));
  if (list.empty()) return true;
  for (std::size_t comma = 0; (comma = list.find(',')) != std::string_view::npos; list.remove_prefix(comma + 1)) {
    if (!detail::is_identifier(detail::trim(list.substr(0, comma)))) return false;
  }
  const bool variadic = list.ends_with("...");
  const std::string_view last = detail::trim(list.substr(0, list.size() - (variadic ? 3 : 0)));
  return detail::is_identifier(last) || (variadic && last.empty());
}

}  // namespace

Define::Define(std::string name, std::string_view text) : name_(std::move(name)), text_(detail::trim(text)) {
  if (!is_macro_name(name_)) {
    throw ArgumentError(
        formatted("Cannot define \"{}\": a name holds letters, digits and underscores, and starts with no digit. "
                  "Parameters may follow it, as in SQR(x)",
                  name_));
  }
  // The text must not reach into the lines after its own. ??/ is a backslash too.
  const std::string line = "x " + text_;
  if (text_.find_first_of(std::string_view("\n\r\0", 3)) != std::string::npos || text_.ends_with('\\') ||
      detail::contains(text_, "?\?/") || detail::tokenize(line).back().kind == detail::Token::Kind::open_comment) {
    throw ArgumentError(
        formatted("Cannot define {}: its text must be one line, with no open comment or final backslash", name_));
  }
}

}  // namespace gridloom
