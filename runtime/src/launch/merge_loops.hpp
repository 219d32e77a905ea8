/// \file
/// A kernel has at most three loops. A lambda of more gets a recording with fewer, which visits the same points in the
/// same order.
#pragma once

#include "record/recording.hpp"

namespace gridloom::detail {

struct MergedLoops {
  Recording recording;
  Space space;
};

/// One loop if the indices only ever pick the point's own element of arrays that are dense and have the space's shape.
/// Otherwise those of merged(), from whose indices the lambda's are worked out.
MergedLoops merge_loops(const Recording& recording, const Space& space);

}  // namespace gridloom::detail
