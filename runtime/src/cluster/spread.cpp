#include "cluster/spread.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "base/trace.hpp"

namespace gridloom::detail {

void Spread::add(const ArrayUse& use) {
  if (!uses_.empty()) require_alike(lead(), *use.array, where_);
  const auto known =
      std::find_if(uses_.begin(), uses_.end(), [&](const ArrayUse& old) { return old.array == use.array; });
  if (known == uses_.end()) return uses_.push_back(use);
  known->depth = std::max(known->depth, use.depth);
  known->written = known->written || use.written;
  if (use.stencil != nullptr) known->stencil = use.stencil;
}

Range Spread::reach(const Partitioned& array, int member, bool with_halos) const {
  const auto use = std::find_if(uses_.begin(), uses_.end(), [&](const ArrayUse& each) { return each.array == &array; });
  return array.within_reach(member, with_halos ? use->depth : 0);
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

void Spread::exchange_halos() const {
  if (group().size() == 1 ||
      std::none_of(uses_.begin(), uses_.end(), [](const ArrayUse& use) { return use.depth != 0; }))
    return;
  const TraceScope traced("transfer", "halos");
  std::vector<Move> moves;
  std::string purpose = "halos";
  for (const auto& [array, depth, written, stencil] : uses_) {
    if (depth != 0) purpose += formatted(", {} deep of {}", depth, array->name);
    const auto rule = stencil != nullptr ? std::optional(stencil->rule) : std::nullopt;
    for (const HaloRun& run : plan_halos(array->cuts, depth, rule)) {
      const View target = array->rows(run.to, run.target, run.target + run.rows);
      if (run.from >= 0) {
        moves.push_back({run.from, run.to, array->rows(run.from, run.source, run.source + run.rows), target});
      } else if (stencil != nullptr && group().is_local(run.to)) {
        fill(target, stencil->outside, to_index(stencil->in.layout.size));
      }
    }
  }
  group().move(purpose, moves);
}

Event Spread::run(const Range& outer, Launch launch) const {
  std::int64_t depth = 0;
  // A halo must hold the values from before the launch. So if its array is also written, the exchange has to finish
  // first, and cannot overlap the interior's launch.
  bool overlaps = group().size() > 1;
  for (const ArrayUse& use : uses_) {
    depth = std::max(depth, use.depth);
    overlaps = overlaps && !(use.written && use.depth != 0);
  }
  std::vector<Event> events;
  const auto start = [&](int member, const Range& part, bool with_halos) {
    if (part.size() != 0) events.push_back(launch(member, part, with_halos));
  };
  const auto interior = [&](int member) {
    const Range rows(lead().begin(member) + depth, lead().end(member) - depth);
    return overlaps && depth != 0 && rows.begin < rows.end ? rows : Range();
  };
  group().together([&] {
    for (const int member : group().local)
      start(member, clip(outer, interior(member).begin, interior(member).end), false);
    exchange_halos();
    for (const int member : group().local) {
      const Range all = part_of(outer, lead().cuts, member);
      if (const Range done = interior(member); done.size() != 0) {
        start(member, clip(all, INT64_MIN, done.begin), true);
        start(member, clip(all, done.end, INT64_MAX), true);
      } else {
        start(member, all, true);
      }
    }
  });
  return Event(std::move(events));
}

}  // namespace gridloom::detail
