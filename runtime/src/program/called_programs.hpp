/// \file
/// Appends users' programs to the source of a lambda that calls their functions. They come after the generated code, so
/// they cannot affect it, and each is isolated from the others' macros, pragmas and names.
#pragma once

#include <span>
#include <string_view>

#include "program/source.hpp"

namespace gridloom::detail {

/// Appends each program once, with the wrappers of its functions.
void append_called_programs(std::span<const Call> calls, const Answers& answers, Texts& texts);

/// Reads a failed build's log for names that two programs both declare through macros, and for built-in names that were
/// renamed by mistake. Returns whether `answers` changed.
bool learn_names(std::span<const Call> calls, std::string_view log, Answers& answers);

}  // namespace gridloom::detail
