#include "graph/step.hpp"

namespace gridloom::detail::graph {

void with_reduction(const Step& step, FunctionRef<void(const Reduction&, std::int64_t count, const View& out)> use) {
  const auto target_of = [](const View& out) { return Target{.result_bytes = out.bytes, .given = true, .out = out}; };
  if (const auto* built_in = std::get_if<BuiltInReduction>(&step.work)) {
    return with_array_reduction(built_in->which, built_in->scalar, built_in->x, built_in->y, target_of(built_in->out),
                                [&](const Reduction& reduction) { use(reduction, built_in->count, built_in->out); });
  }
  const auto& own = std::get<LambdaReduction>(step.work);
  Recording recording = *own.recording;
  with_lambda_reduction(recording, own.space, own.in_order, own.options, target_of(own.out),
                        [&](const Reduction& reduction) { use(reduction, own.space.size(), own.out); });
}

}  // namespace gridloom::detail::graph
