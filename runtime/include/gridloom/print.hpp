#pragma once

#include <initializer_list>
#include <string_view>

#include <gridloom/value.hpp>

namespace gridloom {

namespace detail {
void print_cells(std::string_view pattern, std::initializer_list<Cell> cells);
}

/// For debugging: prints a line to standard output, with a value in place of each {}. A device's lines come in no set
/// order, by the time that the launch has been waited for. Throws ArgumentError unless there is a {} for each value.
template <Operand... Values>
void print_line(std::string_view pattern, const Values&... values) {
  detail::print_cells(pattern, {detail::cell_of(values)...});
}

}  // namespace gridloom
