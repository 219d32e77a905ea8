/// \file
/// One number of a Value, Var or Element. Whatever the host can do at once is inline, and no call here is given a
/// leaf's address, so that a compiler can keep a host's leaves in registers.
#pragma once

#include <cstdint>
#include <utility>

#include <gridloom/detail/cell.hpp>
#include <gridloom/detail/view.hpp>

namespace gridloom::detail {

struct Leaf;

/// Where a leaf can be stored.
struct Place {
  Cell address{};              ///< On a device: the node for the whole element or variable.
  const View* view = nullptr;  ///< On the host: an array,
  Leaf* variable = nullptr;    ///< or another leaf, which is a Var's.
  std::int64_t at = 0;         ///< Which leaf of the address, or which byte of the view.
  bool read_only = false;

  [[nodiscard]] bool is_nowhere() const { return address.on_host() && view == nullptr && variable == nullptr; }
};

/// A value's entry in a recording that tracks them.
struct Tracking {
  std::uint32_t recording = 0;  ///< 0 for none.
  std::uint32_t slot = 0;
};

Tracking track(Cell cell);
void untrack(Tracking tracking) noexcept;
/// `last` stands in once that recording has ended.
Cell read_tracked(Tracking tracking, Cell last);

/// These watch for an assignment to a named copy of an element that nothing reads. The first gives the watch's number,
/// or 0 if the place is no array's.
int watch_copy(Place place);
void note_read_of_copy(int watch);
void drop_unread_copy(int watch) noexcept;

struct Leaf {
  Leaf() = default;
  Leaf(const Leaf&) = delete;
  Leaf& operator=(const Leaf&) = delete;
  ~Leaf() {
    if (tracking.recording != 0) untrack(tracking);
    if (watch != 0) drop_unread_copy(watch);
  }

  Cell cell{};
  Place place{};
  Tracking tracking{};
  int depth = 0;  ///< How many of a recording's scopes were open when it was made.
  mutable int watch = 0;
  /// Reads and assignments go to the place, as for a Var. A host's Var has no place but its cell.
  bool live = false;
};

/// An array, as a lambda or the host indexes it.
struct Indexed {
  const View& view;
  const Shape& shape;
  const Layout& layout;
  bool read_only;
  const std::shared_ptr<Partitioned>* partitioned = nullptr;  ///< If set, the view is empty.
};

Cell load(Place place, Scalar scalar);
void put(Place place, Cell cell);
/// Gives the cell that a value holds after it is assigned to inside a lambda.
Cell record_assignment(Tracking tracking, int depth, Cell cell);
/// Gives the address of a new variable. A number's starts as `first`.
Cell record_variable(const Layout& layout, Cell first);
[[noreturn]] void refuse_outer_variable();

inline Cell read_value(const Leaf& leaf) {
  if (leaf.watch != 0) note_read_of_copy(std::exchange(leaf.watch, 0));
  return leaf.tracking.recording == 0 ? leaf.cell : read_tracked(leaf.tracking, leaf.cell);
}
inline Cell read_variable(const Leaf& leaf) {
  return leaf.place.is_nowhere() ? leaf.cell : load(leaf.place, leaf.cell.scalar);
}

inline void start_value(Leaf& leaf, Cell cell) {
  leaf.cell = cell;
  if (!is_recording()) return;
  leaf.depth = active_recording->depth;
  if (active_recording->tracks_values) leaf.tracking = track(cell);
}

/// Assignment to a value that has a name.
inline void assign_value(Leaf& leaf, Cell cell) {
  leaf.cell = is_recording() ? record_assignment(leaf.tracking, leaf.depth, cell) : cell;
  if (leaf.place.is_nowhere()) return;
  leaf.watch = watch_copy(leaf.place);
  leaf.place = {};
}

inline void assign_variable(Leaf& leaf, Cell cell) {
  if (!leaf.place.is_nowhere()) return put(leaf.place, cell);
  if (is_recording()) refuse_outer_variable();
  if (!cell.on_host()) throw_not_on_host(cell);
  leaf.cell = cell;
}

// Each of these starts one leaf for each leaf of an element or an item.

void start_element(const Indexed& array, const Cell* indices, Leaf* const* leaves, bool live);
/// An item of a fixed array. With `in_place` it is read from, and can be stored to, the array's place if it has one.
void start_item(const Layout& array, Leaf* const* all, Cell index, bool in_place, Leaf* const* leaves);

}  // namespace gridloom::detail
