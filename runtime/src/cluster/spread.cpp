#include "cluster/spread.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"
#include "base/format.hpp"

namespace gridloom::detail {
namespace {

/// Whether the array's own shares and halos cover what the slabs of `takers` want.
bool has_room_for(const Partitioned& array, const Division& takers, const Wants& wants) {
  for (std::size_t axis = 0; axis < split_axes; ++axis) {
    if (array.division.slabs(axis) != takers.slabs(axis)) return false;
    const std::int64_t halo = axis < to_size(array.axes) ? array.halo : 0;
    for (int number = 0; number < takers.slabs(axis); ++number) {
      const Range own = array.division.slab(axis, number);
      const Range& wanted = wants[axis][to_size(number)];
      if (wanted.size() != 0 && (own.size() == 0 || wanted.begin < own.begin - halo || wanted.end > own.end + halo))
        return false;
    }
  }
  return true;
}

std::optional<Boundary::Rule> rule_of(const std::optional<Beyond>& beyond) {
  return beyond ? std::optional(beyond->rule) : std::nullopt;
}

}  // namespace

Reach reach_of_rows(std::int64_t depth) {
  Reach reach;
  reach.add({-depth, 0, 0}, {depth, 0, 0});
  return reach;
}

void Spread::add(const ArrayUse& use) {
  if (!uses_.empty()) require_alike(lead(), *use.array, where_);
  if (space_.rank() < use.array->axes) {
    throw ArgumentError(formatted("{}: {} is split along {} axes, so the loop needs as many indices, and has {}",
                                  where_, use.array->name, use.array->axes, space_.rank()));
  }
  claim_halos(*use.array, use.beyond);
  const auto known =
      std::find_if(uses_.begin(), uses_.end(), [&](const ArrayUse& old) { return old.array == use.array; });
  if (known == uses_.end()) return uses_.push_back(use);
  known->reach.add(use.reach);
  known->written = known->written || use.written;
  known->strays = known->strays || use.strays;
  if (use.beyond) known->beyond = use.beyond;
}

bool Spread::claim_halos(const Partitioned& array, const std::optional<Beyond>& beyond) {
  if (!beyond) return true;
  for (const auto& [claimed, how] : claims_) {
    if (claimed == &array) return how == *beyond;
  }
  claims_.emplace_back(&array, *beyond);
  return true;
}

Holdings Spread::fetch(const Partitioned& array, const Wants& wants, const std::optional<Beyond>& beyond) {
  require_one_group(lead(), array, where_);
  const Division& takers = lead().division;
  Shipment shipment{array.holdings, array.holdings, array.cell_bytes(), {}, beyond, array.ledger};
  plan_parcels(array.division, takers, wants, rule_of(beyond), group().local, shipment.parcels);
  if (has_room_for(array, takers, wants) && claim_halos(array, beyond)) {
    std::erase_if(shipment.parcels,
                  [](const Parcel& each) { return each.from == each.to && each.source == each.target; });
  } else {
    shipment.ledger = nullptr;
    group().together([&] {
      for (auto& [member, holding] : shipment.targets) {
        Region wanted;
        for (std::size_t axis = 0; axis < split_axes; ++axis) {
          const Range& indices = wants[axis][to_size(takers.slabs_of(member)[axis])];
          wanted.begin[axis] = indices.begin;
          wanted.end[axis] = indices.end;
        }
        holding = {group().room(member, wanted.size() * array.cell_bytes()), wanted};
      }
    });
  }
  fetched_ += formatted(", any of {}", array.name);
  return fetches_.emplace_back(std::move(shipment)).targets;
}

Range Spread::rows_at_hand(const Partitioned& array, int member, bool with_halos) const {
  const Range own = array.division.slab(0, member);
  if (!with_halos || own.size() == 0) return own;
  const auto use = std::find_if(uses_.begin(), uses_.end(), [&](const ArrayUse& each) { return each.array == &array; });
  return {std::max<std::int64_t>(0, own.begin - use->reach.below(0)),
          std::min(array.shape[0], own.end + use->reach.above(0))};
}

const View& Spread::on_member(const View& view, int member) {
  const Device device = group().device(member);
  if (!view.storage || device_of(view) == device) return view;
  for (const auto& [original, replica] : replicas_) {
    if (original.storage == view.storage && original.offset == view.offset && original.bytes == view.bytes &&
        device_of(replica) == device) {
      return replica;
    }
  }
  const View replica = allocate(device, view.bytes, Contents::uninitialized);
  copy(view, replica);
  return replicas_.emplace_back(Replica{view, replica}).copy;
}

Exchange Spread::plan_exchange() const {
  std::vector<Shipment> shipments = fetches_;
  std::string purpose = "halos" + fetched_;
  for (const auto& [array, reach, written, strays, beyond] : uses_) {
    if (reach.empty() || (group().size() == 1 && !beyond)) continue;
    purpose += formatted(", {} deep of {}", std::max(reach.below(0), reach.above(0)), array->name);
    Shipment& shipment = shipments.emplace_back(Shipment{
        array->holdings, array->holdings, array->cell_bytes(), {}, beyond, array->ledger, array->is_in_blocks()});
    for (const Wants& wants : reach.halos(array->division, strays ? Space(array->shape) : space_, array->axes))
      plan_parcels(array->division, array->division, wants, rule_of(beyond), group().local, shipment.parcels);
  }
  return {lead().group, std::move(purpose), std::move(shipments)};
}

void Spread::note_writes() const {
  for (const ArrayUse& use : uses_) {
    if (!use.written || !use.array->ledger) continue;
    for (const int member : group().local) {
      const Space points = part(member);
      Region cells = use.array->division.block(member);
      for (int axis = 0; axis < lead().axes && !use.strays; ++axis) {
        cells.begin[to_size(axis)] = hull_of(points[axis]).begin;
        cells.end[to_size(axis)] = hull_of(points[axis]).end;
      }
      if (points.size() != 0) use.array->note_written(member, cells);
    }
  }
}

void Spread::prepare() const {
  plan_exchange().run();
  note_writes();
}

Region Spread::interior(int member) const {
  const Region block = lead().division.block(member);
  Region inner{{INT64_MIN, INT64_MIN, INT64_MIN}, {INT64_MAX, INT64_MAX, INT64_MAX}};
  for (const ArrayUse& use : uses_) {
    for (std::size_t axis = 0; axis < to_size(lead().axes); ++axis) {
      if (use.reach.below(axis) != 0 && (use.beyond || block.begin[axis] != 0))
        inner.begin[axis] = std::max(inner.begin[axis], block.begin[axis] + use.reach.below(axis));
      if (use.reach.above(axis) != 0 && (use.beyond || block.end[axis] != lead().division.cuts[axis].back()))
        inner.end[axis] = std::min(inner.end[axis], block.end[axis] - use.reach.above(axis));
    }
  }
  return inner;
}

Event Spread::run(Launch launch) const {
  // A halo must hold the values from before the launch. So if its array is also written, the exchange has to finish
  // first. So it has where no interior is known, and it may as well where nothing travels.
  const bool overlaps =
      group().size() > 1 && fetches_.empty() &&
      std::none_of(uses_.begin(), uses_.end(), [](const ArrayUse& use) { return use.written && !use.reach.empty(); });
  std::vector<Event> events;
  const auto start = [&](int member, const Space& points, bool with_halos) {
    if (points.size() != 0) events.push_back(launch(member, points, with_halos));
  };
  group().together([&] {
    const Exchange exchange = plan_exchange();
    const bool awaits_halos = exchange.start();
    if (!overlaps) exchange.finish();
    note_writes();
    std::vector<std::pair<int, Space>> edges;
    for (const int member : group().local) {
      Space points = part(member);
      if (!overlaps || !awaits_halos) {
        start(member, points, true);
        continue;
      }
      const Region inner = interior(member);
      for (int axis = 0; axis < lead().axes; ++axis) {
        const auto within = [&](std::int64_t begin, std::int64_t end) {
          return with_loop(points, axis, clip(points[axis], begin, end));
        };
        const std::int64_t end = inner.end[to_size(axis)];
        const std::int64_t begin = inner.begin[to_size(axis)];
        edges.emplace_back(member, begin < end ? within(INT64_MIN, begin) : points);
        if (begin < end) edges.emplace_back(member, within(end, INT64_MAX));
        points = within(begin, end);
      }
      start(member, points, false);
    }
    if (overlaps) exchange.finish();
    for (const auto& [member, points] : edges) start(member, points, true);
  });
  return Event(std::move(events));
}

}  // namespace gridloom::detail
