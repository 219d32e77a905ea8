/// \file
/// When a value is needed. A recording has both sides of `&&`, `||` and a select, of which C++ would skip one.
#pragma once

#include "ir/module.hpp"

namespace gridloom::detail::ir {

/// That a bool has this value.
struct Premise {
  NodeId condition;
  bool wanted;
};

class Demand {
 public:
  explicit Demand(const Module& module);

  /// What must all hold for a node to be needed, outermost first. A condition that comes after the node is given only
  /// if no statement lies between them, so that it can be worked out first.
  [[nodiscard]] std::vector<Premise> premises_of(NodeId id) const;

 private:
  /// The nodes that are needed under one more premise than those of the parent. Region 0 has none.
  struct Region {
    std::uint32_t parent = 0;
    std::uint32_t depth = 0;
    Premise premise{};
  };

  void need(NodeId id, std::uint32_t region);

  std::vector<Region> regions_{1};
  std::vector<std::uint32_t> region_of_;
  std::vector<NodeId> statements_before_;
};

}  // namespace gridloom::detail::ir
