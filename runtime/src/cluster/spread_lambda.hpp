#pragma once

#include <map>

#include "cluster/spread.hpp"
#include "cluster/tallies.hpp"
#include "ir/accesses.hpp"
#include "record/recording.hpp"

namespace gridloom::detail {

/// A recording that runs on each member in turn, with that member's memory in place of its arrays.
class SpreadLambda : public Spread {
 public:
  /// Throws ArgumentError for an access that could not work on every partition.
  explicit SpreadLambda(Recording& recording);

  void bind(int member, bool with_halos);
  /// Call it after the launches. It adds what each member has tallied to the lambda's own tallies.
  void add_up_tallies();

 private:
  const SplitTally& tally(std::size_t number);
  void note_read(const ir::ArrayAccess& access);

  Recording& recording_;
  std::vector<View> recorded_;
  std::map<std::size_t, SplitTally> tallies_;  ///< By the number of the array.
};

}  // namespace gridloom::detail
