/// \file
/// What a Value, Var or Element knows of one of its numbers. value/leaf.cpp has the operations.
#pragma once

#include <array>
#include <utility>

#include <gridloom/detail/leaf.hpp>

namespace gridloom::detail {

/// Where a leaf can be stored.
struct Place {
  Cell address{};              ///< On a device: the node for the whole element or variable.
  const View* view = nullptr;  ///< On the host: an array,
  Leaf* variable = nullptr;    ///< or another leaf, which is a Var's.
  std::int64_t at = 0;         ///< Which leaf of the address, or which byte of the view.
  bool read_only = false;
  bool is_parameter = false;  ///< `variable` is a ParameterState.
};

struct Leaf {
  Cell cell{};
  /// The run that tracks its value for a loop to carry, or 0, and its slot there.
  std::uint32_t tracker = 0;
  std::uint32_t slot = 0;
  std::uint64_t birth = 0;  ///< Its place among the leaves that a recording has made, from 1.
  int depth = 0;            ///< How many of a recording's scopes were open when it was made.
  /// For a copy of an element that was assigned to and not read since: its place in Recording::changed_copies, from 1,
  /// or -1 on the host.
  int watch = 0;
  /// Its element was a temporary, which has ended. A reference to that may be left, as std::max gives one.
  bool has_ended = false;
  /// Reads and assignments go to the place, as for a Var. A host's Var has no place but its cell.
  bool live = false;
  bool has_place = false;
  Place place{};
};

/// Leaves for reuse, as a lambda makes one for nearly every operation. A copy has none.
class SpareLeaves {
 public:
  SpareLeaves() = default;
  SpareLeaves(const SpareLeaves& /*other*/) {}
  SpareLeaves& operator=(const SpareLeaves&) = delete;
  ~SpareLeaves() {
    while (first_ != nullptr) delete take();
    for (const Leaf* leaf : ended_) delete leaf;
  }

  /// It holds whatever it did before.
  Leaf* take() { return first_ != nullptr ? std::exchange(first_, first_->place.variable) : new Leaf; }
  void keep(Leaf* leaf) noexcept {
    // An element's waits its turn, so that a dangling reference does not find another number there.
    if (leaf->has_place) {
      leaf->has_ended = true;
      std::swap(leaf, ended_[next_++ % ended_.size()]);
    }
    if (leaf != nullptr) leaf->place.variable = std::exchange(first_, leaf);
  }

 private:
  Leaf* first_ = nullptr;  ///< Each points to the next, in its place.
  std::array<Leaf*, 64> ended_{};
  std::size_t next_ = 0;
};

}  // namespace gridloom::detail
