#include <algorithm>

#include <gridloom/reduce.hpp>

#include "algorithm/reduction.hpp"
#include "algorithm/stored_map.hpp"
#include "base/format.hpp"
#include "launch/closure.hpp"
#include "launch/merge_loops.hpp"
#include "record/rules.hpp"

namespace gridloom::detail {

void with_lambda_reduction(Recording& recording, const Space& space, bool in_order, const LambdaOptions& options,
                           const Target& target, UseReduction use) {
  if (space.rank() > max_kernel_rank) {
    MergedLoops fewer = merge_loops(recording, space);
    return with_lambda_reduction(fewer.recording, fewer.space, in_order, options, target, use);
  }
  refuse_stores(recording, 2, "the join");
  if (target.result_bytes > max_value_bytes) {
    recording.fail(formatted("its value has {} bytes, and the limit is {}; reduce along an Axis, or use atomics",
                             target.result_bytes, max_value_bytes));
  }
  // prepare_target() checks the dense arrays.
  for (std::size_t number = 0; number < recording.arrays.size() && target.lines != Target::Lines::all; ++number) {
    if (target.given && recording.arrays[number].strides && recording.overlaps(number, target.out))
      recording.fail(results_overlap_input);
  }
  const Closure closure(recording, {space, options, {ir::Purpose::reduction}, std::array{target_argument(target)}});
  const DeviceSpace loops = to_device_space(space);
  const auto recipe = [&] { return closure.recipe([](const ir::Emitter& code) { return code.reduction_program(); }); };
  const std::vector<Argument> arguments = closure.arguments_after(loops);
  use({{recording.what(), closure.device(), closure.key(), recipe, arguments},
       target.result_bytes,
       in_order,
       target.result_bytes,
       &recording.module});
  closure.check_indices();
}

void reduce_recorded(Recording& recording, const Space& space, const Shape& shape, bool in_order,
                     const LambdaOptions& options, Target& target) {
  if (space.rank() > max_kernel_rank) {
    MergedLoops fewer = merge_loops(recording, space);
    return reduce_recorded(fewer.recording, fewer.space, shape, in_order, options, target);
  }
  const Device device(device_of(recording, std::array{target_argument(target)}));
  const auto run = [&](const Reduction& reduction, const Recording& code, const Space& points) {
    run_or_capture(reduction, shape, target, [&] {
      return WholeReduction::OfLambdas{code, points, in_order, options};
    });
  };
  // Segments need not cover the space, and the map must not run outside them.
  if (target.lines == Target::Lines::segments || !suits_stored_map(recording, space, device.capabilities())) {
    return with_lambda_reduction(recording, space, in_order, options, target,
                                 [&](const Reduction& reduction) { run(reduction, recording, space); });
  }
  const View values = allocate(device, space.size() * target.result_bytes, Contents::uninitialized);
  Recording loop = storing_loop(recording, space, values);
  Recording stored = reduction_of_stored(recording, space, values);
  with_lambda_reduction(stored, space.size(), in_order, options, target, [&](const Reduction& reduction) {
    // A bad target is refused before the map has any effect.
    prepare_target(reduction, shape, target);
    run_loop(loop, {space, options});
    run(reduction, stored, space.size());
  });
}

}  // namespace gridloom::detail
