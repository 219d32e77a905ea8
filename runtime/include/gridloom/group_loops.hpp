/// \file
/// Inner loops of a lambda whose passes run side by side (docs/group-loops.md). On a GPU each point of the outer loop
/// gets a team of work-items that share them, and on a CPU they become vector loops. The statements between them run
/// once for the point, and each sees all that came before it.
///
/// A group loop runs over a count, a range() or a Space, and has at most 2^30 passes. One inside another runs in order.
/// Outside a lambda they throw ArgumentError.
#pragma once

#include <concepts>
#include <cstdint>

#include <gridloom/parallel_for.hpp>
#include <gridloom/reduce.hpp>
#include <gridloom/shared.hpp>

namespace gridloom {

namespace detail {

/// Marks the time in which a group loop's body is recorded. Throws ArgumentError outside a lambda.
class InGroupLoop {
 public:
  explicit InGroupLoop(const char* name);
  ~InGroupLoop();
  InGroupLoop(const InGroupLoop&) = delete;
  InGroupLoop& operator=(const InGroupLoop&) = delete;
};

/// Throws ArgumentError unless a group loop's body takes an index for each of the loops.
void check_group_rank(int loops, int indices);

/// Throws ArgumentError unless they have an end and no step.
void check_scanned_range(const LoopBounds& bounds);

template <class T>
inline constexpr bool is_device_range = false;
template <class Index>
inline constexpr bool is_device_range<Loop<Index>> = true;

/// Does not compile unless a T can be the total of what a map gives.
template <class T, class Mapped>
constexpr void require_total() {
  static_assert(!is_short_float_type<T>, "half and bfloat16 reduce in float; give a float as the identity");
  static_assert(Accumulates<T, Plain<Mapped>>,
                "the identity's type is the result's, and would narrow what the map gives; write 0.0f, 0.0 or "
                "std::int64_t{0} for 0");
}

template <class T, class Visit>
void run_group_passes(LoopBounds bounds, LoopRole role, const Visit& visit) {
  bounds.role = role;
  run_passes<T>(bounds, [&](Value<T>&& index) {
    visit(index);
    return true;
  });
}

/// Calls `visit` with the indices of pass `rest` of the space's first `Axes` loops, and then `inner`.
template <int Axes, class Visit, class... Inner>
void visit_point(const Space& space, IndexValue& rest, const Visit& visit, Inner&... inner) {
  const Range& loop = space[Axes - 1];
  const std::int64_t count = space.shape()[Axes - 1] > 1 ? space.shape()[Axes - 1] : 1;
  const IndexValue pass = Axes > 1 ? rest % count : rest;
  const IndexValue distance = loop.step != 1 ? pass * loop.step : pass;
  IndexValue index = loop.begin != 0 ? distance + loop.begin : distance;
  if constexpr (Axes == 1) {
    visit(index, inner...);
  } else {
    IndexValue outer = rest / count;
    visit_point<Axes - 1>(space, outer, visit, index, inner...);
  }
}

/// Records a loop, which calls `visit` with `Rank` indices.
template <int Rank, class Loops, class Visit>
void record_group_loop(const Loops& loops, LoopRole role, const Visit& visit) {
  if constexpr (IntegerOperand<Loops>) {
    record_group_loop<Rank>(range(loops), role, visit);
  } else if constexpr (is_device_range<Loops>) {
    static_assert(Rank == 1, "over a count or a range(), a group loop's lambda takes one index, declared auto");
    run_group_passes<Plain<decltype(*loops.begin())>>(loops.bounds, role, visit);
  } else {
    const Space& space = loops;
    check_group_rank(space.rank(), Rank);
    run_group_passes<std::int64_t>({constant_cell(0), host_cell(space.size())},
                                   Rank > 1 && role == LoopRole::spread ? LoopRole::spread_rows : role,
                                   [&](IndexValue& pass) { visit_point<Rank>(space, pass, visit); });
  }
}

}  // namespace detail

/// What a group loop runs over. A count or a range() may depend on the device's values.
template <class Loops>
concept GroupRange = IntegerOperand<Loops> || detail::is_device_range<Loops> || std::convertible_to<Loops, Space>;

/// Calls `body(index...)` for every pass, in no set order, so no pass may touch an element that another writes. A
/// `return` ends the pass. The launch throws ArgumentError if the body assigns to a Value or a Var from outside it.
template <GroupRange Loops = Space, LoopBody Body>
void group_for(const Loops& loops, Body&& body) {
  const detail::InGroupLoop scope("group_for");
  detail::record_group_loop<detail::rank_of_body<Body>()>(loops, detail::LoopRole::spread, [&](auto&... index) {
    static_assert(std::is_void_v<decltype(body(index...))>,
                  "group_for would drop what its body returns; store that in an array, or use group_reduce");
    body(index...);
  });
}

/// Joins `map(index...)` over every pass, with the bits that reduce() gives for the same values. `map` runs once for
/// each pass, and may store. `join` must be associative and commutative, and `identity` must change nothing.
template <GroupRange Loops = Space, class Identity, LoopBody Map, class Join>
requires Recordable<Plain<Identity>>
[[nodiscard]] Value<Plain<Identity>> group_reduce(const Loops& loops, const Identity& identity, Map&& map,
                                                  Join&& join) {
  using T = Plain<Identity>;
  const detail::InGroupLoop scope("group_reduce");
  Var<T> total = identity;
  detail::record_group_loop<detail::rank_of_body<Map>()>(loops, detail::LoopRole::reduce, [&](auto&... index) {
    detail::require_total<T, decltype(map(index...))>();
    const Var<T> term = map(index...);
    // The compiler finds the join in this loop of one pass, and copies it to wherever it is needed.
    const detail::LoopBounds once{detail::constant_cell(0), detail::constant_cell(1)};
    detail::run_group_passes<int>(once, detail::LoopRole::join, [&](const Value<int>& /*pass*/) {
      Value<T> a = total;
      Value<T> b = term;
      total = join(a, b);
    });
  });
  return total;
}

/// Calls `use(index, before, through)` for every pass over a count or a range() with a step of 1. Those two are the
/// joins of `map` over the earlier passes, without and with this one's. Gives the join of all.
///
/// `map` runs once for each pass, before that pass's `use`. `join` must be associative. The bits are the same on every
/// device. It takes a Shared of 512 values, and so cannot lie inside a group loop.
template <GroupRange Loops, class Identity, LoopBody Map, class Join, class Use>
requires Recordable<Plain<Identity>> &&(IntegerOperand<Loops> || detail::is_device_range<Loops>)
    Value<Plain<Identity>> group_scan(const Loops& loops, const Identity& identity, Map&& map, Join&& join, Use&& use) {
  if constexpr (IntegerOperand<Loops>) {
    return group_scan(range(loops), identity, map, join, use);
  } else {
    using T = Plain<Identity>;
    using Index = Value<Plain<decltype(*loops.begin())>>;
    constexpr int chunk = 256;
    detail::check_scanned_range(loops.bounds);
    const auto bound = [](const detail::Cell& cell) {
      const detail::Cell converted = detail::convert(cell, detail::scalar_of<Plain<Index>>());
      return Index(detail::FromCells{&converted});
    };
    const auto joined = [&](Value<T> a, Value<T> b) { return Value<T>(join(a, b)); };
    const Index end = bound(loops.bounds.end);
    const Shared<T, 2> rows(Shape{2, chunk});
    Var<T> carry = identity;
    for_(bound(loops.bounds.begin), end, constant(chunk), [&](const Index& first) {
      const Value<int> count = cast<int>(min(end - first, constant(chunk)));
      group_for(count, [&](const Value<int>& k) {
        Index index = first + k;
        detail::require_total<T, decltype(map(index))>();
        rows(0, k) = map(index);
      });
      // Hillis and Steele's scan: each round doubles the stretch that an element holds, and goes to the other row.
      const Value<int> rounds = constant(32) - countl_zero(cast<unsigned>(count - constant(1)));
      for_(rounds, [&](const Value<int>& round) {
        const Value<int> from = round & constant(1);
        const Value<int> gap = constant(1) << round;
        group_for(gap, [&](const Value<int>& k) { rows(from ^ constant(1), k) = rows(from, k); });
        group_for(range(gap, count), [&](const Value<int>& k) {
          rows(from ^ constant(1), k) = joined(rows(from, k - gap), rows(from, k));
        });
      });
      const Value<int> last = rounds & constant(1);
      group_for(count, [&](const Value<int>& k) {
        Index index = first + k;
        Value<T> before =
            select(k == constant(0), Value<T>(carry), joined(carry, rows(last, max(k - constant(1), constant(0)))));
        Value<T> through = joined(carry, rows(last, k));
        use(index, before, through);
      });
      carry = joined(carry, rows(last, count - constant(1)));
    });
    return carry;
  }
}

}  // namespace gridloom
