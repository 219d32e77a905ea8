#include "cluster/redistribution.hpp"

#include <numeric>

#include <gridloom/detail/lines.hpp>

#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "record/recording.hpp"

namespace gridloom::detail {
namespace {

Division division_at(Cuts cuts) { return {{std::move(cuts), Cuts{0, 1}, Cuts{0, 1}}}; }

/// One with no halos, and no memory yet.
Partitioned split_as(const Partitioned& array, const Division& division, int axes) {
  return {array.group, array.shape, array.element_size, division, array.name, axes};
}

/// Between arrays of one shape.
void ship_all(const Partitioned& from, const Partitioned& to) {
  Shipment shipment{from.holdings, to.holdings, from.cell_bytes()};
  plan_parcels(from.division, to.division, blocks_of(to.division), {}, from.group->local, shipment.parcels);
  Exchange(from.group, formatted("a copy from {} to {}", from.name, to.name), {std::move(shipment)}).run();
}

/// Between arrays that are split alike, and if they are in blocks have the same halos.
Event copy_shares(const Partitioned& from, const Partitioned& to) {
  std::vector<Event> events;
  for (const auto& [member, holding] : to.holdings) {
    events.push_back(to.is_in_blocks() ? copy(from.holdings.at(member).memory, holding.memory)
                                       : copy(from.share(member), to.share(member)));
  }
  return Event(std::move(events));
}

/// Between arrays of as many elements.
void ship_in_order(const Partitioned& from, const Partitioned& to) {
  if (from.shape == to.shape) return ship_all(from, to);
  if (!to.is_in_blocks()) return ship_all(*flattened(from), flat_alias(to));
  Partitioned rows = split_as(to, divide(to.shape, to.group->size(), to.group->weights), 1);
  rows.allocate(Contents::uninitialized);
  ship_in_order(from, rows);
  ship_all(rows, to);
}

/// The longest of the first three axes but one.
int longest_axis_but(const Shape& shape, int spared) {
  int longest = spared == 0 ? 1 : 0;
  for (int axis = longest + 1; axis < std::min(int{split_axes}, shape.rank()); ++axis)
    longest = axis != spared && shape[axis] > shape[longest] ? axis : longest;
  return longest;
}

}  // namespace

Partitioned redistributed(const Partitioned& array, const Division& division, int axes) {
  Partitioned result = split_as(array, division, axes);
  result.allocate(Contents::uninitialized);
  array.group->together([&] { ship_all(array, result); });
  return result;
}

Partitioned in_whole_rows(const Partitioned& array) {
  if (!array.is_in_blocks()) return array;
  const Group& group = *array.group;
  return redistributed(
      array, array.division.is_in_rows() ? array.division : divide(array.shape, group.size(), group.weights), 1);
}

Partitioned flat_alias(const Partitioned& array) {
  Cuts cuts = array.cuts();
  for (std::int64_t& cut : cuts) cut *= array.row_bytes() / array.element_size;
  Partitioned flat = split_as(array, division_at(std::move(cuts)), 1);
  flat.shape = array.shape.size();
  for (const int member : array.group->local)
    flat.holdings[member] = {array.share(member), flat.division.block(member)};
  return flat;
}

View dense_share(const Partitioned& array, int member) {
  if (!array.is_in_blocks()) return array.share(member);
  const Holding& holding = array.holdings.at(member);
  const Region block = intersection(array.division.block(member), holding.region);
  if (holding.is_dense(block)) return holding.span_of(block);
  View packed = array.group->room(member, block.size() * array.cell_bytes());
  pack(holding, std::array{Packed{block, 0}}, packed);
  return packed;
}

std::shared_ptr<Partitioned> make_like(const Partitioned& model, std::int64_t element_size) {
  auto array = std::make_shared<Partitioned>(split_as(model, model.division, model.axes));
  array->element_size = element_size;
  array->allocate(Contents::uninitialized);
  return array;
}

std::shared_ptr<Partitioned> flattened(const Partitioned& array) {
  return std::make_shared<Partitioned>(flat_alias(in_whole_rows(array)));
}

std::shared_ptr<Partitioned> flattened_like(const Partitioned& array, const Partitioned& flat) {
  std::shared_ptr<Partitioned> own = flattened(array);
  return are_alike(*own, flat) ? own : std::make_shared<Partitioned>(redistributed(*own, flat.division, 1));
}

std::shared_ptr<Partitioned> concatenated(const char* what, const Partitioned& source, std::int64_t element_size,
                                          const std::function<View(int member)>& part) {
  Group& group = *source.group;
  Partitioned parts{source.group, {}, element_size, {}, formatted("{} of {}", what, source.name)};
  Cuts cuts(to_size(group.size() + 1));
  group.together([&] {
    for (const int member : group.local) {
      const View& elements = parts.holdings[member].memory = part(member);
      cuts[to_size(member + 1)] = elements.bytes / element_size;
    }
    group.add_up(parts.name, cuts);
  });
  std::partial_sum(cuts.begin(), cuts.end(), cuts.begin());
  parts.shape = cuts.back();
  parts.division = division_at(std::move(cuts));
  for (auto& [member, holding] : parts.holdings) holding.region = parts.division.block(member);
  const Division usual = divide(parts.shape, group.size(), group.weights);
  auto result = std::make_shared<Partitioned>(usual == parts.division ? parts : redistributed(parts, usual, 1));
  result->name = formatted("array {} ({}, halo 0)", ++group.arrays_made, parts.shape[0]);
  return result;
}

Event on_whole_lines(const char* what, const Partitioned& first, const Partitioned& second, int axis, bool changes_both,
                     const std::function<void(const Strided&, const Strided&)>& work) {
  require_one_group(first, second, what);
  if (first.shape != second.shape) {
    throw ArgumentError(formatted("{}: its arrays are {} and {}; along an Axis they must have one shape", what,
                                  to_string(first.shape), to_string(second.shape)));
  }
  const int along = checked_axis(what, first.shape, axis);
  Group& group = *first.group;
  Division division = first.division;
  int axes = first.axes;
  if (along < axes && division.slabs(to_size(along)) > 1) {
    axes = 1 + longest_axis_but(first.shape, along);
    Shape counts;
    for (int each = 1; each <= axes; ++each) counts.push_back(each == axes ? group.size() : 1);
    division = divide(first.shape, counts, group.weights);
  }
  const auto stays = [&](const Partitioned& array) { return array.division == division; };
  const auto arranged = [&](const Partitioned& array) {
    return stays(array) ? array : redistributed(array, division, axes);
  };
  group.together([&] {
    const Partitioned a = arranged(first);
    Partitioned b = &first == &second               ? a
                    : changes_both || stays(second) ? arranged(second)
                                                    : split_as(second, division, axes);
    if (b.holdings.empty()) b.allocate(Contents::uninitialized);
    if (changes_both) first.note_all_written();
    second.note_all_written();
    for (const int member : group.local) work(share_of(a, member), share_of(b, member));
    if (changes_both && &first != &second && !stays(first)) ship_all(a, first);
    if (!stays(second)) ship_all(b, second);
  });
  return work_so_far(group);
}

Event copy(const Partitioned& from, const Partitioned& to) {
  refuse_inside_lambda("copy an array; do that before it");
  require_one_group(from, to, "copy");
  check_same_size("copy", to.shape, from.shape.size());
  Event done;
  to.group->together([&] {
    to.note_all_written();
    if (are_alike(from, to) && (!to.is_in_blocks() || from.halo == to.halo)) {
      done = copy_shares(from, to);
    } else {
      ship_in_order(from, to);
      done = work_so_far(*to.group);
    }
  });
  return done;
}

}  // namespace gridloom::detail
