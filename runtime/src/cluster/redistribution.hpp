#pragma once

#include <gridloom/detail/redistribution.hpp>

#include "cluster/partitioned.hpp"

namespace gridloom::detail {

/// A copy that is split in another way, along its leading `axes`.
Partitioned redistributed(const Partitioned& array, const Division& division, int axes);

/// For reading: the array itself if it is not in blocks, and else a copy that is not.
Partitioned in_whole_rows(const Partitioned& array);

/// The same memory with rank 1, for an array that is not in blocks. The halos do not hear of writes to it.
Partitioned flat_alias(const Partitioned& array);

/// A local member's share, or a copy of it if it is not dense.
View dense_share(const Partitioned& array, int member);

}  // namespace gridloom::detail
