#pragma once

#include "cluster/spread.hpp"
#include "ir/accesses.hpp"
#include "record/recording.hpp"

namespace gridloom::detail {

/// A recording that runs on each member in turn, with that member's memory in place of its arrays.
class SpreadLambda : public Spread {
 public:
  /// Throws ArgumentError for an access that could not work on every partition.
  explicit SpreadLambda(Recording& recording);

  void bind(int member, bool with_halos);

 private:
  void note_read(const ir::ArrayAccess& access);

  Recording& recording_;
  std::vector<View> recorded_;
};

}  // namespace gridloom::detail
