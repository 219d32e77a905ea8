/// \file
/// Reading and assigning the leaves of a Value, Var or Element: in a recording, or at once on the host.
#include <algorithm>
#include <span>

#include <gridloom/atomic.hpp>
#include <gridloom/error.hpp>

#include "base/arithmetic.hpp"
#include "base/scalar.hpp"
#include "record/recording.hpp"

namespace gridloom::detail {
namespace {

std::uint32_t leaf_number(const Place& place) { return static_cast<std::uint32_t>(place.at); }

Cell load(const Place& place, Scalar scalar) {
  if (!place.address.on_host()) {
    Recording& recording = Recording::of(place.address);
    return recording.add(
        {.op = Op::load, .scalar = scalar, .in = {recording.node_of(place.address)}, .number = leaf_number(place)});
  }
  if (place.variable != nullptr) return place.variable->cell;
  Cell cell{.scalar = scalar};
  read_element(*place.view, place.at, &cell.bits, to_size(size_of(scalar)));
  return cell;
}

/// The address of a device's place that is about to be written.
NodeId written_address(Recording& recording, const Place& place) {
  if (place.read_only) recording.fail("this element is of an Array<const T>, and cannot be written");
  const NodeId address = recording.node_of(place.address);
  if (ir::ArrayType* array = recording.array_at(address)) array->written = true;
  return address;
}

void put(const Place& place, const Cell& cell) {
  if (!place.address.on_host()) {
    Recording& recording = Recording::of(place.address);
    recording.add({.op = Op::store,
                   .scalar = cell.scalar,
                   .in = {written_address(recording, place), recording.node_of(cell)},
                   .number = leaf_number(place)});
    return;
  }
  if (place.read_only || (place.view == nullptr && place.variable == nullptr)) {
    throw ArgumentError("This temporary is not an element that may be written, so assigning to it would do nothing");
  }
  refuse_inside_lambda("assign to a Var or reference made outside it; use an Array, or reduce()");
  if (!cell.on_host()) throw_not_on_host(cell);
  if (place.variable != nullptr) {
    place.variable->cell = cell;
  } else {
    write_element(*place.view, place.at, &cell.bits, to_size(size_of(cell.scalar)));
  }
}

int current_depth() { return is_recording() ? Recording::active()->depth() : 0; }

void start_at(Leaf& leaf, const Place& place, bool live) {
  leaf.place = place;
  leaf.live = live;
  leaf.depth = current_depth();
  if (!live) leaf.cell = load(place, leaf.cell.scalar);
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

void rebind(Leaf& leaf, const Cell& cell) {
  Recording* recording = Recording::active();
  if (recording == nullptr || leaf.depth >= recording->depth()) {
    leaf.cell = cell;
    return;
  }
  if (leaf.depth < recording->loop_depth()) {
    recording->fail(
        "a value made outside a for_ or while_ is assigned inside it, and would not carry over to the next pass. "
        "Declare it as Var<T>");
  }
  // The copy belongs to the current branch, so a use beyond it is caught.
  leaf.cell = recording->add({.op = Op::cast, .scalar = cell.scalar, .in = {recording->node_of(cell)}});
}

/// An item of a fixed array of host numbers, from a table for each of its leaves.
void look_up(const Layout& array, Leaf* const* all, const Cell& index, Leaf* const* leaves) {
  Recording& recording = Recording::of(index);
  const std::size_t stride = array.item->leaves;
  for (std::size_t k = 0; k < stride; ++k) {
    const Scalar scalar = all[k]->cell.scalar;
    const auto first = static_cast<std::uint32_t>(recording.numbers.size());
    for (std::size_t item = 0; item < array.count; ++item)
      recording.add_number(scalar, all[item * stride + k]->cell.bits);
    leaves[k]->cell = recording.add({.op = Op::table,
                                     .scalar = scalar,
                                     .in = {recording.node_of(index)},
                                     .number = first,
                                     .detail = static_cast<std::uint32_t>(array.count)});
  }
}

}  // namespace

Cell read(const Leaf& leaf) { return leaf.live ? load(leaf.place, leaf.cell.scalar) : leaf.cell; }

void start_value(const Layout& layout, Leaf* const* leaves, const Cell* cells) {
  const int depth = current_depth();
  for (Leaf* leaf : std::span(leaves, layout.leaves)) {
    leaf->cell = convert(*cells++, leaf->cell.scalar);
    leaf->depth = depth;
  }
}

void start_variable(const Layout& layout, Leaf* const* leaves, const Cell* cells) {
  Recording* recording = Recording::active();
  if (recording == nullptr) {
    for (Leaf* leaf : std::span(leaves, layout.leaves)) start_at(*leaf, {.variable = leaf}, true);
    return store(layout, leaves, cells);
  }
  const bool number = layout.scalar != Scalar::none;
  const NodeId first = number ? recording->node_of(convert(*cells, layout.scalar)) : 0;
  const std::uint32_t type = number ? 0 : recording->module.intern(&layout);
  start_at_address(layout, leaves,
                   recording->add({.op = Op::variable, .scalar = layout.scalar, .in = {first}, .detail = type}), false,
                   true);
  if (!number) store(layout, leaves, cells);
}

void start_element(const Indexed& array, const Cell* indices, Leaf* const* leaves, bool live) {
  const auto rank = to_size(array.shape.rank());
  if (Recording* recording = Recording::active()) {
    const std::uint32_t number = recording->array(array);
    Cell address{};
    for (std::size_t axis = 0; axis < rank; ++axis) {
      address = recording->add({.op = axis + 1 < rank ? Op::row : Op::element,
                                .in = {recording->node_of(indices[axis]), static_cast<NodeId>(address.bits)},
                                .number = number});
    }
    return start_at_address(array.layout, leaves, address, array.read_only, live);
  }
  std::int64_t flat = 0;
  for (int axis = 0; axis < array.shape.rank(); ++axis)
    flat = flat * array.shape[axis] + host_index(indices[axis], array.shape[axis]);
  for_each_leaf(
      array.layout,
      [&](Scalar, std::size_t offset) {
        start_at(**leaves++,
                 {.view = &array.view, .at = static_cast<std::int64_t>(offset), .read_only = array.read_only}, live);
      },
      to_size(flat) * array.layout.size);
}

void start_item(const Layout& array, Leaf* const* all, const Cell& index, bool in_place, Leaf* const* leaves) {
  const std::size_t stride = array.item->leaves;
  const Place& place = all[0]->place;
  if (in_place && !place.address.on_host()) {
    Recording& recording = Recording::of(place.address);
    const Cell address = recording.add({.op = Op::subscript,
                                        .in = {recording.node_of(place.address), recording.node_of(index)},
                                        .number = leaf_number(place),
                                        .detail = recording.module.intern(&array)});
    return start_at_address(*array.item, leaves, address, place.read_only, false);
  }
  const std::size_t first = index.on_host() ? to_size(host_index(index, static_cast<std::int64_t>(array.count))) : 0;
  for (std::size_t k = 0; k < stride; ++k) {
    const Leaf& from = *all[first * stride + k];
    *leaves[k] = {read(from), in_place && index.on_host() ? from.place : Place{}, current_depth()};
  }
  // The items are separate values, with no memory to index.
  if (index.on_host()) return;
  // A long chain of selects would be slow to compile and to run.
  constexpr std::size_t most_selects = 32;
  const auto is_known = [](const Leaf* leaf) { return !leaf->live && leaf->cell.on_host(); };
  if (array.count > most_selects && std::all_of(all, all + array.leaves, is_known))
    return look_up(array, all, index, leaves);
  const Cell wanted = size_of(index.scalar) < 4 ? convert(index, Scalar::i32) : index;
  for (std::size_t item = 1; item < array.count; ++item) {
    const Cell chosen =
        record_operation(Op::equal, Scalar::boolean, wanted, convert(cell_of(constant(item)), wanted.scalar));
    for (std::size_t k = 0; k < stride; ++k)
      leaves[k]->cell = choose(chosen, read(*all[item * stride + k]), leaves[k]->cell);
  }
}

void assign(const Layout& layout, Leaf* const* leaves, const Cell* cells) {
  if (leaves[0]->live) return store(layout, leaves, cells);
  for (Leaf* leaf : std::span(leaves, layout.leaves)) {
    rebind(*leaf, convert(*cells++, leaf->cell.scalar));
    leaf->place = {};
  }
}

void store(const Layout& layout, Leaf* const* leaves, const Cell* cells) {
  for (Leaf* leaf : std::span(leaves, layout.leaves)) {
    const Cell cell = convert(*cells++, leaf->cell.scalar);
    put(leaf->place, cell);
    leaf->cell = cell;
  }
}

bool is_shared(const Leaf& leaf) {
  const Cell& address = leaf.place.address;
  return !address.on_host() && Recording::of(address).array_at(static_cast<NodeId>(address.bits)) != nullptr;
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
