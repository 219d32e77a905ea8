/// \file
/// What the library reads in, and changes in, the text of users' kernels. Line numbers stay as they are.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "program/signature.hpp"

namespace gridloom::detail {

/// Makes the compiler refuse a `return` or a barrier that is written inside LOOM_FOR or LOOM_DMA_FOR. Either would mean
/// one thing on a CPU and another on a GPU.
std::string refuse_unportable_loops(std::string_view text);

/// Makes a LOOM_FOR with no branch ask for the next point's elements of the global arrays that it reads at its index.
std::string add_prefetches(std::string_view text);

/// Bit r is set if the kernel's own body holds a LOOM_FOR of rank r.
unsigned loop_ranks(std::string_view text, std::string_view kernel);

/// Whether the name stands in the text as a word. A macro may be what makes the function.
bool mentions_function(std::string_view text, std::string_view name);

/// Gives each kernel that has no parameters an int of this name.
inline constexpr std::string_view placeholder_name = "loom_placeholder";
std::string add_placeholders(std::string_view text);

// Both of these give a kernel one more parameter for each array, after its own: an offset in bytes.

/// Edits the kernel itself. Nothing, if macros hide its parameters.
std::optional<std::string> add_offsets(std::string_view text, const Signature& kernel);

/// A kernel to append, called `name`, that calls the original. That must declare no local memory.
std::string offset_entry_point(const Signature& kernel, std::string_view name);

}  // namespace gridloom::detail
