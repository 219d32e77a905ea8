#pragma once

#include <string>
#include <vector>

#include "cluster/group.hpp"

namespace gridloom::detail {

/// A copy of one tally for each member of a group, which starts empty.
class SplitTally {
 public:
  SplitTally(Group& group, std::int64_t bytes, std::int64_t cell_bytes);

  [[nodiscard]] const View& part(int member) const { return parts_[static_cast<std::size_t>(member)]; }
  /// Adds all members' parts to `total`, in every process. `purpose` is as for a Transport.
  void add_to(const View& total, const std::string& purpose) const;

 private:
  Group& group_;
  std::int64_t bytes_;
  std::int64_t cell_bytes_;
  std::vector<View> parts_;
};

}  // namespace gridloom::detail
