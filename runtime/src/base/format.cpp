#define FMT_HEADER_ONLY
#include "base/format.hpp"

#include <fmt/format.h>

std::string gridloom::detail::format_arguments(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}
