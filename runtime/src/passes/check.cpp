#include "ir/builder.hpp"
#include "ir/group_loops.hpp"
#include "passes/passes.hpp"

namespace gridloom::detail::ir {

Module check(const Module& module, const Context& context) {
  if (!context.target.checked) return module;
  const std::vector<bool> live = live_nodes(module);
  return rewrite(module, [&](Builder& to, NodeId id, const Node& node) {
    const auto require = [&](NodeId index, NodeId begin, NodeId end, Checked what) {
      to.add({.op = Op::check,
              .in = {to.cast(index, Scalar::i64), begin, end},
              .number = static_cast<std::uint32_t>(what)});
    };
    if (live[id] && node.op == Op::subscript) {
      const auto count = static_cast<std::int64_t>(module.types[node.detail]->count);
      const NodeId zero = to.integer(Scalar::i64, 0);
      require(node.in[1], zero, to.integer(Scalar::i64, count), Checked::index);
    } else if (live[id] && (node.op == Op::row || node.op == Op::element)) {
      const ArrayType& array = module.arrays[node.number];
      const int axis = module.axis_of(id);
      const NodeId zero = to.integer(Scalar::i64, 0);
      require(node.in[0], zero, to.argument(array.extent_slot(axis)), Checked::index);
      if (array.partitioned && axis == 0) {
        const NodeId first_row = to.argument(array.extent_slot(array.rank));
        require(node.in[0], first_row, to.argument(array.extent_slot(array.rank + 1)), Checked::share);
      }
    } else if (is_group_loop(node)) {
      const NodeId end = to.select(to.apply(Op::less, node.in[0], node.in[1]), node.in[1], node.in[0]);
      const NodeId passes = to.apply(Op::subtract, to.cast(end, Scalar::i64), to.cast(node.in[0], Scalar::i64));
      const NodeId zero = to.integer(Scalar::i64, 0);
      require(passes, zero, to.integer(Scalar::i64, most_group_passes + 1), Checked::passes);
    }
    return to.add(node);
  });
}

}  // namespace gridloom::detail::ir
