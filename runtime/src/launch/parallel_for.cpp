#include <gridloom/error.hpp>
#include <gridloom/parallel_for.hpp>

#include "launch/closure.hpp"

namespace gridloom::detail {

Event launch_loop(Recording& recording, const Space& space, const LambdaOptions& options) {
  Closure closure(recording, options, {}, 0);
  if (space.size() == 0) return {};
  if (spoilings() != 0) closure.find_overwritten(space);
  const auto recipe = [&] {
    return closure.recipe([&](const Generator& code) { return code.loop_program(space.rank()); });
  };
  const auto program = library_program(closure.device(), closure.key(), recipe);
  KernelState& kernel = program->kernel(closure.device(), "loom_lambda");
  const LoopPlan plan = plan_launch(kernel, space);
  return closure.launch(kernel, plan.grid, plan.space);
}

std::string loop_source(Recording& recording, const Space& space) {
  return Closure(recording, {}, {}, 0).generator().loop_program(space.rank());
}

}  // namespace gridloom::detail
