/// \file
/// Reading and assigning the leaves of a Value, Var or Element: in a recording, or at once on the host.
#include <algorithm>
#include <atomic>
#include <exception>
#include <span>

#include <gridloom/atomic.hpp>
#include <gridloom/error.hpp>

#include "base/arithmetic.hpp"
#include "base/scalar.hpp"
#include "base/warning.hpp"
#include "ir/group_loops.hpp"
#include "value/new_leaf.hpp"
#include "value/parameter.hpp"

namespace gridloom::detail {
namespace {

constexpr int watch_on_host = -1;

struct DeleteLeaf {
  void operator()(Leaf* leaf) const { delete_leaf(leaf); }
};
using OwnedLeaf = std::unique_ptr<Leaf, DeleteLeaf>;

std::uint32_t leaf_number(const Place& place) { return static_cast<std::uint32_t>(place.at); }

/// The address of a device's place that is about to be written.
NodeId written_address(Recording& recording, const Place& place) {
  if (place.read_only) recording.fail("this element is of an Array<const T>, and cannot be written");
  const NodeId address = recording.address_of(place.address);
  if (ir::ArrayType* array = recording.array_at(address)) array->written = true;
  if (recording.follows_path && recording.array_at(address) != nullptr) recording.note_effect(0);
  return address;
}

/// The active recording, if it is the one that tracks the value.
Recording* tracker_of(const Leaf& leaf) {
  Recording* recording = Recording::active();
  return recording != nullptr && recording->serial() == leaf.tracker ? recording : nullptr;
}

Cell copy_of(Recording& recording, Cell cell) {
  return recording.add({.op = Op::cast, .scalar = cell.scalar, .in = {recording.node_of(cell)}});
}

[[noreturn]] void refuse_outer_variable() {
  Recording::active()->fail("a lambda cannot assign to a Var or reference made outside it; use an Array, or reduce()");
}

[[noreturn]] void refuse_temporary() {
  throw ArgumentError("This temporary is not an element that may be written, so assigning to it would do nothing");
}

/// Gives Leaf::watch for a copy of what lies at a place.
int watch_copy(const Place& place) {
  if (place.address.on_host()) return place.view != nullptr && !place.read_only && !is_recording() ? watch_on_host : 0;
  Recording* recording = Recording::active();
  if (recording == nullptr || recording->serial() != place.address.recording || place.read_only) return 0;
  const ir::Node& whole = recording->module[recording->module.whole_of(static_cast<NodeId>(place.address.bits))];
  if (whole.op != Op::element) return 0;
  const BoundArray& array = recording->arrays[whole.number];
  const void* memory = array.partitioned ? static_cast<const void*>(array.partitioned.get()) : array.view.storage.get();
  auto& copies = recording->changed_copies;
  const auto place_in_list =
      std::find_if(copies.begin(), copies.end(), [&](const auto& each) { return each.first == memory; }) -
      copies.begin();
  if (place_in_list == std::ssize(copies)) copies.emplace_back(memory, false);
  return 1 + static_cast<int>(place_in_list);
}

Cell load(const Place& place, Scalar scalar) {
  if (!place.address.on_host()) {
    Recording& recording = Recording::of(place.address);
    return recording.add(
        {.op = Op::load, .scalar = scalar, .in = {recording.address_of(place.address)}, .number = leaf_number(place)});
  }
  if (place.is_parameter) return static_cast<ParameterState*>(place.variable)->read();
  if (place.variable != nullptr) return place.variable->cell;
  Cell cell{.scalar = scalar};
  read_element(*place.view, place.at, &cell.bits, to_size(size_of(scalar)));
  return cell;
}

void put(const Place& place, Cell cell) {
  if (!place.address.on_host()) {
    Recording& recording = Recording::of(place.address);
    recording.add({.op = Op::store,
                   .scalar = cell.scalar,
                   .in = {written_address(recording, place), recording.node_of(cell)},
                   .number = leaf_number(place)});
    return;
  }
  if (place.read_only) refuse_temporary();
  if (is_recording()) refuse_outer_variable();
  if (!cell.on_host()) throw_not_on_host(cell);
  if (place.variable != nullptr) {
    place.variable->cell = cell;
  } else {
    write_element(*place.view, place.at, &cell.bits, to_size(size_of(cell.scalar)));
  }
}

/// Gives the cell that a value holds after it is assigned to inside a lambda.
Cell record_assignment(const Leaf& leaf, Cell cell) {
  Recording& recording = *Recording::active();
  if (recording.follows_path) {
    // A host number that has a node of its own cannot be mistaken for an equal one on another path.
    if (cell.on_host()) cell = copy_of(recording, cell);
    if (tracker_of(leaf) != nullptr) {
      recording.path.assign(leaf.slot, cell);
    } else if (recording.tracks_values && recording.path.is_in_loop()) {
      recording.fail("a loop assigns to a value that was made outside the lambda; declare it inside");
    }
    return cell;
  }
  if (leaf.depth >= recording.depth) return cell;
  if (leaf.depth < recording.loop_depth()) {
    if (recording.group_depth != 0) recording.fail(ir::outer_assignment);
    recording.fail(
        "a value made outside a for_ or while_ is assigned inside it, and would not carry over to the next pass. "
        "Declare it as Var<T>, or write the loop with range()");
  }
  // The copy belongs to the current branch, so a use beyond it is caught.
  return copy_of(recording, cell);
}

void start_value(Leaf& leaf, Cell cell) {
  leaf.cell = cell;
  if (is_recording()) start_in(*Recording::active(), leaf);
}

void stop_tracking(Leaf& leaf) {
  if (Recording* recording = tracker_of(leaf)) recording->path.untrack(leaf.slot);
  leaf.tracker = 0;
}

void assign(Leaf& leaf, Cell cell, Assignee assignee) {
  if (follows_path()) Recording::active()->note_effect(leaf.birth);
  if (assignee == Assignee::value) {
    leaf.cell = is_recording() ? record_assignment(leaf, cell) : cell;
    if (std::exchange(leaf.has_place, false)) leaf.watch = watch_copy(leaf.place);
    return;
  }
  if (leaf.has_place) {
    put(leaf.place, cell);
    stop_tracking(leaf);
  } else {
    if (assignee == Assignee::temporary) refuse_temporary();
    if (is_recording()) refuse_outer_variable();
    if (!cell.on_host()) throw_not_on_host(cell);
  }
  leaf.cell = cell;
}

void start_at(Leaf& leaf, const Place& place, bool live) {
  leaf.place = place;
  leaf.has_place = true;
  leaf.live = live;
  if (!live) start_value(leaf, load(place, leaf.cell.scalar));
}

void start_at_address(const Layout& layout, Leaf* const* leaves, const Cell& address, bool read_only, bool live) {
  for (std::size_t k = 0; k < layout.leaves; ++k) {
    start_at(*leaves[k], {.address = address, .at = static_cast<std::int64_t>(k), .read_only = read_only}, live);
  }
}

std::int64_t host_index(const Cell& index, std::int64_t extent) {
  if (!index.on_host()) throw_not_on_host(index);
  return checked_index(visit_scalar(index.scalar, &index.bits,
                                    [](auto number) {
                                      if constexpr (std::integral<decltype(number)>) return to_index(number);
                                      return std::int64_t{-1};
                                    }),
                       extent);
}

/// An item of a fixed array of host numbers, from a table for each of its leaves.
void look_up(const Layout& array, Leaf* const* all, const Cell& index, Leaf* const* leaves) {
  Recording& recording = Recording::of(index);
  const std::size_t stride = array.item->leaves;
  for (std::size_t k = 0; k < stride; ++k) {
    const Scalar scalar = all[k]->cell.scalar;
    std::vector<std::uint64_t> values(array.count);
    for (std::size_t item = 0; item < array.count; ++item) values[item] = read_leaf(*all[item * stride + k]).bits;
    const std::uint32_t first = recording.add_table(scalar, values);
    start_value(*leaves[k], recording.add({.op = Op::table,
                                           .scalar = scalar,
                                           .in = {recording.node_of(index)},
                                           .number = first,
                                           .detail = static_cast<std::uint32_t>(array.count)}));
  }
}

}  // namespace

Leaf* new_leaf(Cell cell, bool is_variable) { return new_leaf_in(Recording::active(), cell, is_variable); }

void delete_leaf(Leaf* leaf) noexcept {
  static constinit std::atomic_flag has_warned;
  if (leaf->tracker != 0) stop_tracking(*leaf);
  if (leaf->watch == watch_on_host && std::uncaught_exceptions() == 0 && !has_warned.test_and_set())
    warn("on the host", unread_copy);
  Recording* recording = Recording::active();
  recording != nullptr ? recording->spare_leaves.keep(leaf) : delete leaf;
}

Cell read_leaf(Leaf& leaf) {
  if (leaf.has_ended && is_recording()) {
    Recording::active()->fail(
        "it reads a reference to a[i], which is a temporary and has ended. Keep a copy: write auto, not const auto&, "
        "and give std::minmax named values");
  }
  if (leaf.live && leaf.has_place) return load(leaf.place, leaf.cell.scalar);
  if (leaf.watch == 0 && leaf.tracker == 0) return leaf.cell;
  Recording* recording = Recording::active();
  const int watch = std::exchange(leaf.watch, 0);
  if (recording != nullptr && watch > 0 && watch <= std::ssize(recording->changed_copies))
    recording->changed_copies[to_size(watch - 1)].second = true;
  Recording* tracker = tracker_of(leaf);
  return tracker != nullptr ? tracker->path.read(leaf.slot) : leaf.cell;
}

Leaf* assign_leaf(Leaf* leaf, Cell cell, Assignee assignee) {
  if (leaf != nullptr) {
    assign(*leaf, cell, assignee);
    return leaf;
  }
  OwnedLeaf made(new_leaf(cell, assignee == Assignee::variable));
  assign(*made, cell, assignee);
  return made.release();
}

Untyped hold_cell(Cell cell, bool is_variable) {
  Recording* recording = Recording::active();
  if (recording == nullptr && !cell.on_host() && is_variable) throw_not_on_host(cell);
  if (recording == nullptr && cell.on_host() && (is_variable || !cell.constant)) return {cell.bits};
  OwnedLeaf leaf(new_leaf(cell, is_variable));
  if (is_variable) {
    start_at(*leaf,
             {.address = recording->add({.op = Op::variable, .scalar = cell.scalar, .in = {recording->node_of(cell)}})},
             true);
  } else {
    start_value(*leaf, cell);
  }
  return {.leaf = leaf.release()};
}

void start_leaves(const Layout& layout, const Cell* cells, Leaf* const* leaves, bool is_variable) {
  if (Recording* recording = Recording::active(); recording != nullptr && is_variable) {
    const Cell address = recording->add({.op = Op::variable, .detail = recording->module.intern(&layout)});
    start_at_address(layout, leaves, address, false, true);
  }
  for (Leaf* leaf : std::span(leaves, layout.leaves)) {
    const Cell cell = convert(*cells++, leaf->cell.scalar);
    is_variable ? assign(*leaf, cell, Assignee::variable) : start_value(*leaf, cell);
  }
}

[[gnu::flatten]] void start_element(const Indexed& array, const Cell* indices, Leaf* const* leaves, bool live) {
  if (Recording* recording = Recording::active())
    return start_at_address(array.layout, leaves, recording->element(array, indices), array.read_only, live);
  std::array<std::int64_t, max_rank> at{};
  for (int axis = 0; axis < array.shape.rank(); ++axis)
    at[to_size(axis)] = host_index(indices[axis], array.shape[axis]);
  for_each_leaf(
      array.layout,
      [&](Scalar, std::size_t offset) {
        start_at(**leaves++,
                 {.view = &array.view, .at = static_cast<std::int64_t>(offset), .read_only = array.read_only}, live);
      },
      to_size(place_of(array.shape, array.strides, at.data())) * array.layout.size);
}

void start_item(const Layout& array, Leaf* const* all, Cell index, bool in_place, Leaf* const* leaves) {
  const std::size_t stride = array.item->leaves;
  const Place& place = all[0]->place;
  if (in_place && all[0]->has_place && !place.address.on_host()) {
    Recording& recording = Recording::of(place.address);
    const Cell address = recording.add({.op = Op::subscript,
                                        .in = {recording.address_of(place.address), recording.node_of(index)},
                                        .number = leaf_number(place),
                                        .detail = recording.module.intern(&array)});
    return start_at_address(*array.item, leaves, address, place.read_only, false);
  }
  const std::size_t first = index.on_host() ? to_size(host_index(index, static_cast<std::int64_t>(array.count))) : 0;
  // A long chain of selects would be slow to compile and to run.
  constexpr std::size_t most_selects = 32;
  const auto is_known = [](Leaf* leaf) { return !leaf->live && read_leaf(*leaf).on_host(); };
  if (!index.on_host() && array.count > most_selects && std::all_of(all, all + array.leaves, is_known))
    return look_up(array, all, index, leaves);
  std::vector<Cell> cells(stride);
  for (std::size_t k = 0; k < stride; ++k) {
    Leaf& from = *all[first * stride + k];
    cells[k] = read_leaf(from);
    leaves[k]->has_place = in_place && index.on_host() && (from.live || from.has_place);
    leaves[k]->place = from.has_place ? from.place : Place{.variable = &from};
  }
  // The items are separate values, with no memory to index.
  const Cell wanted = size_of(index.scalar) < 4 ? convert(index, Scalar::i32) : index;
  for (std::size_t item = 1; item < array.count && !index.on_host(); ++item) {
    const Cell chosen =
        record_operation(Op::equal, Scalar::boolean, wanted, convert(constant_cell(item), wanted.scalar));
    for (std::size_t k = 0; k < stride; ++k) cells[k] = choose(chosen, read_leaf(*all[item * stride + k]), cells[k]);
  }
  for (std::size_t k = 0; k < stride; ++k) start_value(*leaves[k], cells[k]);
}

bool is_shared(const Leaf& leaf) {
  const Cell& address = leaf.place.address;
  return leaf.has_place && !address.on_host() &&
         Recording::of(address).array_at(static_cast<NodeId>(address.bits)) != nullptr;
}

Cell record_atomic(AtomicOp op, const Leaf& target, const Cell& a, const Cell& b) {
  Recording& recording = Recording::of(target.place.address);
  return recording.add({.op = Op::atomic,
                        .scalar = a.scalar,
                        .in = {written_address(recording, target.place), recording.node_of(a), recording.node_of(b)},
                        .number = leaf_number(target.place),
                        .detail = static_cast<std::uint32_t>(op)});
}

}  // namespace gridloom::detail
