#include "program/library_files.hpp"

#include <algorithm>

#include "library_kernels.hpp"
#include "program/lexer.hpp"

namespace gridloom::detail {

std::string with_library_files(std::string_view text, std::string_view name) {
  constexpr std::string_view include = "#include <";
  std::string result = line_directive(1, name);
  bool pasted = false;
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    const std::optional<std::string> file =
        line.starts_with(include) ? library_file(line.substr(include.size(), line.find('>') - include.size()))
                                  : std::nullopt;
    if (file) {
      result += *file;
    } else {
      result.append(line) += '\n';
    }
    pasted = pasted || file;
    // In a skipped branch, pasted lines count but #line is ignored, so renumber after each #else and #endif too.
    if (file || (pasted && (line.starts_with("#el") || line.starts_with("#endif")) && !line.ends_with('\\')))
      result += line_directive(number + 1, name);
  }
  return result;
}

std::optional<std::string> library_file(std::string_view name) {
  for (const EmbeddedFile& file : library_kernels()) {
    if (file.name == name) return with_library_files(normalize(file.text, name), name);
  }
  return std::nullopt;
}

}  // namespace gridloom::detail
