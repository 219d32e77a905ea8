#include "passes/vectorize.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "ir/builder.hpp"

namespace gridloom::detail::ir {
namespace {

std::vector<NodeId> identity_map(const Module& module) {
  std::vector<NodeId> map(module.size());
  std::iota(map.begin(), map.end(), 0);
  return map;
}

class Vectorizer {
 public:
  Vectorizer(Module& module, const Variations& variations)
      : to_(module), variations_(variations), first_(identity_map(module)), all_(first_) {}

  void run(Function function) {
    for (NodeId id = function.begin; id <= function.end; ++id) {
      const Node node = to_[id];
      if (is_global(node.op)) continue;
      if (variations_.of[id] != Variation::varying) {
        all_[id] = first_[id] = to_.add(renamed(node, first_));
        if (!variations_.is_uniform(id) && node.op != Op::element) all_[id] = counted_from(first_[id]);
      } else if (node.op == Op::variable) {
        declare(id);
      } else if (node.op == Op::load || node.op == Op::store) {
        all_[id] = access(node);
      } else if (node.op != Op::element) {
        all_[id] = add_wide(renamed(node, all_));
      }
    }
  }

 private:
  NodeId add_wide(Node node) {
    node.lanes = max_lanes;
    return to_.add(node);
  }

  NodeId counted_from(NodeId first) {
    const Scalar scalar = to_[first].scalar;
    std::array<NodeId, max_lanes> offsets{};
    for (std::size_t lane = 0; lane < offsets.size(); ++lane)
      offsets[lane] = to_.integer(scalar, static_cast<std::int64_t>(lane));
    // Only a user that has shown all the lanes to fit in an int takes the narrow form.
    return to_.apply(Op::add, first, to_.vector(offsets), is_wide_integer(scalar) ? claim::narrow : 0);
  }

  /// A struct or fixed array becomes a variable for each leaf.
  void declare(NodeId id) {
    const Node node = to_[id];
    std::vector<NodeId>& leaves = leaves_[id];
    if (node.detail == 0) return leaves.push_back(add_wide(renamed(node, all_)));
    for_each_leaf(*to_.module().types[node.detail], [&](Scalar scalar, std::size_t) {
      leaves.push_back(add_wide({.op = Op::variable, .scalar = scalar}));
    });
  }

  NodeId access(const Node& node) {
    const Node address = to_[node.in[0]];
    Node wide = renamed(node, all_);
    if (address.op == Op::variable) {
      wide.in[0] = leaves_[node.in[0]][std::exchange(wide.number, 0)];
      return add_wide(wide);
    }
    if (!is_gathered(to_.module(), node, variations_)) return add_wide(wide);
    std::array<NodeId, max_lanes> parts{};
    for (int lane = 0; lane < max_lanes; ++lane) {
      Node element = address;
      element.in[0] = variations_.of[node.in[0]] == Variation::consecutive
                          ? to_.with_constant(Op::add, first_[address.in[0]], lane)
                          : to_.lanes(all_[address.in[0]], lane);
      Node one = node;
      one.in = {to_.add(element), to_.lanes(wide.in[1], lane)};
      parts[static_cast<std::size_t>(lane)] = to_.add(one);
    }
    return node.op == Op::load ? to_.vector(parts) : 0;
  }

  Builder to_;
  const Variations& variations_;
  std::vector<NodeId> first_;  ///< For a node that is uniform or consecutive: its value at the first point.
  std::vector<NodeId> all_;    ///< Its value at all points, which for a uniform one has a single lane.
  std::map<NodeId, std::vector<NodeId>> leaves_;
};

/// Whether a comparison gives the same with its consecutive operand at each of the points.
NodeId is_steady(Builder& to, const Node& comparison, std::size_t consecutive) {
  const NodeId first = comparison.in[consecutive];
  const NodeId bound = comparison.in[1 - consecutive];
  const NodeId last = to.with_constant(Op::add, first, max_lanes - 1);
  if (comparison.op == Op::equal || comparison.op == Op::not_equal) {
    const NodeId below = to.apply(Op::less, bound, first);
    return to.apply(Op::bit_or, below, to.apply(Op::greater, bound, last));
  }
  Node at_last = comparison;
  at_last.in[consecutive] = last;
  const NodeId at_first = to.add(comparison);
  return to.apply(Op::equal, at_first, to.add(at_last));
}

}  // namespace

bool can_vectorize(const Module& module, Function function, const Variations& variations) {
  for (NodeId id = function.begin + 1; id < function.end; ++id) {
    const Node& node = module[id];
    if (node.op == Op::subscript || node.op == Op::atomic || node.op == Op::call || node.op == Op::print ||
        node.op == Op::list || (opens_scope(node.op) && !variations.is_uniform(id)) ||
        (node.op == Op::store && variations.is_uniform(node.in[0])))
      return false;
  }
  return true;
}

bool is_gathered(const Module& module, const Node& access, const Variations& variations) {
  const Node& element = module[access.in[0]];
  return element.op == Op::element &&
         (variations.of[access.in[0]] != Variation::consecutive || module.element_type(element.number).count != 0);
}

void append_vectorized(Module& module, Function function, const Variations& variations) {
  Vectorizer(module, variations).run(function);
}

void append_guard(Module& module, Function function, const Variations& variations) {
  std::vector<bool> needed(module.size());
  for (const NodeId id : variations.guarded) needed[id] = true;
  for (NodeId id = function.end; id > function.begin; --id) {
    for (const NodeId operand : module[id].in) needed[operand] = needed[operand] || needed[id];
  }
  Builder to(module);
  std::vector<NodeId> map = identity_map(module);
  to.add({.op = Op::function, .detail = module.intern(&layout_of<bool>)});
  for (NodeId id = function.begin; id < function.end; ++id) {
    if (needed[id] && !is_global(to[id].op)) map[id] = to.add(renamed(to[id], map));
  }
  NodeId all = to.integer(Scalar::boolean, 1);
  for (const NodeId id : variations.guarded)
    all = to.apply(Op::bit_and, all, is_steady(to, to[map[id]], variations.is_uniform(to[id].in[0]) ? 1 : 0));
  to.add({.op = Op::result, .in = {all}});
  to.add({.op = Op::end});
}

}  // namespace gridloom::detail::ir
