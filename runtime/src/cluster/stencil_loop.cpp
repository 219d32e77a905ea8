#include "cluster/stencil_loop.hpp"

#include "base/arithmetic.hpp"
#include "cluster/partitioned.hpp"
#include "ir/builder.hpp"

namespace gridloom::detail {
namespace {

/// An image's axes are the first and the last of a volume's.
NodeId tap_offset(const ir::Node& tap, int axis, int rank) { return tap.in[axis == rank - 1 ? 2 : to_size(axis)]; }

}  // namespace

Reach reach_of_taps(const Recording& stencil, int rank, int axes) {
  Reach reach;
  for (const ir::Node& tap : stencil.module.nodes) {
    if (tap.op != Op::tap) continue;
    Triple least{};
    Triple most{};
    for (int axis = 0; axis < axes; ++axis) {
      const std::optional<std::int64_t> offset = stencil.module.integer_at(tap_offset(tap, axis, rank));
      least[to_size(axis)] = offset.value_or(-std::int64_t{tap.number});
      most[to_size(axis)] = offset.value_or(tap.number);
    }
    reach.add(least, most);
  }
  return reach;
}

void turn_stencil_into_loop(Recording& stencil, const StencilCall& call) {
  for (std::size_t number = 0; number < stencil.arrays.size(); ++number) {
    if (stencil.arrays[number].partitioned == *call.in.partitioned && stencil.module.arrays[number].written)
      stencil.fail("the lambda must not store to the input");
  }
  const int rank = call.in.shape.rank();
  const std::shared_ptr<Partitioned> input = make_anywhere(*call.in.partitioned, call.rule, call.outside);
  const std::uint32_t in = stencil.array({call.in.view, indexed_shape(*input), call.in.layout, true, &input});
  const std::uint32_t out = stencil.array(call.out);
  stencil.module.arrays[out].written = true;

  std::array<NodeId, split_axes> point{};
  const auto element = [&](ir::Builder& to, std::uint32_t array, const std::array<NodeId, split_axes>& indices) {
    NodeId address = 0;
    for (int axis = 0; axis < rank; ++axis) {
      address = to.add(
          {.op = axis + 1 < rank ? Op::row : Op::element, .in = {indices[to_size(axis)], address}, .number = array});
    }
    return address;
  };
  const auto read_tap = [&](ir::Builder& to, const ir::Node& tap) {
    std::array<NodeId, split_axes> indices{};
    for (int axis = 0; axis < rank; ++axis) {
      const NodeId offset =
          to.with_constant(Op::add, to.cast(tap_offset(tap, axis, rank), Scalar::i64), margin_of(*input));
      indices[to_size(axis)] = to.apply(Op::add, point[to_size(axis)], offset);
    }
    const NodeId address = element(to, in, indices);
    // A struct's fields each load their own leaf.
    return call.in.layout.count != 0 ? address : to.add({.op = Op::load, .scalar = tap.scalar, .in = {address}});
  };
  const auto store_result = [&](ir::Builder& to, NodeId result) {
    const NodeId address = element(to, out, point);
    std::uint32_t leaf = 0;
    for (const NodeId value : call.out.layout.count != 0 ? to.module().items_of(to[result].in[0]) : std::vector{result})
      to.add({.op = Op::store, .scalar = to[value].scalar, .in = {address, value}, .number = leaf++});
  };
  // The function before the body gives the boundary's constant.
  const NodeId body = stencil.module.function(1).begin;
  stencil.module = ir::rewrite(stencil.module, [&](ir::Builder& to, NodeId id, const ir::Node& node) -> NodeId {
    if (id < body) return 0;
    if (id == body) {
      const NodeId function = to.add({.op = Op::function});
      for (std::uint32_t axis = 0; axis < to_size(rank); ++axis)
        point[axis] = to.add({.op = Op::input, .scalar = Scalar::i64, .number = axis});
      return function;
    }
    if (node.op == Op::input) return point[std::min<std::size_t>(node.number, to_size(rank - 1))];
    if (node.op == Op::tap) return read_tap(to, node);
    if (node.op == Op::field && to[node.in[0]].op == Op::element)
      return to.add({.op = Op::load, .scalar = node.scalar, .in = {node.in[0]}, .number = node.number});
    if (node.op != Op::result) return to.add(node);
    store_result(to, node.in[0]);
    return 0;
  });
}

}  // namespace gridloom::detail
