#include "ir/builder.hpp"
#include "passes/passes.hpp"

namespace gridloom::detail::ir {

Module check(const Module& module, const Context& context) {
  if (!context.target.checked) return module;
  const std::vector<bool> live = live_nodes(module);
  return rewrite(module, [&](Builder& to, NodeId id, const Node& node) {
    const auto require = [&](NodeId index, NodeId begin, NodeId end, bool of_share) {
      to.add({.op = Op::check, .in = {to.cast(index, Scalar::i64), begin, end}, .number = of_share ? 1U : 0U});
    };
    if (live[id] && node.op == Op::subscript) {
      const auto count = static_cast<std::int64_t>(module.types[node.detail]->count);
      const NodeId zero = to.integer(Scalar::i64, 0);
      require(node.in[1], zero, to.integer(Scalar::i64, count), false);
    } else if (live[id] && (node.op == Op::row || node.op == Op::element)) {
      const ArrayType& array = module.arrays[node.number];
      const int axis = module.axis_of(id);
      const NodeId zero = to.integer(Scalar::i64, 0);
      require(node.in[0], zero, to.argument(array.extent_slot(axis)), false);
      if (array.partitioned && axis == 0) {
        const NodeId first_row = to.argument(array.extent_slot(array.rank));
        require(node.in[0], first_row, to.argument(array.extent_slot(array.rank + 1)), true);
      }
    }
    return to.add(node);
  });
}

}  // namespace gridloom::detail::ir
