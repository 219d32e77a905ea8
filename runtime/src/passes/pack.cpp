#include <algorithm>
#include <map>
#include <numeric>

#include "base/arithmetic.hpp"
#include "ir/builder.hpp"
#include "passes/passes.hpp"

namespace gridloom::detail::ir {
namespace {

/// Accesses to neighbouring numbers that become one, in the order of their addresses.
using Pack = std::vector<NodeId>;

/// An array, and the terms of an index of it but for the constant ones. Two accesses with the same anchor are a known
/// number of bytes apart.
using Summands = std::vector<NodeId>;
using Anchor = std::pair<std::uint32_t, Summands>;

/// The loads or the stores at an anchor that could all take place at once, by their offsets in bytes. A node of 0 keeps
/// later loads of that number out.
using Group = std::map<std::int64_t, NodeId>;
using Groups = std::map<Anchor, Group>;

class PackFinder {
 public:
  PackFinder(const Module& module, const Context& context) : module_(module), context_(context) {
    for (std::uint32_t number = 0; number < module.arrays.size(); ++number) {
      if (module.arrays[number].aligned_rows) note_aligned_rows(number);
    }
  }

  std::vector<Pack> run() {
    for (NodeId id = 1; id < module_.size(); ++id) {
      const Node& node = module_[id];
      if (node.op == Op::load || node.op == Op::store) {
        note(id);
      } else if (is_statement(node.op) && node.op != Op::variable) {
        for (Groups* groups : {&loads_, &stores_}) close(*groups, groups->begin(), groups->end(), {});
        if (node.op == Op::function) in_several_ = functions_++ == context_.schedule.several && functions_ > 1;
      }
    }
    return std::move(packs_);
  }

 private:
  /// How far an index is followed to its operands.
  static constexpr int deepest = 6;

  void note(NodeId id) {
    const Node& access = module_[id];
    const Node& whole = module_[module_.whole_of(access.in[0])];
    if (whole.op != Op::element) return;
    const bool is_store = access.op == Op::store;
    Summands terms;
    const std::int64_t constant = split(whole.in[0], terms);
    std::optional<Anchor> anchor;
    if (module_[access.in[0]].op == Op::element && access.lanes == 1) anchor = {whole.number, std::move(terms)};
    close_aliases(stores_, whole.number, anchor);
    if (is_store) close_aliases(loads_, whole.number, anchor);
    if (!anchor) return;

    const Layout& layout = module_.element_type(whole.number);
    const std::int64_t offset = constant * to_index(layout.size) + to_index(find_leaf(layout, access.number).second);
    if (const auto stored = stores_.find(*anchor); stored != stores_.end() && stored->second.contains(offset))
      close(stores_, stored, std::next(stored), {});
    if (is_store) loads_[*anchor].emplace(offset, 0);
    (is_store ? stores_ : loads_)[*anchor].emplace(offset, id);
  }

  /// Lists an index's terms, and gives the sum of its constant ones. An int's sum does not wrap around.
  std::int64_t split(NodeId index, Summands& terms, int depth = 0) const {
    constexpr std::int64_t largest = 1 << 20;
    const Node& node = module_[index];
    if (const auto constant = module_.integer_at(index); constant && *constant >= -largest && *constant <= largest)
      return *constant;
    if (depth < deepest && is_extension(node)) return split(node.in[0], terms, depth + 1);
    if (depth < deepest && node.op == Op::add && (node.scalar == Scalar::i64 || node.scalar == Scalar::i32)) {
      const std::int64_t left = split(node.in[0], terms, depth + 1);
      return left + split(node.in[1], terms, depth + 1);
    }
    terms.push_back(index);
    return 0;
  }

  [[nodiscard]] bool is_extension(const Node& node) const {
    return node.op == Op::cast && node.scalar == Scalar::i64 && module_[node.in[0]].scalar == Scalar::i32;
  }

  /// A power of two, up to widest_access, that divides an integer.
  [[nodiscard]] std::int64_t factor_of(NodeId id, int depth = 0) const {
    const Node& node = module_[id];
    if (const auto constant = module_.integer_at(id)) return std::gcd(*constant % widest_access, widest_access);
    if (node.op == Op::argument) return slot_factors_.contains(node.number) ? slot_factors_.at(node.number) : 1;
    const auto of_operand = [&](std::size_t k) { return depth < deepest ? factor_of(node.in.at(k), depth + 1) : 1; };
    if (is_extension(node)) return of_operand(0);
    if (node.op == Op::add) return std::min(of_operand(0), of_operand(1));
    return node.op == Op::multiply ? std::min(of_operand(0) * of_operand(1), widest_access) : 1;
  }

  /// The rows of such an array are a multiple of some elements apart.
  void note_aligned_rows(std::uint32_t number) {
    const ArrayType& array = module_.arrays[number];
    const auto note_slot = [&](std::uint32_t slot) {
      const std::vector<SlotFact>& facts = context_.facts.slots;
      const bool is_renamed = slot < facts.size() && facts[slot].kind == SlotFact::Kind::same_as;
      std::int64_t& factor = slot_factors_[is_renamed ? static_cast<std::uint32_t>(facts[slot].value) : slot];
      factor = std::max(factor, widest_access / std::gcd(widest_access, to_index(module_.element_type(number).size)));
    };
    if (!array.is_dense()) note_slot(array.origin_slot());
    for (int axis = 0; axis + 1 < array.rank; ++axis)
      note_slot(array.is_dense() ? array.extent_slot(array.rank - 1) : array.stride_slot(axis));
  }

