/// \file
/// Drivers' build logs, in the user's own files and lines.
#include <algorithm>

#include "base/format.hpp"
#include "base/text.hpp"
#include "driver/quirks.hpp"
#include "program/source.hpp"

namespace gridloom::detail {
namespace {

std::size_t digits_from(std::string_view text, std::size_t at) {
  std::size_t end = at;
  while (end < text.size() && is_digit(text[end])) ++end;
  return end - at;
}

/// Rewrites each NAME:LINE:COLUMN. Every driver has another NAME for the text that it was given.
std::string translate_line(const Source& source, std::string_view line, int prelude_lines) {
  std::string result;
  std::size_t copied = 0;
  for (std::size_t colon = line.find(':'); colon != std::string_view::npos; colon = line.find(':', colon + 1)) {
    const std::size_t end = colon + 1 + digits_from(line, colon + 1);
    if (colon <= copied || end == colon + 1 || !line.substr(end).starts_with(':') || digits_from(line, end + 1) == 0)
      continue;
    // A temporary file's path may hold spaces.
    const std::size_t path = std::min(line.find(": /", copied), line.find("=/", copied));
    std::size_t begin = path < colon ? line.find('/', path) : line.find_last_of(" =", colon) + 1;
    begin = std::max(begin, copied);
    const std::int64_t number = parse_integer(line.substr(colon + 1, end - colon - 1)).value_or(0) - prelude_lines;
    const auto after = std::partition_point(source.origins.begin(), source.origins.end(),
                                            [&](const Source::Origin& origin) { return origin.first <= number; });
    const bool drivers_header = line.substr(0, colon).ends_with(".h");
    if (after != source.origins.begin() && !drivers_header) {
      const Source::Origin& origin = *std::prev(after);
      result +=
          formatted("{}{}:{}", line.substr(copied, begin - copied), origin.file, origin.line + number - origin.first);
    } else {
      result += line.substr(copied, end - copied);
    }
    copied = end;
  }
  return result.append(line.substr(copied));
}

}  // namespace

std::string translate_log(const Source& source, std::string_view log, int prelude_lines) {
  std::string result;
  while (!log.empty()) {
    const std::string_view line = log.substr(0, log.find('\n'));
    log.remove_prefix(std::min(log.size(), line.size() + 1));
    if (trim(line).empty() || is_log_noise(trim(line))) continue;
    if (!result.empty()) result += '\n';
    result += translate_line(source, line, prelude_lines);
  }
  return result;
}

}  // namespace gridloom::detail
