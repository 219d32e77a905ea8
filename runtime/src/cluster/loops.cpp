/// \file
/// Lambdas, kernels and stencils over partitioned arrays.
#include <gridloom/kernel.hpp>
#include <gridloom/parallel_for.hpp>
#include <gridloom/partitioned_algorithms.hpp>

#include "algorithm/stencil.hpp"
#include "base/format.hpp"
#include "cluster/spread_lambda.hpp"
#include "launch/closure.hpp"
#include "program/program_state.hpp"

namespace gridloom {
namespace detail {

Event launch_partitioned_loop(Recording& recording, const Space& space, const LambdaOptions& options) {
  check_known_indices(recording, space);
  SpreadLambda spread(recording);
  Event done = spread.run(space[0], [&](int member, const Range& part, bool with_halos) {
    spread.bind(member, with_halos);
    return run_loop(recording, {with_outer(space, part), options});
  });
  spread.add_up_tallies();
  return done;
}

Event launch_partitioned_stencil(Recording& recording, const StencilCall& call, const LambdaOptions& options) {
  const Partitioned& in = **call.in.partitioned;
  const Partitioned& out = **call.out.partitioned;
  check_own_point(recording, call.out);
  const std::int64_t reach = reach_along_first_axis(recording);
  if (reach > in.halo) {
    recording.fail(formatted(
        "it reaches {0} along the first axis, but the input's halo is {1}; make it with Halo{{{0}}}", reach, in.halo));
  }
  SpreadLambda spread(recording);
  spread.add({&in, reach, false, &call});
  spread.add({&out, 0, true});
  const bool ghosts = spread.group().size() > 1;
  const std::int64_t margin = ghosts ? reach : 0;
  Event done = spread.run(in.shape.size() == 0 ? 0 : in.shape[0], [&](int member, const Range& part, bool with_halos) {
    spread.bind(member, with_halos);
    Shape shape = in.shape;
    shape[0] = part.size();
    const View from = in.rows(member, part.begin - margin, part.end + margin);
    const View to = out.rows(member, part.begin, part.end);
    return launch_slab(
        recording, {{from, shape, call.in.layout, true}, {to, shape, call.out.layout, false}, call.radius, call.rule},
        {part.begin, ghosts}, options);
  });
  spread.add_up_tallies();
  return done;
}

}  // namespace detail

Event Kernel::launch_partitioned(const Space& space, std::span<const detail::Argument> arguments) const {
  const detail::KernelState& kernel = program_->kernel(program_->home_device(), name_);
  const std::vector<detail::KernelParameter>& parameters = kernel.signature.parameters;
  // If the number of arguments is wrong, launch() below reports it.
  const bool fits = parameters.size() == arguments.size() + 1;
  detail::Spread spread(kernel.where);
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    const bool written = fits && parameters[k + 1].takes_array() && !parameters[k + 1].is_const;
    if (const detail::Partitioned* array = arguments[k].partitioned) {
      spread.add({array, array->halo, written});
    } else if (arguments[k].view != nullptr && written) {
      throw ArgumentError(formatted(
          "{}, argument {}: beside a PartitionedArray, a plain Array can only be read; declare the parameter const",
          kernel.where, k + 1));
    }
  }
  return spread.run(space[0], [&](int member, const Range& part, bool with_halos) {
    std::vector<detail::Argument> local(arguments.begin(), arguments.end());
    std::vector<detail::View> views(local.size());
    for (std::size_t k = 0; k < local.size(); ++k) {
      if (const detail::Partitioned* array = local[k].partitioned) {
        const Range rows = spread.reach(*array, member, with_halos);
        views[k] = array->rows(member, rows.begin, rows.end);
        local[k].view = &views[k];
        local[k].origin = &array->origins[static_cast<std::size_t>(member)].offset;
      } else if (local[k].view != nullptr) {
        local[k].view = &spread.on_member(*local[k].view, member);
      }
    }
    return launch(detail::with_outer(space, part), local);
  });
}

}  // namespace gridloom
