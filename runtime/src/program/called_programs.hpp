/// \file
/// Users' programs in the source of a lambda that calls their functions. They follow the generated code, which so sees
/// nothing of theirs, and they are kept from seeing each other's macros, pragmas and names.
#pragma once

#include <span>
#include <string_view>

#include "program/source.hpp"

namespace gridloom::detail {

/// Appends each program once, with the wrappers of its functions.
void append_called_programs(std::span<const Call> calls, const Answers& answers, Texts& texts);

/// Finds names in a log that two programs declare through macros, and built-in ones that were renamed by mistake.
bool learn_names(std::span<const Call> calls, std::string_view log, Answers& answers);

}  // namespace gridloom::detail
