#pragma once

#include <string>
#include <string_view>

#include "program/source.hpp"

namespace gridloom::detail {

/// Removes noise from a build log. For a driver that ignores #line, it also maps locations back to the user's files and
/// lines: `text_name` is that driver's name for texts[0], and `folder` is where the other texts were written.
std::string translate_log(std::string_view log, const Texts& texts, std::string_view text_name,
                          std::string_view folder);

}  // namespace gridloom::detail
