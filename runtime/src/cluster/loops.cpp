/// \file
/// Lambdas, kernels and stencils over partitioned arrays.
#include <algorithm>

#include <gridloom/kernel.hpp>
#include <gridloom/parallel_for.hpp>
#include <gridloom/partitioned_algorithms.hpp>

#include "algorithm/stencil.hpp"
#include "base/format.hpp"
#include "cluster/spread_lambda.hpp"
#include "cluster/stencil_loop.hpp"
#include "launch/closure.hpp"
#include "program/program_state.hpp"

namespace gridloom {
namespace detail {
namespace {

Event run_on_members(Recording& recording, const Space& space, const LambdaOptions& options) {
  SpreadLambda spread(recording, space);
  Event done = spread.run([&](int member, const Space& part, bool with_halos) {
    spread.bind(member, with_halos);
    return run_loop(recording, {part, options});
  });
  spread.add_up_tallies();
  return done;
}

/// A share of whole rows can use the schedules of one device's stencil.
Event run_stencil_on_rows(Recording& recording, const StencilCall& call, const Reach& reach,
                          const LambdaOptions& options) {
  const Partitioned& in = **call.in.partitioned;
  const Partitioned& out = **call.out.partitioned;
  const bool ghosts = in.group->size() > 1;
  const std::int64_t margin = ghosts ? reach_along_first_axis(recording) : 0;
  const std::array uses{Spread::ArrayUse{&in, ghosts ? reach : Reach(), false, false,
                                         beyond_for(call.rule, call.outside, in.element_size)},
                        Spread::ArrayUse{&out, {}, true}};
  const Space space{in.shape[0], in.shape.rank() == 3 ? in.shape[1] : 1, in.shape[in.shape.rank() - 1]};
  SpreadLambda spread(recording, space, uses);
  Event done = spread.run([&](int member, const Space& part, bool with_halos) {
    spread.bind(member, with_halos);
    const Range& rows = part[0];
    Shape shape = in.shape;
    shape[0] = rows.size();
    const View from = in.rows(member, rows.begin - margin, rows.end + margin);
    const View to = out.rows(member, rows.begin, rows.end);
    return launch_slab(
        recording, {{from, shape, call.in.layout, true}, {to, shape, call.out.layout, false}, call.radius, call.rule},
        {rows.begin, ghosts}, options);
  });
  spread.add_up_tallies();
  return done;
}

}  // namespace

Event launch_partitioned_loop(Recording& recording, const Space& space, const LambdaOptions& options) {
  try {
    check_known_indices(recording, space);
  } catch (const ArgumentError& error) {
    const auto has_margin = [](const BoundArray& array) {
      return array.partitioned && margin_of(*array.partitioned) != 0;
    };
    if (std::none_of(recording.arrays.begin(), recording.arrays.end(), has_margin)) throw;
    throw ArgumentError(
        formatted("{}. If that is of an anywhere() with a boundary, both numbers include the halo, beyond "
                  "which it cannot be read",
                  error.what()));
  }
  return run_on_members(recording, space, options);
}

Event launch_partitioned_stencil(Recording& recording, const StencilCall& call, const LambdaOptions& options) {
  const Partitioned& in = **call.in.partitioned;
  require_alike(in, **call.out.partitioned, recording.where());
  check_own_point(recording, call.out);
  const Reach reach = reach_of_taps(recording, in.shape.rank(), in.is_in_blocks() ? in.shape.rank() : 1);
  for (std::size_t axis = 0; axis < split_axes; ++axis) {
    const std::int64_t depth = std::max(reach.below(axis), reach.above(axis));
    if (depth <= in.halo) continue;
    recording.fail(formatted("it reaches {0} along {1}, but the input's halo is {2}; make it with Halo{{{0}}}", depth,
                             axis == 0 ? "the first axis" : formatted("axis {}", axis), in.halo));
  }
  if (!in.is_in_blocks()) return run_stencil_on_rows(recording, call, reach, options);
  turn_stencil_into_loop(recording, call);
  return run_on_members(recording, in.shape, options);
}

}  // namespace detail

Event Kernel::launch_partitioned(const Space& space, std::span<const detail::Argument> arguments) const {
  const detail::KernelState& kernel = program_->kernel(program_->home_device(), name_);
  const std::vector<detail::KernelParameter>& parameters = kernel.signature.parameters;
  // If the number of arguments is wrong, launch() below reports it.
  const bool fits = parameters.size() == arguments.size() + 1;
  detail::Spread spread(kernel.where, space);
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    const bool written = fits && parameters[k + 1].takes_array() && !parameters[k + 1].is_const;
    if (const detail::Partitioned* array = arguments[k].partitioned) {
      if (array->is_in_blocks()) {
        throw ArgumentError(
            formatted("{}, argument {}: a pointer cannot have the indices of an array in Blocks; use a lambda, or pass "
                      "each share()",
                      kernel.where, k + 1));
      }
      spread.add({array, detail::reach_of_rows(array->halo), written, true});
    } else if (arguments[k].view != nullptr && written) {
      throw ArgumentError(formatted(
          "{}, argument {}: beside a PartitionedArray, a plain Array can only be read; declare the parameter const",
          kernel.where, k + 1));
    }
  }
  return spread.run([&](int member, const Space& part, bool with_halos) {
    std::vector<detail::Argument> local(arguments.begin(), arguments.end());
    std::vector<detail::View> views(local.size());
    std::vector<std::int64_t> origins(local.size());
    for (std::size_t k = 0; k < local.size(); ++k) {
      if (const detail::Partitioned* array = local[k].partitioned) {
        const Range rows = spread.rows_at_hand(*array, member, with_halos);
        views[k] = array->rows(member, rows.begin, rows.end);
        local[k].view = &views[k];
        origins[k] = array->origin(member);
        local[k].origin = &origins[k];
      } else if (local[k].view != nullptr) {
        local[k].view = &spread.on_member(*local[k].view, member);
      }
    }
    return launch(part, local);
  });
}

}  // namespace gridloom
