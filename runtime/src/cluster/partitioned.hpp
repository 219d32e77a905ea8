/// \file
/// The untyped array beneath PartitionedArray.
#pragma once

#include <gridloom/partitioned_array.hpp>

#include "cluster/group.hpp"
#include "plan/partition.hpp"

namespace gridloom::detail {

struct Partitioned {
  /// Rows [begin, end), which lie in a member's share or halos. For a remote member, the view has a size but no
  /// storage.
  [[nodiscard]] View rows(int member, std::int64_t begin, std::int64_t end) const;
  [[nodiscard]] std::int64_t begin(int member) const { return cuts[static_cast<std::size_t>(member)]; }
  [[nodiscard]] std::int64_t end(int member) const { return begin(member + 1); }

  /// The member's rows, extended by `depth` on either side, but not beyond the array.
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

/// Throws an ArgumentError that starts with `where`, unless both have the same group and the same number of rows.
void require_alike(const Partitioned& a, const Partitioned& b, std::string_view where);

}  // namespace gridloom::detail
