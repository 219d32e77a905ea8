/// \file
/// The parameters that the library adds to users' kernels. Line numbers stay as they are.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "program/signature.hpp"

namespace gridloom::detail {

/// Gives each kernel that has no parameters an int of this name.
inline constexpr std::string_view placeholder_name = "loom_placeholder";
std::string add_placeholders(std::string_view text);

// Both of these make a kernel called offset_name(), with one more parameter for each array, after the original's: an
// offset in bytes.
std::string offset_name(const Signature& kernel);

/// Edits the kernel itself. What called it is left to call an empty function. Nothing, if macros hide its parameters.
std::optional<std::string> add_offsets(std::string_view text, const Signature& kernel);

/// A kernel to append, which calls the original. That must declare no local memory.
std::string offset_entry_point(const Signature& kernel);

}  // namespace gridloom::detail
