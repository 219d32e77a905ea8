#include "ir/print.hpp"

#include "base/arithmetic.hpp"
#include "base/format.hpp"

namespace gridloom::detail::ir {
namespace {

std::string type_suffix(const Node& node) {
  constexpr std::array names{"",     ".bool", ".i8",  ".u8",  ".i16", ".u16", ".i32",
                             ".u32", ".i64",  ".u64", ".f16", ".f32", ".f64", ".bf16"};
  return names[static_cast<std::size_t>(node.scalar)] + (node.lanes > 1 ? formatted("x{}", +node.lanes) : "");
}

/// What `number` and `detail` hold, where a reader needs it.
std::string attributes(const Node& node) {
  const std::uint64_t bits = node.bits();
  switch (node.op) {
    case Op::constant: return visit_scalar(node.scalar, &bits, [](auto value) { return formatted(" {}", +value); });
    case Op::argument: return formatted(" s{}", node.number);
    case Op::table: return formatted(" s{}..s{}", node.number, node.number + node.detail - 1);
    case Op::input: return formatted(" {}", name_of(static_cast<Input>(node.number)));
    case Op::pointer:
    case Op::row:
    case Op::element: return formatted(" a{}", node.number);
    case Op::atomic: return formatted(" {}", name_of(static_cast<AtomicOp>(node.detail)));
    case Op::branch: return node.number != 0 ? " if" : " unless";
    case Op::function: return node.number > 1 ? formatted(" of {} points", node.number) : "";
    default: return node.number != 0 ? formatted(" #{}", node.number) : "";
  }
}

std::string claims_text(const Node& node) {
  std::string text;
  if (node.has(claim::narrow)) text += " [narrow]";
  if (node.has(claim::in_bounds)) text += " [in bounds]";
  if (node.has(claim::natural)) text += " [natural]";
  if (node.has(claim::two_quotients)) {
    text += formatted(" [quotient {}{}]", claim::least_quotient(node.claims),
                      node.has(claim::one_quotient) ? "" : " or one more");
  }
  return text;
}

/// `prefix` and `first` name the list's node 0.
std::string nodes_text(std::span<const Node> nodes, char prefix, std::size_t first) {
  std::string text;
  int depth = 0;
  for (std::size_t id = 1; id < nodes.size(); ++id) {
    const Node& node = nodes[id];
    if (node.op == Op::none) continue;
    if (node.op == Op::end && depth > 0) --depth;
    text.append(to_size(2 * depth), ' ');
    const bool is_used = !is_statement(node.op) || node.op == Op::variable || node.op == Op::call ||
                         node.op == Op::atomic || node.op == Op::counted_loop;
    if (is_used) text += formatted("{}{} = ", prefix, first + id);
    text += formatted("{}{}{}", operation(node.op).name, type_suffix(node), attributes(node));
    for (std::size_t k = 0; k < node.in.size() && node.in[k] != 0; ++k)
      text += formatted("{} {}{}", k == 0 ? "" : ",", prefix, first + node.in[k]);
    text += claims_text(node) + '\n';
    if (opens_scope(node.op)) ++depth;
  }
  return text;
}

}  // namespace

std::string to_text(const Module& module) {
  return nodes_text(module.derived, 's', module.slots.size()) + nodes_text(module.nodes, '%', 0);
}

}  // namespace gridloom::detail::ir
