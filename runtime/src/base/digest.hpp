#pragma once

#include <string>
#include <string_view>

namespace gridloom::detail {

/// A 128-bit hash, as 32 hexadecimal digits.
std::string digest(std::string_view bytes);

/// A faster one, for tables in memory.
std::size_t quick_hash(std::string_view bytes);

}  // namespace gridloom::detail
