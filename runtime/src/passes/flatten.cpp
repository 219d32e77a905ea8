#include "ir/builder.hpp"
#include "passes/passes.hpp"

namespace gridloom::detail::ir {

Module flatten(const Module& module, const Context& context) {
  // A GPU multiplies 32 bits in one step, and 64 in several. A CPU's compiler needs the full width to see that
  // consecutive points touch consecutive elements.
  const Claims claims = context.target.contiguous || context.target.huge_arrays ? 0 : claim::in_bounds;
  return rewrite(module, [&](Builder& to, NodeId id, Node node) {
    if (node.op != Op::row && node.op != Op::element) return to.add(node);
    const int axis = module.axis_of(id);
    const ArrayType& array = module.arrays[node.number];
    NodeId index = to.cast(node.in[0], Scalar::i64);
    if (!array.is_dense()) {
      if (node.op == Op::row || array.spacing != Spacing::rows)
        index = to.apply(Op::multiply, index, to.argument(array.stride_slot(axis)), claims);
      index = to.apply(Op::add, axis == 0 ? to.argument(array.origin_slot()) : node.in[1], index, claims);
      node.claims = claims;
    } else if (axis != 0) {
      const NodeId extent = to.argument(array.extent_slot(axis));
      index = to.apply(Op::add, to.apply(Op::multiply, node.in[1], extent, claims), index, claims);
      node.claims = claims;
    }
    // A row stands for its number among all rows or, with strides, for the place of its first element.
    if (node.op == Op::row) return index;
    node.in = {index};
    node.detail = 1;
    return to.add(node);
  });
}

}  // namespace gridloom::detail::ir
