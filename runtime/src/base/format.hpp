/// \file
/// Formatting with fmt, whose implementation is compiled into format.cpp alone. Users then need no fmt, and may link
/// any version of it.
#pragma once

// The function behind fmt's assertions is not linked in.
#define FMT_ASSERT(condition, message) static_cast<void>(0)
#include <fmt/core.h>

#include <string>

namespace gridloom {
namespace detail {

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments);

template <class... Args>
std::string formatted(fmt::format_string<const Args&...> pattern, const Args&... arguments) {
  return format_arguments(pattern, fmt::make_format_args(arguments...));
}

}  // namespace detail

using detail::formatted;  // NOLINT(misc-unused-using-decls)

}  // namespace gridloom
