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

// Both of these give a kernel one more parameter for each array, after its own: an offset in bytes.

/// Edits the kernel itself. Nothing, if macros hide its parameters.
std::optional<std::string> add_offsets(std::string_view text, const Signature& kernel);

/// A kernel to append, called `name`, that calls the original. That must declare no local memory.
std::string offset_entry_point(const Signature& kernel, std::string_view name);

}  // namespace gridloom::detail
