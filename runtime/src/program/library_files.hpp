/// \file
/// The files of kernels_cl. They name their includes plainly and form no cycle, so those are simply pasted in.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gridloom::detail {

/// Replaces each line `#include <FILE>` by that file of the library's. Messages call the text `name`.
std::string with_library_files(std::string_view text, std::string_view name);

/// The file with its includes in place, if the library has one of this name.
std::optional<std::string> library_file(std::string_view name);

}  // namespace gridloom::detail
