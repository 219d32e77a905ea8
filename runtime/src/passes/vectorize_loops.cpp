#include <algorithm>
#include <bit>

#include "ir/builder.hpp"
#include "ir/group_loops.hpp"
#include "passes/passes.hpp"
#include "passes/vectorize.hpp"

namespace gridloom::detail::ir {
namespace {

/// An inner loop's passes wait for each other, and two vectors fill that time.
int lanes_for(const Module& module, NodeId loop, const Target& target) {
  if (prefers_eight_lanes(module, {loop, module.end_of(loop)}, target)) return 8;
  const auto waits = [](const Node& node) { return is_loop(node.op); };
  return std::any_of(&module[loop + 1], &module[module.end_of(loop)], waits) ? 16 : 8;
}

/// The module ends with a loop from 0, whose passes may run in any order. It keeps only those after the last whole
/// vector, and a loop over the vectors follows it.
void add_vector_loop(Builder& to, NodeId loop, int lanes, NodeId vectors, NodeId first_left) {
  Module& module = to.module();
  const Function body{loop, module.size() - 1};
  const Variations variations = variations_of_passes(module, body);
  if (!can_vectorize(module, body, variations)) return;
  // PoCL unrolls nothing by itself, and only straight code keeps a reduction's tree in registers.
  constexpr std::int64_t most_straight_cost = 200;
  const std::optional<std::int64_t> passes = module.integer_at(module[loop].in[1]);
  const bool unrolls = passes && *passes / lanes <= most_straight_cost / cost_of(module, body);
  const Node counter{.op = Op::counted_loop,
                     .scalar = module[loop].scalar,
                     .in = {module[loop].in[0], vectors},
                     .detail = unrolls ? 1U : 0U};
  module.nodes[loop].in[0] = first_left;
  append_vector_pass(module, body, variations, lanes, to.with_constant(Op::multiply, to.add(counter), lanes));
  to.add({.op = Op::end});
}

}  // namespace

bool prefers_eight_lanes(const Module& module, Function code, const Target& target) {
  return target.wide_vectors &&
         std::any_of(&module[code.begin], &module[code.end], [](const Node& node) { return node.op == Op::sqrt; });
}

Module vectorize_loops(const Module& module, const Context& context) {
  if (!has_teams(module)) return module;
  NodeId loop = 0;
  NodeId end = 0;
  int lanes = 0;
  NodeId vectors = 0;
  NodeId first_left = 0;
  return rewrite(module, [&](Builder& to, NodeId id, Node node) {
    if (is_group_loop(node)) {
      end = module.end_of(id);
      lanes = lanes_for(module, id, context.target);
      vectors = to.with_constant(Op::shift_right, node.in[1], std::countr_zero(static_cast<unsigned>(lanes)));
      first_left = to.with_constant(Op::multiply, vectors, lanes);
      node.number = static_cast<std::uint32_t>(LoopRole::plain);
      return loop = to.add(node);
    }
    const NodeId added = to.add(node);
    if (id == end) add_vector_loop(to, loop, lanes, vectors, first_left);
    return added;
  });
}

}  // namespace gridloom::detail::ir
