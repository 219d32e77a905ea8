#include <algorithm>

#include <gridloom/reduce.hpp>

#include "algorithm/reduction.hpp"
#include "base/format.hpp"
#include "launch/closure.hpp"

namespace gridloom::detail {
void with_lambda_reduction(Recording& recording, const Space& space, bool in_order, const LambdaOptions& options,
                           const Target& target, UseReduction use) {
  refuse_stores(recording, 2, "the join");
  if (target.result_bytes > max_value_bytes) {
    recording.fail(formatted("its value has {} bytes, and the limit is {}; reduce along an Axis, or use atomics",
                             target.result_bytes, max_value_bytes));
  }
  const Closure closure(recording, options, std::array{target_argument(target)});
  const DeviceSpace loops = to_device_space(space);
  const bool unit_step = loops.step[0] == 1;
  const auto recipe = [&] {
    return closure.recipe([&](const Generator& code) { return code.reduction_program(space.rank(), unit_step); });
  };
  const std::vector<Argument> arguments = closure.arguments_after(loops);
  use({{recording.what(), closure.device(), closure.key() + (unit_step ? '1' : 'n'), recipe, arguments},
       target.result_bytes,
       in_order});
  closure.check_indices();
}

void reduce_recorded(Recording& recording, const Space& space, const Shape& shape, bool in_order,
                     const LambdaOptions& options, Target& target) {
  with_lambda_reduction(recording, space, in_order, options, target,
                        [&](const Reduction& reduction) { run_reduction(reduction, shape, target); });
}

}  // namespace gridloom::detail
