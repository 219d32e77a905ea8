#include <algorithm>

#include <gridloom/reduce.hpp>

#include "algorithm/reduction.hpp"
#include "base/format.hpp"
#include "exec/closure.hpp"

namespace gridloom::detail {
namespace {

/// The join runs an unspecified number of times.
void check_join(Recording& recording) {
  for (auto node = recording.nodes.rbegin(); node->op != Op::function; ++node) {
    if ((node->op == Op::store || node->op == Op::atomic) && recording.array_at(node->in[0]) != nullptr) {
      recording.fail("the join must not store to an array; do that in the map");
    }
  }
}

}  // namespace

void reduce_recorded(Recording& recording, const Space& space, const Shape& shape, bool in_order,
                     const LambdaOptions& options, Target& target) {
  check_join(recording);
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
  std::vector<Argument> arguments{space_argument(loops)};
  arguments.insert(arguments.end(), closure.arguments().begin(), closure.arguments().end());
  run_reduction({recording.what(), closure.device(), closure.key() + (unit_step ? '1' : 'n'), recipe, arguments,
                 target.result_bytes, in_order},
                shape, target);
  closure.check_indices();
}

}  // namespace gridloom::detail
