/// \file
/// A Tally's memory. A cell is a signed integer of 64-bit digits, the lowest first: one for floats, and two for
/// doubles. One more word follows. Its low half counts how often the integer has overflowed, upwards less downwards, so
/// that the cell holds the exact sum. Its high half has a bit for each kind of fault.
#pragma once

#include <gridloom/tally.hpp>

namespace gridloom::detail {

/// Adds one tally's cells to another's of the same bound. `from` may lie on any device.
void add_cells(const View& from, const View& to, std::int64_t cell_bytes);

}  // namespace gridloom::detail
