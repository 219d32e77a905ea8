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

/// An array, and an index of it with any constant term left out. Two accesses with the same anchor are a known number
/// of bytes apart.
using Anchor = std::pair<std::uint32_t, NodeId>;

/// The loads or the stores at an anchor that could all take place at once, by their offsets in bytes. A node of 0 keeps
/// later loads of that number out.
using Group = std::map<std::int64_t, NodeId>;
using Groups = std::map<Anchor, Group>;

class PackFinder {
 public:
  PackFinder(const Module& module, const Context& context) : module_(module), context_(context) {}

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
  void note(NodeId id) {
    const Node& access = module_[id];
    const Node& whole = module_[module_.whole_of(access.in[0])];
    if (whole.op != Op::element) return;
    const bool is_store = access.op == Op::store;
    const auto [base, constant] = split(whole.in[0]);
    std::optional<Anchor> anchor;
    if (module_[access.in[0]].op == Op::element && access.lanes == 1) anchor = {whole.number, base};
    close_aliases(stores_, whole.number, anchor);
    if (is_store) close_aliases(loads_, whole.number, anchor);
    if (!anchor) return;

    const Layout& layout = module_.element_type(whole.number);
    const std::int64_t offset = constant * to_index(layout.size) + to_index(find_leaf(layout, access.number).second);
    if (const auto stored = stores_.find(*anchor); stored != stores_.end() && stored->second.contains(offset))
      close(stores_, stored, std::next(stored), {});
    if (const auto loaded = loads_.find(*anchor); is_store && loaded != loads_.end()) loaded->second.emplace(offset, 0);
    (is_store ? stores_ : loads_)[*anchor].emplace(offset, id);
  }

  /// An index as a node, or 0, plus a constant.
  [[nodiscard]] std::pair<NodeId, std::int64_t> split(NodeId index) const {
    constexpr std::int64_t largest = 1 << 20;
    const Node& node = module_[index];
    const bool is_sum = node.op == Op::add && node.scalar == Scalar::i64;
    const std::optional<std::int64_t> constant = module_.integer_at(is_sum ? node.in[1] : index);
    if (!constant || *constant < -largest || *constant > largest) return {index, 0};
    return {is_sum ? node.in[0] : 0, *constant};
  }

  /// A power of two, up to widest_access, that divides an index.
  [[nodiscard]] std::int64_t factor_of(NodeId index) const {
    const Node& node = module_[index];
    if (index == 0) return widest_access;
    const auto factor = node.op == Op::multiply ? module_.integer_at(node.in[1]) : std::nullopt;
    return factor ? std::gcd(*factor % widest_access, widest_access) : 1;
  }

  [[nodiscard]] std::int64_t alignment_of(const Anchor& anchor) const {
    const auto [number, base] = anchor;
    if (in_several_ && module_[base].op == Op::input) {
      for (const Schedule::Alignment& tested : context_.schedule.aligned) {
        if (tested.array == number) return tested.bytes;
      }
    }
    if (context_.target.contiguous || context_.target.misaligned) return 1;
    const ArrayType& array = module_.arrays[number];
    const std::uint32_t slot = array.extent_slot(array.rank - 1);
    const std::vector<SlotFact>& facts = context_.facts.slots;
    const bool has_known_rows = slot < facts.size() && facts[slot].kind == SlotFact::Kind::constant;
    const auto size = to_index(module_.element_type(number).size);
    return std::gcd(usual_alignment(array, size, has_known_rows ? static_cast<std::int64_t>(facts[slot].value) : 1),
                    factor_of(base) * size);
  }

  /// Closes the groups that an access to the array may overlap at an unknown distance.
  void close_aliases(Groups& groups, std::uint32_t array, const std::optional<Anchor>& own) {
    if (context_.target.overlapping) return close(groups, groups.begin(), groups.end(), own);
    close(groups, groups.lower_bound({array, 0}), groups.lower_bound({array + 1, 0}), own);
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
