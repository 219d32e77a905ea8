#include "plan/parcels.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"

namespace gridloom::detail {
namespace {

/// As loom_bound in boundary.cl.
std::int64_t bounded_index(std::int64_t index, std::int64_t extent, Boundary::Rule rule) {
  if (rule == Boundary::Rule::clamp) return std::clamp<std::int64_t>(index, 0, extent - 1);
  const std::int64_t period = rule == Boundary::Rule::wrap || extent == 1 ? extent : 2 * extent - 2;
  index = (index % period + period) % period;
  return index < extent ? index : period - index;
}

/// A parcel, seen along one axis. It goes from slab to slab.
struct Leg {
  int from;
  int to;
  std::int64_t source;
  std::int64_t target;
  std::int64_t length;
};

std::vector<Leg> plan_legs(const Cuts& cuts, const std::vector<Range>& wants, std::optional<Boundary::Rule> rule) {
  const std::int64_t extent = cuts.back();
  const bool repeats = rule && *rule != Boundary::Rule::constant && extent != 0;
  std::vector<Leg> legs;
  for (int to = 0; to < std::ssize(wants); ++to) {
    const Range& wanted = wants[to_size(to)];
    for (std::int64_t at = wanted.begin, length = 0; at < wanted.end; at += length) {
      const bool inside = at >= 0 && at < extent;
      length = (at < 0 ? std::min<std::int64_t>(0, wanted.end) : wanted.end) - at;
      if (inside || repeats) {
        const std::int64_t source = inside ? at : bounded_index(at, extent, *rule);
        const int from = holder(cuts, source);
        length = inside || rule == Boundary::Rule::wrap ? std::min(length, cuts[to_size(from + 1)] - source) : 1;
        legs.push_back({from, to, source, at, length});
      } else if (rule == Boundary::Rule::constant) {
        legs.push_back({-1, to, at, at, length});
      }
    }
  }
  return legs;
}

using Legs = std::array<std::vector<Leg>, split_axes>;

/// Those with one end in these slabs.
Legs legs_with(const Legs& all, int Leg::*end, const std::array<int, split_axes>& slabs) {
  Legs some;
  for (std::size_t axis = 0; axis < split_axes; ++axis) {
    std::copy_if(all[axis].begin(), all[axis].end(), std::back_inserter(some[axis]),
                 [&](const Leg& leg) { return leg.*end == slabs[axis]; });
  }
  return some;
}

std::vector<Parcel> parcels_of(const Legs& legs, const Division& givers, const Division& takers) {
  std::vector<Parcel> parcels;
  for (const Leg& z : legs[0]) {
    for (const Leg& y : legs[1]) {
      for (const Leg& x : legs[2]) {
        const auto region = [&](std::int64_t Leg::*first) {
          return Region{{z.*first, y.*first, x.*first},
                        {z.*first + z.length, y.*first + y.length, x.*first + x.length}};
        };
        const bool is_constant = std::min({z.from, y.from, x.from}) < 0;
        parcels.push_back({is_constant ? -1 : givers.member_at({z.from, y.from, x.from}),
                           takers.member_at({z.to, y.to, x.to}), is_constant ? Region() : region(&Leg::source),
                           region(&Leg::target)});
      }
    }
  }
  return parcels;
}

}  // namespace

Wants blocks_of(const Division& division) {
  Wants wants;
  for (std::size_t axis = 0; axis < split_axes; ++axis) {
    for (int number = 0; number < division.slabs(axis); ++number) wants[axis].push_back(division.slab(axis, number));
  }
  return wants;
}

void plan_parcels(const Division& givers, const Division& takers, const Wants& wants,
                  std::optional<Boundary::Rule> rule, std::span<const int> local, std::vector<Parcel>& parcels) {
  Legs legs;
  for (std::size_t axis = 0; axis < split_axes; ++axis) legs[axis] = plan_legs(givers.cuts[axis], wants[axis], rule);
  for (const int member : local) {
    for (const Parcel& parcel : parcels_of(legs_with(legs, &Leg::to, takers.slabs_of(member)), givers, takers))
      parcels.push_back(parcel);
    for (const Parcel& parcel : parcels_of(legs_with(legs, &Leg::from, givers.slabs_of(member)), givers, takers)) {
      if (!std::binary_search(local.begin(), local.end(), parcel.to)) parcels.push_back(parcel);
    }
  }
}

void Reach::add(const Triple& least, const Triple& most) {
  for (std::size_t direction = 0; direction < depths_.size(); ++direction) {
    Triple depths{};
    bool is_read = true;
    for (std::size_t axis = 0; axis < split_axes; ++axis) {
      if (side(direction, axis) == 0) continue;
      depths[axis] = side(direction, axis) < 0 ? -least[axis] : most[axis];
      is_read = is_read && depths[axis] > 0;
    }
    for (std::size_t axis = 0; is_read && axis < split_axes; ++axis)
      depths_[direction][axis] = std::max(depths_[direction][axis], depths[axis]);
  }
}

void Reach::add(const Reach& other) {
  for (std::size_t direction = 0; direction < depths_.size(); ++direction) {
    for (std::size_t axis = 0; axis < split_axes; ++axis)
      depths_[direction][axis] = std::max(depths_[direction][axis], other.depths_[direction][axis]);
  }
}

std::vector<Wants> Reach::halos(const Division& division, const Space& space, int axes) const {
  std::vector<Wants> all;
  for (std::size_t direction = 0; direction < depths_.size() && space.size() != 0; ++direction) {
    if (depths_[direction] == Triple{}) continue;
    Wants& wants = all.emplace_back(blocks_of(division));
    for (std::size_t axis = 0; axis < to_size(axes); ++axis) {
      const std::int64_t depth = depths_[direction][axis];
      for (int number = 0; number < division.slabs(axis); ++number) {
        const Range points = hull_of(part_of(space[static_cast<int>(axis)], division.cuts[axis], number));
        Range& wanted = wants[axis][to_size(number)];
        if (points.size() == 0 || wanted.size() == 0) {
          wanted = {};
        } else if (side(direction, axis) < 0) {
          wanted = {std::max(points.begin, wanted.begin) - depth, wanted.begin};
        } else if (side(direction, axis) > 0) {
          wanted = {wanted.end, std::min(points.end, wanted.end) + depth};
        }
      }
    }
  }
  return all;
}

}  // namespace gridloom::detail
