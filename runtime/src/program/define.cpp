#include <gridloom/build_options.hpp>
#include <gridloom/error.hpp>

#include "base/format.hpp"
#include "base/text.hpp"
#include "program/lexer.hpp"

namespace gridloom {

Define::Define(std::string name, std::string_view text) : name_(std::move(name)), text_(detail::trim(text)) {
  if (!detail::is_identifier(name_)) {
    throw ArgumentError(formatted(
        "Cannot define \"{}\": a name holds letters, digits and underscores, and starts with no digit", name_));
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
