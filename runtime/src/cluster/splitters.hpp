/// \file
/// Where to cut each member's sorted share, so that every member gets as many elements as it holds.
#pragma once

#include <gridloom/partitioned_sort.hpp>

#include "cluster/partitioned.hpp"

namespace gridloom::detail {

/// For each local member in turn: the elements of its share from `cuts[k]` to `cuts[k + 1]` belong on member k. Equal
/// keys count in the order of their members and places, so the cuts are exact and the sort is stable. Under a
/// comparison that is no strict weak ordering they may be out of order.
std::vector<Cuts> find_splitters(const Partitioned& keys, const ShareSorter& sorter, std::string_view purpose);

}  // namespace gridloom::detail
