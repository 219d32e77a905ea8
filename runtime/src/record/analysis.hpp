/// \file
/// What a recording needs, and what can be left out or rearranged without changing its meaning.
#pragma once

#include <string_view>
#include <vector>

#include "record/recording.hpp"

namespace gridloom::detail {

/// The nodes [begin, end], from a function's first to its `end`.
struct Function {
  NodeId begin;
  NodeId end;
};

/// An array that a function of one index touches at that index alone, so that four points can share wide accesses.
struct PackedArray {
  std::size_t number;
  bool loaded = false;
  bool stored = false;
};

/// What is known of a driver's math functions, as in Quirks.
struct VectorMath {
  std::string_view sound{};
  std::string_view differing_scalars{};
  bool misrounds_constants = false;
};

/// Whether a node calls one of these functions, each of which has a space on either side.
bool calls_one_of(const Node& node, std::string_view names);

class Analysis {
 public:
  /// With `checked`, every index is compared with its extent before it is used.
  Analysis(const Recording& recording, bool checked, VectorMath math = {}, bool fast_math = false);

  [[nodiscard]] const std::vector<Function>& functions() const { return functions_; }
  [[nodiscard]] bool is_live(NodeId id) const { return uses_[id] != 0 || is_statement(recording_.nodes[id].op); }
  [[nodiscard]] bool is_used(NodeId id) const { return uses_[id] != 0; }
  /// Whether its one use can hold its expression.
  [[nodiscard]] bool is_inline(NodeId id) const { return inline_[id]; }

  /// How many lanes of an operation may share a call, so that no result depends on another lane: 8, 4 or 1.
  [[nodiscard]] int sound_lanes(const Node& node) const;
  /// Whether a single number must go through such a call too, so that no result depends on the width.
  [[nodiscard]] bool needs_vector_call(const Node& node) const;
  /// Whether it rounds a single number, and must be kept from NaN and from numbers too large to have a fraction.
  [[nodiscard]] bool needs_guard(const Node& node) const;

  /// The layouts of whole values, as opposed to arrays' elements.
  [[nodiscard]] std::vector<const Layout*> value_layouts() const;
  /// Every layout that the generated code names.
  [[nodiscard]] std::vector<const Layout*> layouts() const;
  [[nodiscard]] bool uses_double() const;
  [[nodiscard]] bool uses_wide_atomics() const;

  /// Nothing for a function with loops, whose time does not go to these accesses. The arrays must not overlap.
  [[nodiscard]] std::vector<PackedArray> packed_arrays(Function function) const;

 private:
  void count_uses(bool checked);
  void choose_inlines();

  const Recording& recording_;
  VectorMath math_;
  bool fast_math_;
  std::vector<Function> functions_;
  std::vector<int> uses_;
  std::vector<NodeId> user_;
  std::vector<bool> inline_;
};

/// For each array: whether a loop over the space writes all of it, and reads none of it.
std::vector<bool> overwritten_arrays(const Recording& recording, const Space& space);

/// Whether an array that is written shares bytes with another.
bool arrays_overlap(const Recording& recording);

}  // namespace gridloom::detail
