#include "launch/tuning_file.hpp"

#include <algorithm>

#include <gridloom/error.hpp>

#include "base/format.hpp"
#include "base/text.hpp"
#include "program/lexer.hpp"

namespace gridloom::detail {
namespace {

constexpr std::string_view first_line = "gridloom tuning 1";

}  // namespace

std::string tuning_to_text(Tuning values, std::string_view device_name) {
  std::string text = formatted("{}\n# {}\n", first_line, device_name.substr(0, device_name.find_first_of("\r\n")));
  for (const auto& [name, value] : tuning_fields(values)) text += formatted("{} = {}\n", name, *value);
  return text;
}

Tuning tuning_from_text(std::string_view text, Tuning values) {
  const std::string clean = normalize(text, "the file");
  const std::vector<TuningField> fields = tuning_fields(values);
  bool begun = false;
  int number = 0;
  for (std::string_view rest = clean; !rest.empty(); rest.remove_prefix(rest.find('\n') + 1)) {
    ++number;
    const std::string_view line = trim(rest.substr(0, rest.find_first_of("#\n")));
    if (line.empty()) continue;
    if (!begun) {
      begun = line == first_line;
      if (!begun) break;
      continue;
    }
    const std::size_t equals = line.find('=');
    const auto value = parse_integer(trim(line.substr(equals + 1)));
    if (equals == std::string_view::npos || !value || *value < 1 || *value > 1 << 20)
      throw Error(formatted("line {} is not NAME = VALUE, with a value from 1 to 2^20", number));
    // Ignore unknown names: a later release may have written them.
    const std::string name = lowercase(trim(line.substr(0, equals)));
    const auto field = std::find_if(fields.begin(), fields.end(), [&](const auto& each) { return each.name == name; });
    if (field != fields.end()) *field->value = *value;
  }
  if (!begun) throw Error(formatted("it does not start with \"{}\"", first_line));
  return values;
}

}  // namespace gridloom::detail
