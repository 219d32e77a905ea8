/// \file
/// The parameters that the library adds to users' kernels. Line numbers stay as they are.
#pragma once

#include <string>
#include <string_view>

#include "program/signature.hpp"

namespace gridloom::detail {

/// Gives each kernel that has no parameters an int of this name.
inline constexpr std::string_view placeholder_name = "loom_placeholder";
std::string add_placeholders(std::string_view text);

// These give a kernel one more parameter for each array, after its own: an offset in bytes. Macros can defeat the first
// two, so the result may fail to build, or lack such a kernel.

/// Edits the definitions of that name, which become offset_name(). What called them calls an empty function.
std::string add_offsets(std::string_view text, const Signature& kernel);

/// Edits every kernel, in a macro or not, whose arrays have the same names. They keep their own names.
std::string add_offsets_to_lookalikes(std::string_view text, const Signature& kernel);

/// A kernel to append, called offset_name(), that calls the original. That must declare no local memory.
std::string offset_entry_point(const Signature& kernel);

std::string offset_name(const Signature& kernel);

}  // namespace gridloom::detail
