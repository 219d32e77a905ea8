/// \file
/// What the host can tell of a recording's accesses before a launch.
#pragma once

#include "ir/ranges.hpp"
#include "record/recording.hpp"

namespace gridloom::detail {

/// The values that a space's indices take. An empty loop counts as its first.
ir::IndexRanges index_ranges(const Space& space);

/// As the device's check words it too.
[[noreturn]] void refuse_index(const Recording& recording, std::int64_t index, std::int64_t extent);
[[noreturn]] void refuse_passes(const Recording& recording, std::int64_t passes);

/// Throws ArgumentError if the function with this number, which runs an unspecified number of times, stores to an
/// array.
void refuse_stores(const Recording& recording, std::size_t function, std::string_view name);

/// For each array: whether a loop over the space writes all of it, and reads none of it.
std::vector<bool> overwritten_arrays(const Recording& recording, const Space& space);

}  // namespace gridloom::detail
