#include "ir/verify.hpp"

#include <algorithm>
#include <bit>

#include "base/format.hpp"

namespace gridloom::detail::ir {
namespace {

bool is_address(const Node& node) {
  return node.op == Op::element || node.op == Op::subscript || node.op == Op::variable;
}
bool is_number(const Node& node) {
  return node.scalar != Scalar::none && node.op != Op::variable && node.op != Op::store;
}
bool is_index(const Node& node) { return is_number(node) && is_integer(node.scalar) && node.lanes == 1; }
bool is_list(const Node& node) { return node.op == Op::list || node.op == Op::none; }

bool is_typed_arithmetic(const Module& module, const Node& node) {
  const Operation& what = operation(node.op);
  const Scalar from = module[node.in[node.op == Op::select ? 1 : 0]].scalar;
  for (std::size_t k = 0; k < static_cast<std::size_t>(what.operands); ++k) {
    const Node& operand = module[node.in[k]];
    if (!is_number(operand) || operand.scalar != (node.op == Op::select && k == 0 ? Scalar::boolean : from) ||
        (operand.lanes != 1 && operand.lanes != node.lanes))
      return false;
  }
  if (node.op == Op::cast) return node.scalar != Scalar::none;
  if (node.op == Op::bit_cast) return width_of(from) == width_of(node.scalar);
  if (is_short_float(from) && node.op != Op::select) return false;
  if (node.op == Op::popcount || node.op == Op::clz) return is_integer(from) && node.scalar == Scalar::i32;
  if (what.kind > Kind::integer_function && !is_float(from)) return false;
  if (what.kind == Kind::integer_function && !is_integer(from)) return false;
  return node.scalar == (what.kind == Kind::comparison || what.kind == Kind::predicate ? Scalar::boolean : from);
}

/// The type of the leaf that a load, store or atomic touches.
Scalar accessed_type(const Module& module, const Node& access) {
  const Node& address = module[access.in[0]];
  if (address.op == Op::variable && address.detail == 0) return address.scalar;
  const Layout& whole = address.op == Op::element    ? module.element_type(address.number)
                        : address.op == Op::variable ? *module.types[address.detail]
                                                     : *module.types[address.detail]->item;
  return access.number < whole.leaves ? find_leaf(whole, access.number).first : Scalar::none;
}

bool is_typed(const Module& module, const Node& node) {
  if (is_arithmetic(node.op)) return is_typed_arithmetic(module, node);
  const Node& a = module[node.in[0]];
  const Node& b = module[node.in[1]];
  switch (node.op) {
    case Op::argument: return node.number < module.slots.size() + module.derived.size();
    case Op::table: return is_integer(a.scalar) && node.number + node.detail <= module.slots.size();
    case Op::list: return node.in[0] != 0 && is_list(b);
    case Op::pack:
    case Op::vector:
    case Op::call:
    case Op::print: return is_list(a);
    case Op::lane: return a.scalar == node.scalar && node.number + node.lanes <= a.lanes;
    case Op::any_lane: return a.scalar == Scalar::boolean && a.lanes >= 8 && node.lanes == 1;
    case Op::row:
    case Op::element: return is_index(a) && (b.op == Op::row || node.in[1] == 0) && node.number < module.arrays.size();
    case Op::subscript: return is_address(a) && is_index(b);
    case Op::load: return is_address(a) && accessed_type(module, node) == node.scalar;
    case Op::store:
    case Op::atomic:
      return is_address(a) && accessed_type(module, node) == node.scalar && b.scalar == node.scalar &&
             (b.lanes == 1 || b.lanes == node.lanes);
    case Op::branch: return a.scalar == Scalar::boolean && a.lanes == 1;
    case Op::counted_loop: return is_index(a) && is_index(b) && a.scalar == node.scalar && b.scalar == node.scalar;
    default: return true;
  }
}

}  // namespace

std::string first_violation(const Module& module) {
  std::vector<NodeId> open;
  std::vector<NodeId> scope_of(module.size());
  std::vector<bool> closed(module.size());
  for (NodeId id = 1; id < module.size(); ++id) {
    const Node& node = module[id];
    if (node.op == Op::none) continue;
    const auto blame = [&](std::string_view fault) {
      return formatted("%{} ({}) {}", id, operation(node.op).name, fault);
    };
    for (std::size_t k = 0; k < node.in.size(); ++k) {
      const NodeId operand = node.in[k];
      if (operand == 0) continue;
      if (k >= static_cast<std::size_t>(operation(node.op).operands)) return blame("has too many operands");
      if (operand >= id || closed[scope_of[operand]]) return blame(formatted("uses %{} outside its scope", operand));
    }
    if (!std::has_single_bit(node.lanes) || node.lanes > max_lanes || !is_typed(module, node))
      return blame("has operands of the wrong types");
    if (is_global(node.op)) continue;
    if (open.empty() != (node.op == Op::function))
      return blame("lies outside a function, or starts one inside another");
    if ((node.op == Op::break_loop || node.op == Op::continue_loop) &&
        std::none_of(open.rbegin(), open.rend(), [&](NodeId scope) { return is_loop(module[scope].op); }))
      return blame("lies outside a loop");
    if (opens_scope(node.op)) open.push_back(id);
    scope_of[id] = open.back();
    if (node.op != Op::end) continue;
    closed[open.back()] = true;
    open.pop_back();
  }
  return open.empty() ? "" : formatted("%{} has no end", open.back());
}

}  // namespace gridloom::detail::ir
