/// \file
/// When a value is needed. A recording has both sides of `&&`, `||` and a select, of which C++ would skip one.
#pragma once

#include <set>

#include "ir/module.hpp"

namespace gridloom::detail::ir {

constexpr bool skips_a_side(const Node& node) {
  return node.op == Op::select || (node.scalar == Scalar::boolean && (node.op == Op::bit_and || node.op == Op::bit_or));
}

/// That a bool has this value.
struct Premise {
  NodeId condition;
  bool wanted;
};

class Demand {
 public:
  explicit Demand(const Module& module);

  /// What must all hold for a node to be needed, outermost first. A condition that comes after the node is given only
  /// if it can be worked out first.
  [[nodiscard]] std::vector<Premise> premises_of(NodeId id) const;
  /// Whether a condition may simply move before a node. Otherwise its arithmetic must be repeated there.
  [[nodiscard]] bool can_move(NodeId condition, NodeId before) const {
    return statements_before_[condition] <= statements_before_[before];
  }

 private:
  /// The nodes that are needed under one more premise than those of the parent. Region 0 has none.
  struct Region {
    std::uint32_t parent = 0;
    std::uint32_t depth = 0;
    Premise premise{};
  };

  void need(NodeId id, std::uint32_t region);
  /// Whether a value would be the same if it were worked out before a node. `budget` bounds its nodes.
  bool can_repeat(NodeId value, NodeId before, int& budget) const;

  const Module& module_;
  std::vector<NodeId> loop_of_;
  std::set<std::pair<NodeId, NodeId>> stores_;  ///< Each after the variable or element that it is to.
  std::vector<Region> regions_{1};
  std::vector<std::uint32_t> region_of_;
  std::vector<NodeId> statements_before_;
};

}  // namespace gridloom::detail::ir
