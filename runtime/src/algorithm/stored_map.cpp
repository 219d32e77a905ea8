#include "algorithm/stored_map.hpp"

#include <algorithm>

#include <gridloom/device.hpp>

#include "ir/builder.hpp"

namespace gridloom::detail {

bool suits_stored_map(const Recording& reduction, const Space& space, const Capabilities& device) {
  constexpr std::int64_t most_bytes = 64 << 20;
  constexpr std::int64_t dear_cost = 200;
  const ir::Module& module = reduction.module;
  const ir::Function map = module.function(1);
  // A CPU's reduction calls a math function for one point at a time.
  const auto is_dear = [&](const ir::Node& node) {
    return ir::is_loop(node.op) || (device.kind == DeviceKind::cpu && ir::operation(node.op).kind == ir::Kind::library);
  };
  // The values are one more array.
  const bool has_room = device.max_parameter_bytes >= 1024 && module.arrays.size() < ir::max_arrays;
  return has_room && space.size() <= most_bytes / to_index(reduction.result_of(1).size) &&
         (ir::cost_of(module, map) >= dear_cost || std::any_of(&module[map.begin], &module[map.end], is_dear));
}

Recording storing_loop(const Recording& reduction, const Space& space, const View& values) {
  Recording loop = reduction;
  const Layout& layout = reduction.result_of(1);
  const std::uint32_t array = loop.array({values, space.shape(), layout, false});
  ir::Module& module = loop.module;
  module.arrays[array].written = true;
  const ir::Function map = module.function(1);
  const NodeId result = module[map.end - 1].in[0];
  module.nodes.resize(map.end - 1);
  std::fill_n(module.nodes.begin(), map.begin, ir::Node{});
  module.nodes[map.begin].detail = 0;

  ir::Builder to(module);
  const auto host = [&](std::int64_t value) {
    return to.argument(loop.add_number(Scalar::i64, static_cast<std::uint64_t>(value)));
  };
  NodeId address = 0;
  for (int axis = 0; axis < space.rank(); ++axis) {
    const NodeId distance = to.apply(Op::subtract, map.begin + 1 + static_cast<NodeId>(axis), host(space[axis].begin));
    const NodeId index = to.apply(Op::divide, distance, host(space[axis].step));
    address = to.add({.op = axis + 1 < space.rank() ? Op::row : Op::element, .in = {index, address}, .number = array});
  }
  std::uint32_t leaf = 0;
  for (const NodeId value : layout.count != 0 ? module.items_of(module[result].in[0]) : std::vector{result})
    to.add({.op = Op::store, .scalar = to[value].scalar, .in = {address, value}, .number = leaf++});
  to.add({.op = Op::end});
  return loop;
}

Recording reduction_of_stored(const Recording& reduction, const Space& space, const View& values) {
  Recording stored = reduction;
  const Layout& layout = reduction.result_of(1);
  const std::uint32_t array = stored.array({values, Shape{space.size()}, layout, true});
  const ir::Function map = stored.module.function(1);
  const std::uint32_t type = stored.module[map.begin].detail;
  stored.module = ir::rewrite(stored.module, [&](ir::Builder& to, NodeId id, const ir::Node& node) -> NodeId {
    if (id <= map.begin + 1 || id >= map.end) return to.add(node);
    if (node.op != Op::result) return 0;
    const NodeId element = to.add({.op = Op::element, .in = {to.module().size() - 1}, .number = array});
    std::vector<NodeId> leaves;
    for_each_leaf(layout, [&](Scalar scalar, std::size_t) {
      leaves.push_back(to.add(
          {.op = Op::load, .scalar = scalar, .in = {element}, .number = static_cast<std::uint32_t>(leaves.size())}));
    });
    const NodeId whole =
        layout.count != 0 ? to.add({.op = Op::pack, .in = {to.list(leaves)}, .detail = type}) : leaves[0];
    return to.add({.op = Op::result, .in = {whole}});
  });
  return stored;
}

}  // namespace gridloom::detail
