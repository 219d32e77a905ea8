/// \file
/// The untyped array beneath PartitionedArray.
#pragma once

#include <gridloom/partitioned_array.hpp>

#include "cluster/group.hpp"
#include "plan/partition.hpp"

namespace gridloom::detail {

struct Partitioned {
  /// Rows [begin, end) of a member's share and halos. For a member that is not local, only their size.
  [[nodiscard]] View rows(int member, std::int64_t begin, std::int64_t end) const;
  [[nodiscard]] std::int64_t begin(int member) const { return cuts[static_cast<std::size_t>(member)]; }
  [[nodiscard]] std::int64_t end(int member) const { return begin(member + 1); }

  /// The member's rows, and up to `depth` of the array's on either side.
  [[nodiscard]] Range within_reach(int member, std::int64_t depth) const;

  std::shared_ptr<Group> group;
  Shape shape;
  std::int64_t row_bytes;
  std::int64_t halo;
  Cuts cuts;
  /// For each local member, an allocation whose offset is where row 0 would lie, and so may be negative.
  std::vector<View> origins;
  std::string name;  ///< The same on every process, such as "array 2 (30 x 4, halo 1)".
};

/// Throws an ArgumentError that starts with `where`, unless the two have one group and as many rows.
void require_alike(const Partitioned& a, const Partitioned& b, std::string_view where);

}  // namespace gridloom::detail
