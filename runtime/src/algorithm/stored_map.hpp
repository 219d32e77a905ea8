/// \file
/// A reduction whose map is dear, as a loop that stores the map's values and a reduction of those.
///
/// A reduction's order gives a core, or a GPU's team, a whole tile of 1024 points, so a few thousand heavy points would
/// leave most of a device idle. A loop has no such order to keep, and has wide forms. The result has the same bits.
#pragma once

#include "record/recording.hpp"

namespace gridloom::detail {

/// Whether that is the faster way for this reduction's recording, and takes little memory.
bool suits_stored_map(const Recording& reduction, const Space& space, const Capabilities& device);

/// The parallel_for that leaves the map's values in `values`, in row-major order.
Recording storing_loop(const Recording& reduction, const Space& space, const View& values);

/// The same reduction over one loop, with a map that reads `values`.
Recording reduction_of_stored(const Recording& reduction, const Space& space, const View& values);

}  // namespace gridloom::detail
