/// \file
/// How the values and the control flow of a function change from one point to the next along one loop.
#pragma once

#include "ir/module.hpp"

namespace gridloom::detail::ir {

enum class Variation : std::uint8_t {
  uniform,
  consecutive,  ///< It grows by one. An element's index does.
  varying,
};

/// What is known of the points that are compared.
enum class Points : std::uint8_t {
  any,
  consecutive,
  /// They are consecutive, and a guard has shown that each comparison of a consecutive integer with a uniform one comes
  /// out the same for all. That is so in the middle of a row, for tests of its edges and for indices that wrap around.
  guarded,
};

struct Variations {
  /// For each node. A scope varies if its points may take different ways through it.
  std::vector<Variation> of;
  /// The comparisons that count as uniform because of the guard. They follow from the inputs and host numbers alone.
  std::vector<NodeId> guarded;

  [[nodiscard]] bool is_uniform(NodeId id) const { return of[id] == Variation::uniform; }
};

Variations variations_of(const Module& module, Function function, Input along, Points points);

/// The same for consecutive passes of a loop that has no jump of its own, and no effects but stores.
Variations variations_of_passes(const Module& module, Function loop);

}  // namespace gridloom::detail::ir
