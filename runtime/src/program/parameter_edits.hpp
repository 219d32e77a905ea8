/// \file
/// The parameters that the library adds to kernels. Line numbers stay as they are.
#pragma once

#include <string>
#include <string_view>

#include "program/signature.hpp"

namespace gridloom::detail {

/// Gives each kernel that has no parameters an int of this name.
inline constexpr std::string_view placeholder_name = "loom_placeholder";
std::string add_placeholders(std::string_view text);

/// Gives every kernel one more parameter, after its own: a pointer to a long. Unless that is 0, it returns at once.
/// A kernel with no parameters is left as it is. So is one that macros hide, and a call of a kernel no longer builds.
std::string add_halt_parameters(std::string_view text);

// Three ways to give a kernel a byte offset for each array, as extra parameters after its own. Macros can defeat the
// first two, so their result may fail to build, or may lack the kernel.

/// Adds the offsets to the kernel's definitions, and renames them to offset_name(). An empty function takes the old
/// name, so that its callers still compile.
std::string add_offsets(std::string_view text, const Signature& kernel);

/// Edits every kernel, in a macro or not, whose arrays have the same names. They keep their own names.
std::string add_offsets_to_lookalikes(std::string_view text, const Signature& kernel);

/// A wrapper kernel, named offset_name(), that applies the offsets and calls the original. The original must declare no
/// local memory.
std::string offset_entry_point(const Signature& kernel);

std::string offset_name(const Signature& kernel);

}  // namespace gridloom::detail
