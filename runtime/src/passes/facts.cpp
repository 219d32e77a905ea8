#include "passes/facts.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "ir/group_loops.hpp"
#include "ir/lowered.hpp"

namespace gridloom::detail::ir {
namespace {

/// Offsets, directions, shifts and short loops lie within this.
constexpr double largest_constant = 32;

/// A small whole number, or a half or a quarter of one.
bool is_simple(Scalar scalar, std::uint64_t bits) {
  const double value = real_value(scalar, bits);
  return std::abs(value) <= largest_constant && 4 * value == std::floor(4 * value);
}

bool are_small(const IndexRanges& indices) {
  return std::all_of(indices.begin(), indices.end(), [](const Interval& each) {
    return each.within(-(1 << 29), 1 << 29) && each.high - each.low <= 1 << 29;
  });
}

/// The slots from which some operand is computed for which `is_sink(node, k)` holds. It follows what the module itself
/// stores to a variable or an array, but not an element's indices.
template <std::predicate<const Node&, std::size_t> IsSink>
std::vector<bool> slots_feeding(const Module& module, const IsSink& is_sink) {
  std::vector<NodeId> pending;
  const auto memory_of = [&](NodeId whole) {
    return module[whole].op == Op::element ? module.size() + module[whole].number : whole;
  };
  std::multimap<NodeId, NodeId> stored;
  for (const Node& node : module.nodes) {
    if (node.op == Op::store) stored.emplace(memory_of(module.whole_of(node.in[0])), node.in[1]);
    for (std::size_t k = 0; k < node.in.size(); ++k) {
      if (is_sink(node, k)) pending.push_back(node.in[k]);
    }
  }
  std::vector<bool> seen(module.size());
  std::vector<bool> slots(module.slots.size());
  while (!pending.empty()) {
    const NodeId id = pending.back();
    pending.pop_back();
    const Node& node = module[id];
    if (seen[id]) continue;
    seen[id] = true;
    if (node.op == Op::argument) slots[node.number] = true;
    if (node.op != Op::element) pending.insert(pending.end(), node.in.begin(), node.in.end());
    for (auto [store, last] = stored.equal_range(memory_of(id)); store != last; store = stored.erase(store))
      pending.push_back(store->second);
  }
  return slots;
}

/// Whether a driver that sees a constant operand might give other bits, as by choosing fmin's other zero.
bool folds_unfaithfully(const Node& node, std::size_t /*operand*/) {
  return node.op == Op::fmin || node.op == Op::fmax || node.op == Op::call;
}

bool is_structural(const Node& node, std::size_t operand) {
  const bool counts = (is_division(node.op) && is_integer(node.scalar)) || node.op == Op::shift_left ||
                      node.op == Op::shift_right || node.op == Op::subscript;
  return counts ? operand == 1 : node.op == Op::row || node.op == Op::element || node.op == Op::counted_loop;
}

/// The slots that multiply an index: a dense array's inner extents, and another's strides.
template <std::invocable<std::uint32_t> Visit>
void for_each_index_factor(const Module& module, const Visit& visit) {
  for (const ArrayType& array : module.arrays) {
    for (int axis = array.is_dense() ? 1 : 0; axis < array.rank; ++axis)
      visit(array.is_dense() ? array.extent_slot(axis) : array.stride_slot(axis));
  }
}

/// The slots whose being constant would spare the device much. A threshold or a term costs no more as an argument.
std::vector<bool> gainful_slots(const Module& module, std::span<const std::uint64_t> numbers, bool fast_math) {
  std::vector<bool> gainful = slots_feeding(module, is_structural);
  for (const Node& node : module.nodes) {
    for (std::size_t k = 0; k < node.in.size() && is_float(node.scalar); ++k) {
      const Node& operand = module[node.in[k]];
      if (operand.op != Op::argument) continue;
      int exponent = 0;
      const double value = real_value(operand.scalar, numbers[operand.number]);
      const bool is_reciprocal = node.op == Op::divide && (k == 0 ? value == 1 : std::frexp(value, &exponent) == 0.5);
      if (is_reciprocal || (fast_math && node.op == Op::pow)) gainful[operand.number] = true;
    }
  }
  return gainful;
}

std::vector<SlotFact> observe_slots(const Module& module, std::span<const std::uint64_t> numbers,
                                    const std::vector<bool>& live, const Interests& interests) {
  // A simple number that occurs this often comes from a table or an unrolled loop, whose passes may then share work.
  constexpr int many_uses = 6;
  enum class Hope : std::uint8_t { none, shared, constant };
  std::vector<Hope> hopes(numbers.size());
  const std::vector<bool> opaque =
      interests.fast_math ? std::vector<bool>(numbers.size()) : slots_feeding(module, folds_unfaithfully);
  const std::vector<bool> gainful = gainful_slots(module, numbers, interests.fast_math);
  std::map<std::pair<Scalar, std::uint64_t>, int> uses;
  for (const Node& node : module.nodes) {
    if (node.op == Op::argument) ++uses[{node.scalar, numbers[node.number]}];
  }
  for (NodeId id = 1; id < module.size(); ++id) {
    const Node& node = module[id];
    if (node.op != Op::argument || !live[id]) continue;
    const std::uint64_t bits = numbers[node.number];
    if (!is_simple(node.scalar, bits)) {
      hopes[node.number] = Hope::shared;
    } else if (gainful[node.number] || uses[{node.scalar, bits}] >= many_uses) {
      const bool may_fold = !opaque[node.number] && (interests.float_constants || !is_float(node.scalar));
      hopes[node.number] = may_fold ? Hope::constant : Hope::shared;
    }
  }
  // A group loop of a known length becomes straight code, whose values stay in registers.
  for (const Node& node : module.nodes) {
    if (!is_group_loop(node)) continue;
    // So does the most that it can be, as in min(length, rest), which sizes a ring.
    const Node& end = module[node.in[1]];
    const Node& test = module[end.in[0]];
    for (const NodeId id : end.op == Op::select ? std::array{end.in[1], end.in[2], test.in[0], test.in[1]}
                                                : std::array<NodeId, 4>{node.in[1]}) {
      if (module[id].op == Op::argument && is_integer(module[id].scalar)) hopes[module[id].number] = Hope::constant;
    }
  }
  for_each_index_factor(module, [&](std::uint32_t slot) {
    hopes[slot] =
        std::abs(integer_value(Scalar::i64, numbers[slot])) <= largest_constant_extent ? Hope::constant : Hope::shared;
  });

  std::vector<SlotFact> facts(numbers.size());
  std::map<std::pair<Scalar, std::uint64_t>, std::size_t> first_with;
  for (std::size_t slot = 0; slot < facts.size(); ++slot) {
    if (hopes[slot] == Hope::constant) facts[slot] = {SlotFact::Kind::constant, numbers[slot]};
    if (hopes[slot] != Hope::shared) continue;
    const auto [first, is_new] = first_with.try_emplace({module.slots[slot], numbers[slot]}, slot);
    if (!is_new) facts[slot] = {SlotFact::Kind::same_as, first->second};
  }
  return facts;
}

std::vector<Claims> surviving_claims(std::vector<Claims> claims, const Module& module, const Launch& launch) {
  if (std::any_of(claims.begin(), claims.end(), [](Claims each) { return each != 0; }))
    weaken_claims(claims, module, launch.numbers, launch.indices);
  return claims;
}

bool holds(const SlotFact& fact, std::span<const std::uint64_t> numbers, std::size_t slot) {
  return fact.kind == SlotFact::Kind::none ||
         numbers[slot] == (fact.kind == SlotFact::Kind::constant ? fact.value : numbers[fact.value]);
}

}  // namespace

Facts observe(const Module& module, const Launch& launch, const Interests& interests) {
  const std::vector<bool> live = live_nodes(module);
  return {observe_slots(module, launch.numbers, live, interests),
          useful_claims(module, launch.numbers, launch.indices, live, interests.addressing), launch.unit_step,
          are_small(launch.indices)};
}

bool slots_hold(const Facts& facts, std::span<const std::uint64_t> numbers) {
  for (std::size_t slot = 0; slot < facts.slots.size(); ++slot) {
    if (!holds(facts.slots[slot], numbers, slot)) return false;
  }
  return true;
}

bool claims_hold(const Facts& facts, const Module& module, const Launch& launch) {
  return (launch.unit_step || !facts.unit_step) && (!facts.small_indices || are_small(launch.indices)) &&
         surviving_claims(facts.claims, module, launch) == facts.claims;
}

Facts surviving(Facts facts, const Module& module, const Launch& launch) {
  facts.unit_step = facts.unit_step && launch.unit_step;
  facts.small_indices = facts.small_indices && are_small(launch.indices);
  // Slots that change together, such as the uses of one size, go on sharing. Counters and flags, which start at 0 or 1,
  // do so by chance too often.
  std::map<std::tuple<SlotFact::Kind, Scalar, std::uint64_t, std::uint64_t>, std::size_t> first_with;
  for (std::size_t slot = 0; slot < facts.slots.size(); ++slot) {
    SlotFact& fact = facts.slots[slot];
    if (holds(fact, launch.numbers, slot)) continue;
    const Scalar scalar = module.slots[slot];
    const auto [first, is_new] = first_with.try_emplace({fact.kind, scalar, fact.value, launch.numbers[slot]}, slot);
    const bool by_chance = fact.kind == SlotFact::Kind::constant && (fact.value <= 1 || is_float(scalar));
    fact = is_new || by_chance ? SlotFact{} : SlotFact{SlotFact::Kind::same_as, first->second};
  }
  facts.claims = surviving_claims(std::move(facts.claims), module, launch);
  return facts;
}

Facts structural_part(Facts facts, const Module& module) {
  std::vector<bool> kept = slots_feeding(module, is_structural);
  for_each_index_factor(module, [&](std::uint32_t slot) { kept[slot] = true; });
  std::map<std::uint64_t, std::size_t> heir_of;  // For a slot that others share: the first of them that is kept.
  for (std::size_t slot = 0; slot < facts.slots.size(); ++slot) {
    SlotFact& fact = facts.slots[slot];
    if (!kept[slot]) {
      fact = {};
    } else if (fact.kind == SlotFact::Kind::same_as && !kept[fact.value]) {
      const auto [heir, is_new] = heir_of.try_emplace(fact.value, slot);
      fact = is_new ? SlotFact{} : SlotFact{SlotFact::Kind::same_as, heir->second};
    }
  }
  return facts;
}

void append_key(const Facts& facts, std::string& key) {
  for (const SlotFact& fact : facts.slots) {
    key += static_cast<char>(fact.kind);
    key.append(reinterpret_cast<const char*>(&fact.value), sizeof(fact.value));
  }
  key.append(facts.claims.begin(), facts.claims.end());
  key += facts.unit_step ? '1' : 'n';
  key += facts.small_indices ? 's' : 'l';
}

}  // namespace gridloom::detail::ir
