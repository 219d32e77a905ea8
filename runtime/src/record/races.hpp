#pragma once

#include "record/recording.hpp"

namespace gridloom::detail {

/// Warns, once for a line of the user's, if a point of the space is sure to read what another writes. It tries a few
/// points, and only accesses whose indices and conditions follow from the point and the host numbers.
void warn_of_races(const Recording& recording, const Space& space);

}  // namespace gridloom::detail
