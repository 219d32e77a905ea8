#pragma once

#include <gridloom/stencil.hpp>

namespace gridloom::detail {

/// Where a call's arrays lie in a larger volume.
struct Slab {
  std::int64_t first_plane = 0;
  /// The input starts and ends with as many more planes as the stencil reaches, which stand in for the boundary there.
  bool ghosts = false;
};

std::int64_t reach_along_first_axis(const Recording& recording);

Event launch_slab(Recording& recording, const StencilCall& call, const Slab& slab, const LambdaOptions& options);

}  // namespace gridloom::detail
