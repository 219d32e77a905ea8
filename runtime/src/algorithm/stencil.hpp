#pragma once

#include <gridloom/stencil.hpp>

namespace gridloom::detail {

/// Where a call's arrays lie in a larger volume.
struct Slab {
  std::int64_t first_plane = 0;
  /// The input starts and ends with as many more planes as the stencil reaches, which stand in for the boundary there.
  bool ghosts = false;
};

/// Throws ArgumentError if the host can tell that the lambda uses the whole output at another point than its own.
void check_own_point(const Recording& recording, const Indexed& out);

std::int64_t reach_along_first_axis(const Recording& recording);

Event launch_slab(Recording& recording, const StencilCall& call, const Slab& slab, const LambdaOptions& options,
                  std::int64_t largest_group = INT64_MAX);

}  // namespace gridloom::detail
