#pragma once

#include <string>
#include <string_view>

#include "program/source.hpp"

namespace gridloom::detail {

/// A driver's log without its noise, and in the user's files and lines even if the driver's messages ignore #line.
/// Such a driver calls the first text `text_name`. The others lay in `folder`.
std::string translate_log(std::string_view log, const Texts& texts, std::string_view text_name,
                          std::string_view folder);

}  // namespace gridloom::detail