  [[nodiscard]] std::int64_t alignment_of_start(std::uint32_t number) const {
    const ArrayType& array = module_.arrays[number];
    if (array.aligned_rows) return widest_access;
    if (context_.target.contiguous || context_.target.misaligned) return 1;
    const std::uint32_t slot = array.extent_slot(array.rank - 1);
    const std::vector<SlotFact>& facts = context_.facts.slots;
    const bool has_known_rows = slot < facts.size() && facts[slot].kind == SlotFact::Kind::constant;
    return usual_alignment(array, to_index(module_.element_type(number).size),
                           has_known_rows ? static_cast<std::int64_t>(facts[slot].value) : 1);
  }

  [[nodiscard]] std::int64_t alignment_of(const Anchor& anchor) const {
    const auto& [number, terms] = anchor;
    if (in_several_ && terms.size() == 1 && module_[terms[0]].op == Op::input) {
      for (const Schedule::Alignment& tested : context_.schedule.aligned) {
        if (tested.array == number) return tested.bytes;
      }
    }
    std::int64_t alignment = alignment_of_start(number);
    for (const NodeId term : terms)
      alignment = std::gcd(alignment, factor_of(term) * to_index(module_.element_type(number).size));
    return alignment;
  }

  /// Closes the groups that an access to the array may overlap at an unknown distance.
  void close_aliases(Groups& groups, std::uint32_t array, const std::optional<Anchor>& own) {
    if (context_.target.overlapping) return close(groups, groups.begin(), groups.end(), own);
    close(groups, groups.lower_bound({array, {}}), groups.lower_bound({array + 1, {}}), own);
  }

  void close(Groups& groups, Groups::iterator group, Groups::iterator end, const std::optional<Anchor>& spared) {
    while (group != end) {
      if (group->first == spared) {
        ++group;
      } else {
        find_packs(group->second, alignment_of(group->first));
        group = groups.erase(group);
      }
    }
  }

  void find_packs(const Group& group, std::int64_t alignment) {
    for (auto first = group.begin(); first != group.end();) {
      const Scalar scalar = module_[first->second].scalar;
      const std::int64_t room = std::gcd(alignment, first->first);
      Pack pack;
      for (auto next = first; next != group.end() && next->second != 0 && module_[next->second].scalar == scalar;
           ++next) {
        const std::int64_t bytes = std::ssize(pack) * size_of(scalar);
        if (next->first != first->first + bytes || bytes + size_of(scalar) > room) break;
        pack.push_back(next->second);
      }
      pack.resize(std::bit_floor(pack.size()));
      std::advance(first, std::max<std::size_t>(1, pack.size()));
      if (pack.size() > 1) packs_.push_back(std::move(pack));
    }
  }

  const Module& module_;
  const Context& context_;
  std::map<std::uint32_t, std::int64_t> slot_factors_;
  std::size_t functions_ = 0;
  bool in_several_ = false;
  Groups loads_;
  Groups stores_;
  std::vector<Pack> packs_;
};

/// A wide load takes the place of the earliest of its parts, and a wide store that of the latest.
class Packer {
 public:
  Packer(const Module& module, const std::vector<Pack>& packs)
      : module_(module), pack_of_(module.size()), renames_(module.size()) {
    for (const Pack& pack : packs) {
      for (const NodeId id : pack) pack_of_[id] = &pack;
    }
  }

  NodeId operator()(Builder& to, NodeId id, const Node& node) {
    const Pack* pack = pack_of_[id];
    if (pack == nullptr) return renames_[id] = to.add(node);
    const auto [earliest, latest] = std::minmax_element(pack->begin(), pack->end());
    if (id != (node.op == Op::load ? *earliest : *latest)) return renames_[id];
    Node wide = module_[pack->front()];
    wide.lanes = static_cast<std::uint8_t>(pack->size());
    wide.detail = 1;
    wide.in[0] = early_copy(to, wide.in[0]);
    if (node.op == Op::store) {
      std::vector<NodeId> values;
      for (const NodeId part : *pack) values.push_back(renames_[module_[part].in[1]]);
      wide.in[1] = to.vector(values);
      return to.add(wide);
    }
    const NodeId loaded = to.add(wide);
    for (std::size_t k = 0; k < pack->size(); ++k) renames_[(*pack)[k]] = to.lanes(loaded, static_cast<int>(k));
    return renames_[id];
  }

 private:
  /// An address, of which only the anchor need have been reached.
  NodeId early_copy(Builder& to, NodeId id) const {
    if (id == 0 || renames_[id] != 0) return renames_[id];
    Node node = module_[id];
    for (NodeId& operand : node.in) operand = early_copy(to, operand);
    return to.add(node);
  }

  const Module& module_;
  std::vector<const Pack*> pack_of_;
  std::vector<NodeId> renames_;
};

}  // namespace

Module pack(const Module& module, const Context& context) {
  // A driver may take it that pointers to different types are to different bytes.
  if (context.target.punned) return module;
  const std::vector<Pack> packs = PackFinder(module, context).run();
  return rewrite(module, Packer(module, packs));
}

}  // namespace gridloom::detail::ir
