/// \file
/// Operations on numbers that are not all plain ones of the host's.
#include <gridloom/random.hpp>

#include "ir/evaluate.hpp"
#include "value/new_leaf.hpp"

namespace gridloom::detail {
namespace {

[[gnu::noinline]] Cell operand_cell(Typing typing, std::size_t k, Untyped operand) {
  const Scalar to = typing.op == Op::select && k == 0 ? Scalar::boolean : typing.common;
  const Cell cell =
      operand.leaf != nullptr ? read_leaf(*operand.leaf) : Cell{.bits = operand.bits, .scalar = typing.operands[k]};
  if (cell.scalar == to) return cell;
  return (typing.values >> k & 1) != 0 && follows_path() ? record_operation(Op::cast, to, cell) : convert(cell, to);
}

/// Works out an operation if the host knows its operands, and records it otherwise. A missing operand has no type.
[[gnu::noinline]] Untyped result_of(Typing typing, Cell a, Cell b = {}, Cell c = {}) {
  if (typing.op == Op::select) return hold_cell(choose(a, b, c), false);
  // An integer division may stand in a branch that the device will not take, and has no value on the host if by zero.
  const bool must_record = (typing.values != 0 && follows_path()) ||
                           (ir::is_division(typing.op) && ir::is_integer(typing.common) && is_recording());
  if (must_record || !a.on_host() || !b.on_host() || !c.on_host())
    return hold_cell(record_operation(typing.op, typing.result, a, b, c), false);
  const auto is_fixed = [](const Cell& cell) { return cell.constant || cell.scalar == Scalar::none; };
  const std::uint64_t bits =
      ir::evaluate({.op = typing.op, .scalar = typing.result}, typing.common, a.bits, b.bits, c.bits);
  return hold_cell({.bits = bits, .scalar = typing.result, .constant = a.constant && is_fixed(b) && is_fixed(c)},
                   false);
}

/// Whether an operand's leaf holds a node of the right type, and reading it would do nothing else.
bool is_ready(const Leaf* leaf, Scalar scalar) {
  return leaf != nullptr && !leaf->cell.on_host() && leaf->cell.scalar == scalar && !leaf->live && !leaf->has_ended &&
         leaf->watch == 0 && leaf->tracker == 0;
}

}  // namespace

void note_draw() { Recording::active()->note_effect(0); }

void refuse_captured_stream() {
  Recording::active()->fail(
      "it draws from a RandomStream that was made outside, which would give every point the same numbers; make one "
      "inside for each point, as in RandomStream random(seed, i)");
}

void refuse_effects_after(const Leaf& left) {
  const Recording* recording = Recording::active();
  if (recording == nullptr) return;
  for (auto effect = recording->effects.rbegin(); effect != recording->effects.rend() && effect->time >= left.birth;
       ++effect) {
    if (effect->target >= left.birth) continue;
    recording->fail(
        "the right side of && or || assigns, stores or draws a random number, which a device would do whatever the "
        "left side is; write two ifs");
  }
}

Cell converted_cell(Typing typing, Untyped source) { return operand_cell(typing, 0, source); }

Untyped hold_converted(Typing typing, Untyped source) {
  return hold_cell(operand_cell(typing, 0, source), typing.target == Assignee::variable);
}

Untyped assign_converted(Typing typing, Untyped source, Leaf* target) {
  if (target == nullptr && !is_recording() && typing.target != Assignee::temporary)
    return hold_converted(typing, source);
  return {.leaf = assign_leaf(target, operand_cell(typing, 0, source), typing.target)};
}

bool decide_converted(Typing typing, Untyped condition) {
  const Cell cell = operand_cell(typing, 0, condition);
  if (cell.on_host() && (typing.values == 0 || cell.constant || !follows_path())) return cell.bits != 0;
  return (cell.on_host() ? *Recording::active() : Recording::of(cell)).path.decide(cell);
}

Untyped operate(Typing typing, Untyped a) { return result_of(typing, operand_cell(typing, 0, a)); }

[[gnu::flatten]] Untyped operate(Typing typing, Untyped a, Untyped b) {
  Recording* recording = Recording::active();
  // As in `depth == 0 || v < 1`. A branch on that must not fork, or a recursion would never end.
  const bool is_decided =
      typing.common == Scalar::boolean && a.leaf == nullptr && typing.op == (a.bits != 0 ? Op::bit_or : Op::bit_and);
  if (is_decided && follows_path()) return hold_cell(constant_cell(a.bits != 0), false);
  if (recording == nullptr || (!is_ready(a.leaf, typing.common) && !is_ready(b.leaf, typing.common))) {
    const Cell first = operand_cell(typing, 0, a);
    return result_of(typing, first, operand_cell(typing, 1, b));
  }
  // Most of what a launch records comes this way.
  const auto node_of = [&](std::size_t k, Untyped operand) {
    if (is_ready(operand.leaf, typing.common)) return recording->node_of(operand.leaf->cell);
    const bool is_number = operand.leaf == nullptr && typing.operands[k] == typing.common;
    return is_number ? recording->argument(typing.common, operand.bits)
                     : recording->node_of(operand_cell(typing, k, operand));
  };
  const Cell cell = recording->add({.op = typing.op, .scalar = typing.result, .in = {node_of(0, a), node_of(1, b)}});
  Leaf* leaf = new_leaf_in(recording, cell, false);
  start_in(*recording, *leaf);
  return {.leaf = leaf};
}

Untyped operate(Typing typing, Untyped a, Untyped b, Untyped c) {
  const Cell first = operand_cell(typing, 0, a);
  const Cell second = operand_cell(typing, 1, b);
  return result_of(typing, first, second, operand_cell(typing, 2, c));
}

}  // namespace gridloom::detail
