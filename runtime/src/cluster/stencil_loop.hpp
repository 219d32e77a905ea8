/// \file
/// A stencil's recording, for arrays whose halos stand in for the boundary.
#pragma once

#include "plan/parcels.hpp"
#include "record/recording.hpp"

namespace gridloom::detail {

/// How far the taps of a stencil over arrays of this rank reach along the leading `axes`.
Reach reach_of_taps(const Recording& stencil, int rank, int axes);

/// Makes it a parallel_for's, which reads the partitioned input through anywhere() and stores to the output.
void turn_stencil_into_loop(Recording& stencil, const StencilCall& call);

}  // namespace gridloom::detail
