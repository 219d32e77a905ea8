/// \file
/// Finds and changes names by the text alone, in all branches of each #if.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace gridloom::detail {

using Names = std::set<std::string, std::less<>>;

/// The functions, constants, types and enumerators that the text seems to declare. Calls of `macros` declare none.
Names file_scope_names(std::string_view text, const Names& macros);

/// The words that follow a `.` or a `->`.
Names member_names(std::string_view text);

/// Puts a prefix on these names, except where they stand for members.
std::string with_prefix(std::string_view text, const Names& names, std::string_view prefix);

}  // namespace gridloom::detail
