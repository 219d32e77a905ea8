/// \file
/// All algorithms of a PartitionedArray, and its stencil, which has the bits that it has for an Array.
#pragma once

#include <gridloom/partitioned_histogram.hpp>
#include <gridloom/partitioned_reduce.hpp>
#include <gridloom/partitioned_scan.hpp>
#include <gridloom/partitioned_select.hpp>
#include <gridloom/partitioned_sort.hpp>
#include <gridloom/partitioned_sparse.hpp>
#include <gridloom/stencil.hpp>

namespace gridloom {

namespace detail {
Event launch_partitioned_stencil(Recording& recording, const StencilCall& call, const LambdaOptions& options);
}  // namespace detail

/// Throws ArgumentError if the body reaches further than the input's halo: along the first axis or, in Blocks, along
/// any.
template <Recordable T, Recordable U, int Rank, BoundaryOf<T> B, StencilBody<T, Rank> Body>
requires(Rank == 2 || Rank == 3) Event
    stencil(const PartitionedArray<T, Rank>& in, const PartitionedArray<U, Rank>& out, std::int64_t radius,
            const B& boundary, Body&& body, const LambdaOptions& options = {}, detail::CallSite site = {}) {
  return detail::run_stencil<T, U, Rank>(in.indexed(), out.indexed(), radius, boundary, body, options, site,
                                         detail::launch_partitioned_stencil);
}

}  // namespace gridloom
