#include "ir/builder.hpp"
#include "passes/passes.hpp"

namespace gridloom::detail::ir {

namespace {

/// For each node: whether it is the address, or a row of it, of an element whose last index comes from a float or from
/// memory, and does not step with a loop.
std::vector<bool> sampled_addresses(const Module& module) {
  std::vector<bool> from_data(module.size());
  std::vector<bool> steps(module.size());
  std::vector<bool> sampled(module.size());
  for (NodeId id = 1; id < module.size(); ++id) {
    const Node& node = module[id];
    const auto [a, b, c] = node.in;
    const bool follows = is_arithmetic(node.op) && !is_float(node.scalar);
    from_data[id] = is_float(node.scalar) || (node.op == Op::load && module[a].op != Op::variable) ||
                    (follows && (from_data[a] || from_data[b] || from_data[c]));
    steps[id] = node.op == Op::input || node.op == Op::counted_loop || (node.op == Op::load && !from_data[id]) ||
                (follows && (steps[a] || steps[b] || steps[c]));
    if (node.op != Op::element || !from_data[a] || steps[a]) continue;
    for (NodeId address = id; address != 0; address = module[address].outer_address()) sampled[address] = true;
  }
  return sampled;
}

}  // namespace

Module flatten(const Module& module, const Context& context) {
  const std::vector<bool> sampled = sampled_addresses(module);
  return rewrite(module, [&](Builder& to, NodeId id, Node node) {
    if (node.op != Op::row && node.op != Op::element) return to.add(node);
    // A GPU multiplies 32 bits in one step, and 64 in several. So do a CPU's vectors, but its compiler needs the full
    // width to see that consecutive points touch consecutive elements.
    const bool is_narrow = !context.target.huge_arrays && (!context.target.contiguous || sampled[id]);
    const Claims claims = is_narrow ? claim::in_bounds : 0;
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
