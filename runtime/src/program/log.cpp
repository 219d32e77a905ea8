#include "program/log.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/text.hpp"
#include "driver/quirks.hpp"

namespace gridloom::detail {
namespace {

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(text.size(), line.size() + 1));
  return line;
}

/// If the text starts with a number followed by `after`, removes both and returns the number.
std::optional<std::int64_t> take_number(std::string_view& text, std::string_view after) {
  const std::size_t end = std::min(text.size(), text.find_first_not_of("0123456789"));
  const std::optional<std::int64_t> number = end < 10 ? parse_integer(text.substr(0, end)) : std::nullopt;
  if (!number || !text.substr(end).starts_with(after)) return std::nullopt;
  text.remove_prefix(end + after.size());
  return number;
}

/// FILE:LINE for a line of the text, by the last line_directive() above it.
std::string place_of(std::string_view text, std::int64_t wanted) {
  constexpr std::string_view directive = "#line ";
  std::string file = "<prelude>";
  std::int64_t shift = 0;
  for (std::int64_t number = 1; number < wanted && !text.empty(); ++number) {
    std::string_view line = trim(take_line(text));
    if (!line.starts_with(directive) || !line.ends_with('"')) continue;
    line.remove_prefix(directive.size());
    const std::optional<std::int64_t> next = take_number(line, " \"");
    if (!next) continue;
    shift = *next - number - 1;
    file.clear();
    for (std::size_t at = 0; at + 1 < line.size(); ++at) file += line[line[at] == '\\' ? ++at : at];
  }
  return formatted("{}:{}", file, wanted + shift);
}

std::string translate_line(std::string_view line, const Texts& texts, std::string_view text_name,
                           std::string_view folder) {
  const std::size_t in_folder = folder.empty() ? std::string::npos : line.find(formatted("{}/", folder));
  const std::size_t begin = in_folder != std::string::npos ? in_folder : line.find(formatted("{}:", text_name));
  if (begin == std::string::npos) return std::string(line);
  std::string_view rest = line.substr(begin + (in_folder != std::string::npos ? folder : text_name).size() + 1);
  const auto index =
      static_cast<std::size_t>(in_folder != std::string::npos ? take_number(rest, ".cl:").value_or(-1) : 0);
  const std::optional<std::int64_t> number = take_number(rest, ":");
  if (!number || index >= texts.size()) return std::string(line);
  return formatted("{}{}:{}", line.substr(0, begin), place_of(texts[index], *number), rest);
}

}  // namespace

std::string translate_log(std::string_view log, const Texts& texts, std::string_view text_name,
                          std::string_view folder) {
  std::string result;
  while (!log.empty()) {
    const std::string_view line = take_line(log);
    if (trim(line).empty() || is_log_noise(trim(line))) continue;
    if (!result.empty()) result += '\n';
    result += text_name.empty() ? std::string(line) : translate_line(line, texts, text_name, folder);
  }
  return result;
}

}  // namespace gridloom::detail
