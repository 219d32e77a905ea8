#include "cluster/partitioned.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "record/recording.hpp"
#include "stream/capture.hpp"

namespace gridloom {
namespace detail {
namespace {

Holding allocate_holding(const Partitioned& array, int member, Contents contents) {
  Region region = array.division.block(member);
  if (region.empty() || array.cell_bytes() == 0) return {array.group->room(member, 0), {}};
  for (std::size_t axis = 0; axis < to_size(array.axes); ++axis) {
    region.begin[axis] -= array.halo;
    region.end[axis] += array.halo;
  }
  const std::int64_t bytes =
      checked_bytes({region.extent(0), region.extent(1), region.extent(2)}, split_axes, array.cell_bytes());
  // Every row keeps the alignment that it would have in one array.
  const std::int64_t padding = array.is_in_blocks() ? 0 : region.begin[0] * array.row_bytes() & 127;
  return {array.group->room(member, padding + bytes, contents).part(padding, bytes), region};
}

/// Runs `note` now or, inside a capture, at this point of each run.
void tell_ledger(const Partitioned& array, const std::function<void(HaloLedger&)>& note) {
  if (!array.ledger) return;
  if (active_capture == nullptr) return note(*array.ledger);
  active_capture->add_action("halos go stale", {}, [ledger = array.ledger, note] {
    note(*ledger);
    return Event();
  });
}

Shape checked_counts(const Blocks& blocks, const Shape& shape, int members) {
  const Shape& counts = blocks.counts;
  if (counts.rank() == 0) return members;
  if (counts.rank() > std::min(int{split_axes}, shape.rank())) {
    throw ArgumentError(
        formatted("Blocks of {} do not suit the shape {}: only an array's first three axes can be split",
                  to_string(counts), to_string(shape)));
  }
  const Triple slabs = cells_of_shape(counts);
  if (std::any_of(slabs.begin(), slabs.end(), [&](std::int64_t count) { return count < 1 || count > members; }) ||
      counts.size() != members) {
    throw ArgumentError(
        formatted("Blocks of {} do not suit a group of {}: each member holds one block; see balanced_blocks()",
                  to_string(counts), members));
  }
  return counts;
}

}  // namespace

void Partitioned::allocate(Contents contents) {
  if (halo != 0 && (group->size() > 1 || is_in_blocks())) ledger = std::make_shared<HaloLedger>();
  group->together([&] {
    for (const int member : group->local) {
      Holding& holding = holdings[member] = allocate_holding(*this, member, contents);
      if (ledger) holding.memory = ledger->keep(member, holding.memory);
    }
  });
}

std::int64_t Partitioned::cell_bytes() const {
  return shape.size() == 0 ? 0 : row_bytes() / (cells_of_shape(shape)[1] * cells_of_shape(shape)[2]);
}

std::int64_t Partitioned::row_bytes() const { return shape.size() == 0 ? 0 : shape.size() / shape[0] * element_size; }

View Partitioned::rows(int member, std::int64_t begin, std::int64_t end) const {
  const View& memory = holdings.at(member).memory;
  if (end == begin) return {memory.storage};
  return {memory.storage, origin(member) + begin * row_bytes(), (end - begin) * row_bytes()};
}

View Partitioned::share(int member) const { return rows(member, cuts()[to_size(member)], cuts()[to_size(member + 1)]); }

std::int64_t Partitioned::origin(int member) const {
  const Holding& holding = holdings.at(member);
  return holding.memory.offset - holding.region.begin[0] * row_bytes();
}

void Partitioned::note_written(int member, const Region& cells) const {
  tell_ledger(*this, [member, cells](HaloLedger& each) { each.note_written(member, cells); });
}

void Partitioned::note_all_written() const { tell_ledger(*this, &HaloLedger::forget); }

Beyond beyond_for(Boundary::Rule rule, const void* element, std::int64_t element_size) {
  const auto* bytes = static_cast<const std::byte*>(element);
  return {rule, {bytes, bytes + (rule == Boundary::Rule::constant ? element_size : 0)}};
}

bool are_alike(const Partitioned& a, const Partitioned& b) {
  const auto& cuts = a.division.cuts;
  return a.group == b.group && a.axes == b.axes &&
         std::equal(cuts.begin(), cuts.begin() + a.axes, b.division.cuts.begin());
}

void require_one_group(const Partitioned& a, const Partitioned& b, std::string_view where) {
  if (a.group != b.group)
    throw ArgumentError(formatted("{}: its partitioned arrays are of two groups; make them of one DeviceGroup", where));
}

void require_alike(const Partitioned& a, const Partitioned& b, std::string_view where) {
  require_one_group(a, b, where);
  if (are_alike(a, b)) return;
  if (!a.is_in_blocks() && !b.is_in_blocks()) {
    throw ArgumentError(formatted("{}: its partitioned arrays have {} and {} rows; they must have as many", where,
                                  a.shape[0], b.shape[0]));
  }
  throw ArgumentError(
      formatted("{}: {} and {} are split differently; they need the same Blocks, and the same extents along those axes",
                where, a.name, b.name));
}

Event work_so_far(const Group& group) {
  if (active_capture != nullptr) return {};
  std::vector<Event> events;
  events.reserve(group.local.size());
  for (const int member : group.local) events.push_back(current_stream(group.device(member)).record());
  return Event(std::move(events));
}

std::shared_ptr<Partitioned> make_partitioned(const DeviceGroup& group, const Shape& shape, int rank,
                                              std::int64_t element_size, Halo halo, const Blocks& blocks,
                                              const void* values) {
  refuse_inside_lambda("make an array; make it before");
  const std::int64_t bytes = checked_bytes(shape, rank, element_size);
  if (halo.rows < 0 || halo.rows > 1 << 20)
    throw ArgumentError(formatted("A halo of {} rows is not valid: it must have from 0 to 2^20", halo.rows));
  if (bytes != 0) checked_bytes(shape[0] + 2 * halo.rows, 1, bytes / shape[0]);
  const Shape counts = checked_counts(blocks, shape, group.size());
  const std::string name = formatted("array {} ({}, halo {}{})", ++group.state()->arrays_made, to_string(shape),
                                     halo.rows, counts.rank() > 1 ? ", blocks " + to_string(counts) : "");
  auto array = std::make_shared<Partitioned>(Partitioned{
      group.state(), shape, element_size, divide(shape, counts, group.weights()), name, counts.rank(), halo.rows});
  // A stencil's kernel may load, and then ignore, a halo that was never sent.
  array->allocate(values != nullptr && halo.rows == 0 ? Contents::uninitialized : Contents::zeroed);
  if (values != nullptr) upload(values, *array);
  return array;
}

std::shared_ptr<Partitioned> make_anywhere(const std::shared_ptr<Partitioned>& array,
                                           std::optional<Boundary::Rule> rule, const void* outside) {
  refuse_inside_lambda("call anywhere(); call it before, and index what it gives");
  auto alias = std::make_shared<Partitioned>(*array);
  alias->read_anywhere = array;
  if (rule) alias->beyond = beyond_for(*rule, outside, array->element_size);
  return alias;
}

Shape indexed_shape(const Partitioned& array) {
  Shape shape = array.shape;
  for (int axis = 0; axis < std::min(int{split_axes}, shape.rank()); ++axis) shape[axis] += 2 * margin_of(array);
  return shape;
}

DeviceGroup group_of(const Partitioned& array) { return DeviceGroup(array.group); }

Range indices_of(const Partitioned& array, int member, int axis) {
  checked_index(member, array.group->size());
  if (checked_index(axis, array.shape.rank()) >= array.axes) return array.shape[axis];
  return array.division.slab(to_size(axis), array.division.slabs_of(member)[to_size(axis)]);
}

Strided share_of(const Partitioned& array, int member) {
  static_cast<void>(array.group->device(member));
  const Holding& holding = array.holdings.at(member);
  const View memory = array.ledger ? array.ledger->lend(member, holding.memory) : holding.memory;
  Shape own = array.shape;
  Shape held = array.shape;
  for (int axis = 0; axis < array.axes; ++axis) {
    own[axis] = indices_of(array, member, axis).size();
    held[axis] = holding.region.extent(to_size(axis));
  }
  const std::int64_t first = holding.region.place_of(array.division.block(member).begin) * array.cell_bytes();
  return with_strides(memory, first, own, strides_of({memory, held, nullptr, array.element_size}).of,
                      array.element_size);
}

Event fill(const Partitioned& array, const void* element) {
  std::vector<Event> events;
  array.group->together([&] {
    array.note_all_written();
    for (const auto& [member, holding] : array.holdings)
      events.push_back(fill(array.is_in_blocks() ? holding.memory : array.share(member), element, array.element_size));
  });
  return Event(std::move(events));
}

}  // namespace detail

Blocks balanced_blocks(const DeviceGroup& group, const Shape& shape, int axes) {
  if (axes < 1 || axes > int{detail::split_axes})
    throw ArgumentError(formatted("balanced_blocks: it can split 1, 2 or 3 axes, and not {}", axes));
  if (shape.rank() == 0) throw ArgumentError("balanced_blocks: the shape has no axes");
  static_cast<void>(shape.size());
  return Blocks(detail::least_surface(shape, group.size(), std::min(axes, shape.rank())));
}

}  // namespace gridloom
