#include "ir/interpreter.hpp"

#include <algorithm>
#include <cstring>

#include <gridloom/error.hpp>

#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "ir/evaluate.hpp"

namespace gridloom::detail::ir {
namespace {

/// Whether OpenCL C leaves the result of an int's operation undefined.
bool overflows_int(const Node& node, std::uint64_t a, std::uint64_t b) {
  const bool may = node.op == Op::negate || (node.op >= Op::add && node.op <= Op::divide);
  if (!may || node.scalar != Scalar::i32) return false;
  const auto wide = [](std::uint64_t bits) { return static_cast<std::uint64_t>(integer_value(Scalar::i32, bits)); };
  const std::uint64_t exact = evaluate({.op = node.op, .scalar = Scalar::i64}, Scalar::i64, wide(a), wide(b));
  return exact != wide(wrapped(Scalar::i32, exact));
}

std::uint64_t after_atomic(const Node& node, std::uint64_t old, std::uint64_t a, std::uint64_t b) {
  const auto with = [&](Op op) { return evaluate({.op = op, .scalar = node.scalar}, node.scalar, old, a); };
  switch (static_cast<AtomicOp>(node.detail)) {
    case AtomicOp::add: return with(Op::add);
    case AtomicOp::sub: return with(Op::subtract);
    case AtomicOp::min: return with(Op::greater) != 0 ? a : old;
    case AtomicOp::max: return with(Op::less) != 0 ? a : old;
    case AtomicOp::bit_and: return old & a;
    case AtomicOp::bit_or: return old | a;
    case AtomicOp::bit_xor: return old ^ a;
    case AtomicOp::compare_exchange: return old == a ? b : old;
    default: return a;
  }
}

/// The memory from item `first` on, for items of `size` bytes. Empty if there is no such item.
std::span<std::byte> items_from(std::span<std::byte> memory, std::int64_t first, std::size_t size) {
  return first >= 0 && to_size(first) < memory.size() / size ? memory.subspan(to_size(first) * size)
                                                             : std::span<std::byte>();
}

}  // namespace

Interpreter::Interpreter(const Module& module, std::vector<std::uint64_t> numbers,
                         std::vector<std::span<std::byte>> arrays)
    : module_(module),
      numbers_(std::move(numbers)),
      arrays_(std::move(arrays)),
      ends_(module.size()),
      slots_(module.size()) {
  derive_numbers(module.derived, numbers_);
  for (NodeId id = 1; id < module.size(); ++id) {
    const Node& node = module[id];
    if (opens_scope(node.op)) ends_[id] = module.end_of(id);
    if (is_global(node.op)) slots_[id].lanes[0] = node.op == Op::constant ? node.bits() : numbers_[node.number];
  }
}

std::vector<std::uint64_t> Interpreter::call(Function function) {
  results_.clear();
  run_scope(function.begin);
  return results_;
}

std::uint64_t Interpreter::lane(NodeId id, std::size_t which) const {
  return slots_[id].lanes[module_[id].lanes > 1 ? which : 0];
}

std::int64_t Interpreter::defined(NodeId id) const {
  if (slots_[id].undefined) throw Error(formatted("%{} is used after a signed overflow", id));
  return integer_value(module_[id].scalar, slots_[id].lanes[0]);
}

Interpreter::Flow Interpreter::run_scope(NodeId opener) {
  for (NodeId id = opener + 1; id < ends_[opener]; id = std::max(id, ends_[id]) + 1) {
    const Node& node = module_[id];
    if (node.op == Op::break_loop) return Flow::leave_loop;
    if (node.op == Op::continue_loop) return Flow::next_pass;
    if (is_loop(node.op)) {
      run_loop(id);
    } else if (node.op != Op::branch) {
      step(id);
    } else if (defined(node.in[0]) == node.number) {
      if (const Flow flow = run_scope(id); flow != Flow::onward) return flow;
    }
  }
  return Flow::onward;
}

void Interpreter::run_loop(NodeId id) {
  const Node& node = module_[id];
  const Node less{.op = Op::less, .scalar = Scalar::boolean};
  const std::uint64_t end = wrapped(node.scalar, static_cast<std::uint64_t>(defined(node.in[1])));
  std::uint64_t& index = slots_[id].lanes[0];
  for (index = wrapped(node.scalar, static_cast<std::uint64_t>(defined(node.in[0])));
       node.op == Op::loop || evaluate(less, node.scalar, index, end) != 0; index = wrapped(node.scalar, index + 1)) {
    if (run_scope(id) == Flow::leave_loop) break;
  }
}

void Interpreter::compute(NodeId id) {
  const Node& node = module_[id];
  const auto [a, b, c] = node.in;
  Slot& slot = slots_[id];
  slot.undefined = slots_[a].undefined || slots_[b].undefined || slots_[c].undefined;
  for (std::size_t k = 0; k < node.lanes; ++k) {
    slot.lanes[k] = evaluate(node, module_[a].scalar, lane(a, k), lane(b, k), lane(c, k));
  }
  // A vector may have idle lanes, which hold anything.
  if (node.lanes == 1 && overflows_int(node, lane(a, 0), lane(b, 0))) slot.undefined = true;
}

void Interpreter::find_address(NodeId id) {
  const Node& node = module_[id];
  Slot& slot = slots_[id];
  const auto index = [&](NodeId operand) {
    return slots_[operand].undefined ? -1 : integer_value(module_[operand].scalar, slots_[operand].lanes[0]);
  };
  if (node.op == Op::subscript) {
    const Slot& whole = slots_[node.in[0]];
    const Layout& items = *module_.types[node.detail];
    const std::size_t start = find_leaf(*whole.layout, node.number).second - find_leaf(items, 0).second;
    slot.layout = items.item;
    slot.memory = whole.memory.empty()
                      ? whole.memory
                      : items_from(whole.memory.subspan(start, items.size), index(node.in[1]), items.item->size);
    return;
  }
  const int axis = module_.axis_of(id);
  const ArrayType& array = module_.arrays[node.number];
  const std::uint64_t outer = slots_[node.in[1]].lanes[0];
  const auto own = static_cast<std::uint64_t>(index(node.in[0]));
  if (array.is_dense() || node.detail != 0) {
    slot.lanes[0] = outer * numbers_[array.extent_slot(axis)] + own;
  } else {
    slot.lanes[0] = (axis == 0 ? numbers_[array.origin_slot()] : outer) + own * numbers_[array.stride_slot(axis)];
  }
  slot.layout = &module_.element_type(node.number);
  slot.memory = items_from(arrays_[node.number], static_cast<std::int64_t>(slot.lanes[0]), slot.layout->size);
}

void Interpreter::access(NodeId id) {
  const Node& node = module_[id];
  const Slot& address = slots_[node.in[0]];
  const auto size = to_size(size_of(node.scalar));
  const std::size_t offset = address.layout != nullptr ? find_leaf(*address.layout, node.number).second : 0;
  if (address.memory.size() < offset + node.lanes * size) throw Error(formatted("%{} is out of bounds", id));
  static_cast<void>(defined(node.in[1]));
  for (std::size_t k = 0; k < node.lanes; ++k) {
    std::byte* place = &address.memory[offset + k * size];
    std::uint64_t& old = slots_[id].lanes[k] = 0;
    std::memcpy(&old, place, size);
    if (node.op == Op::load) continue;
    const std::uint64_t given = lane(node.in[1], k);
    const std::uint64_t value = node.op == Op::store ? given : after_atomic(node, old, given, lane(node.in[2], k));
    std::memcpy(place, &value, size);
  }
}

void Interpreter::step(NodeId id) {
  const Node& node = module_[id];
  Slot& slot = slots_[id];
  const Slot& first = slots_[node.in[0]];
  if (is_arithmetic(node.op)) return compute(id);
  if (is_memory_access(node.op)) return access(id);
  switch (node.op) {
    case Op::none:
    case Op::argument:
    case Op::constant:
    case Op::list: break;
    case Op::row:
    case Op::element:
    case Op::subscript: find_address(id); break;
    case Op::input: slot.lanes = inputs_.at(node.number); break;
    case Op::table:
      for (std::size_t k = 0; k < node.lanes; ++k)
        slot.lanes[k] = numbers_[node.number + (lane(node.in[0], k) < node.detail ? lane(node.in[0], k) : 0)];
      break;
    case Op::field: slot.lanes[0] = first.leaves.at(node.number); break;
    case Op::lane:
      std::copy_n(&first.lanes.at(node.number), node.lanes, slot.lanes.begin());
      slot.undefined = first.undefined;
      break;
    case Op::any_lane: slot.lanes[0] = *std::max_element(first.lanes.begin(), first.lanes.end()); break;
    case Op::pack:
    case Op::vector:
      slot.leaves.clear();
      for (const NodeId item : module_.items_of(node.in[0]))
        std::copy_n(slots_[item].lanes.begin(), module_[item].lanes, std::back_inserter(slot.leaves));
      std::copy_n(slot.leaves.begin(), node.lanes, slot.lanes.begin());
      break;
    case Op::variable: {
      slot.layout = module_.types[node.detail];
      slot.leaves.assign(slot.layout != nullptr ? slot.layout->size / 8 + 1 : node.lanes, 0);
      slot.memory = std::as_writable_bytes(std::span(slot.leaves));
      const auto size = to_size(node.in[0] != 0 ? size_of(node.scalar) : 0);
      for (std::size_t k = 0; k < node.lanes; ++k) {
        const std::uint64_t value = lane(node.in[0], k);
        std::memcpy(&slot.memory[k * size], &value, size);
      }
      break;
    }
    case Op::check:
      if (defined(node.in[0]) < defined(node.in[1]) || defined(node.in[0]) >= defined(node.in[2]))
        throw Error(formatted("the check %{} fails", id));
      break;
    case Op::result:
      if (module_[node.in[0]].op != Op::pack) results_.push_back(first.lanes[0]);
      if (module_[node.in[0]].op == Op::pack) results_.insert(results_.end(), first.leaves.begin(), first.leaves.end());
      break;
    default: throw Error(formatted("only a device can run %{} ({})", id, operation(node.op).name));
  }
}

}  // namespace gridloom::detail::ir
