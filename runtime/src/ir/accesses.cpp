#include "ir/accesses.hpp"

namespace gridloom::detail::ir {
namespace {

/// A node's value, if the host knows it and it fits in an int.
std::optional<std::int64_t> host_integer(const Node& node, std::span<const std::uint64_t> numbers) {
  if (!is_global(node.op) || !is_integer(node.scalar)) return std::nullopt;
  const std::int64_t value = integer_value(node.scalar, node.op == Op::constant ? node.bits() : numbers[node.number]);
  if (value < (is_signed(node.scalar) ? INT32_MIN : 0) || value > INT32_MAX) return std::nullopt;
  return value;
}

}  // namespace

std::optional<KnownIndex> known_index(const Module& module, std::span<const std::uint64_t> numbers, NodeId index) {
  for (KnownIndex known;;) {
    const Node& node = module[index];
    if (!is_integer(node.scalar) || width_of(node.scalar) < 32) return std::nullopt;
    if (node.op == Op::input) return KnownIndex{static_cast<Input>(node.number), known.offset, known.narrowed};
    if (const auto number = host_integer(node, numbers)) return KnownIndex{{}, known.offset + *number, known.narrowed};
    known.narrowed = known.narrowed || !is_wide_integer(node.scalar);
    index = node.in[0];
    if (node.op == Op::cast) continue;
    if (node.op != Op::add && node.op != Op::subtract) return std::nullopt;
    std::optional<std::int64_t> step = host_integer(module[node.in[1]], numbers);
    if (!step && node.op == Op::add) {
      step = host_integer(module[node.in[0]], numbers);
      index = node.in[1];
    }
    if (!step) return std::nullopt;
    known.offset += node.op == Op::add ? *step : -*step;
  }
}

bool is_at_own_point(const Module& module, NodeId element) {
  for (int axis = 0; axis < module.arrays[module[element].number].rank; ++axis) {
    const Node& index = module[index_along(module, element, axis)];
    if (index.op != Op::input || index.number != static_cast<std::uint32_t>(axis)) return false;
  }
  return true;
}

}  // namespace gridloom::detail::ir
