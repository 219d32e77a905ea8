/// \file
/// Reductions over partitioned arrays. They join in the same order as on one device, and so give the same bits.
#include <algorithm>
#include <cstring>
#include <numeric>

#include <gridloom/partitioned_reduce.hpp>

#include "algorithm/reduction_parts.hpp"
#include "algorithm/stored_map.hpp"
#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "base/scalar.hpp"
#include "cluster/redistribution.hpp"
#include "cluster/spread_lambda.hpp"
#include "launch/closure.hpp"
#include "stream/capture.hpp"

namespace gridloom::detail {
namespace {

/// A reduction whose source is in parts, one for each member.
class SplitReduction {
 public:
  /// Calls `use` with the reduction of a member's part, whose elements count from 0.
  using OnMember = FunctionRef<void(int member, UseReduction use)>;

  /// Each member has so many `rows` of the shape, in turn or `backwards`. `lead` is for the group and for messages.
  SplitReduction(const Partitioned& lead, std::vector<std::int64_t> rows, bool backwards, const Shape& shape,
                 OnMember on_member)
      : group_(*lead.group),
        lead_(lead),
        shape_(shape),
        on_member_(on_member),
        order_(to_size(group_.size())),
        rows_(std::move(rows)) {
    std::iota(order_.begin(), order_.end(), 0);
    if (backwards) std::reverse(order_.begin(), order_.end());
  }

  /// `prepare` runs once the form has been checked. For a group of one, `alone` then reduces as on plain arrays, so
  /// that a graph can fuse it.
  void run(std::string_view name, Target& target, FunctionRef<void()> prepare, FunctionRef<void()> alone) {
    if (target.running != nullptr || target.lines == Target::Lines::segments)
      throw ArgumentError(formatted("{}: a PartitionedArray is reduced as a whole or along an Axis", name));
    const bool across_members = target.lines == Target::Lines::all || target.axis == 0 || target.axis == -shape_.rank();
    const int home = group_.local.front();
    group_.together([&] {
      if (target.given && target.out.storage && device_of(target.out) != group_.device(home))
        throw ArgumentError(formatted("{}: the array for the results must be on the group's device()", name));
      prepare();
      if (group_.size() == 1) return alone();
      on_member_(home, [&](const Reduction& reduction) {
        purpose_ = formatted("{} over {} of {}{}", reduction.name, to_string(shape_), lead_.name,
                             target.lines == Target::Lines::axis ? formatted(", along axis {}", target.axis) : "");
        prepare_target(reduction, shape_, target);
        lines_ = target.shape.size();
        value_bytes_ = lines_ * reduction.value_bytes;
        element_bytes_ = lines_ * reduction.element_bytes;
      });
      if (lines_ != 0) across_members ? reduce_across(target) : reduce_rows(target);
      if (target.host != nullptr) download(target.out, target.host, target.out.bytes);
    });
  }

 private:
  /// Puts one view from each member side by side, in loop order, on every process.
  void collect(const std::vector<View>& views, const View& to) const {
    const auto gather = [group = group_.shared_from_this(), purpose = purpose_, order = order_, views, to] {
      group->together([&] {
        Cuts cuts{0};
        for (const View& view : views) cuts.push_back(cuts.back() + view.bytes);
        std::vector<std::byte> all(to_size(cuts.back()));
        for (const int member : group->local)
          download(views[to_size(member)], all.data() + cuts[to_size(member)], views[to_size(member)].bytes);
        group->all_gather(purpose, all.data(), cuts);
        std::vector<std::byte> ordered;
        for (const int member : order)
          ordered.insert(ordered.end(), all.begin() + cuts[to_size(member)], all.begin() + cuts[to_size(member + 1)]);
        upload(ordered.data(), to.bytes, to);
      });
      return Event();
    };
    if (active_capture == nullptr) return static_cast<void>(gather());
    std::vector<Use> uses{{&to, true, true}};
    for (const View& view : views) uses.push_back({&view, false});
    active_capture->add_action(purpose_, uses, gather);
  }

  void reduce_rows(const Target& target) const {
    std::vector<View> results;
    results.reserve(rows_.size());
    for (int member = 0; member < group_.size(); ++member)
      results.push_back(group_.room(member, target.out.bytes / shape_[0] * rows_[to_size(member)]));
    for (const int member : group_.local) {
      Shape shape = shape_;
      shape[0] = rows_[to_size(member)];
      Target part = target;
      part.given = true;
      part.out = results[to_size(member)];
      on_member_(member, [&](const Reduction& reduction) { run_reduction(reduction, shape, part); });
    }
    collect(results, target.out);
  }

  void with_parts(int member, FunctionRef<void(const ReductionParts&)> use) const {
    on_member_(member, [&](const Reduction& reduction) { use({reduction, lines_}); });
  }

  /// For a reduction that spans members. Along axis 0, each "element" below is a whole row, and each "value" is a row
  /// of values, one for each column.
  void reduce_across(const Target& target) const {
    const std::int64_t total = shape_.size() / lines_;
    const auto members = to_size(group_.size());
    std::vector<ReductionShare> shares(members);
    std::vector<View> heads(members);
    std::vector<View> tiles(members);
    std::vector<View> values(members);
    std::vector<Move> moves;
    std::vector<std::int64_t> levels;
    std::int64_t begin = 0;
    int finisher = 0;
    for (const int member : order_) {
      const auto k = to_size(member);
      const std::int64_t end = total == 0 ? 0 : begin + total / shape_[0] * rows_[k];
      const ReductionShare& share = shares[k] = plan_reduction_share(begin, end, total, tile_size);
      heads[k] = group_.room(member, share.head * element_bytes_);
      if (share.head != 0) {
        moves.push_back({member, finisher, heads[k],
                         tiles[to_size(finisher)].part(begin % tile_size * element_bytes_, heads[k].bytes)});
      }
      tiles[k] = group_.room(member, share.tail == 0 ? 0 : share.subtrees.back().count * element_bytes_);
      if (share.tail != 0) finisher = member;
      values[k] = group_.room(member, std::ssize(share.subtrees) * value_bytes_);
      for (const Subtree& subtree : share.subtrees) levels.push_back(subtree.level);
      begin = end;
    }

    for (const int member : group_.local) {
      const auto k = to_size(member);
      with_parts(member, [&](const ReductionParts& parts) { start(parts, shares[k], heads[k], tiles[k], values[k]); });
    }
    group_.move(purpose_, moves);
    for (const int member : group_.local) {
      const auto k = to_size(member);
      if (shares[k].tail == 0) continue;
      with_parts(member, [&](const ReductionParts& parts) {
        parts.reduce_stored(tiles[k], shares[k].subtrees.back().first,
                            values[k].part(values[k].bytes - value_bytes_, value_bytes_));
      });
    }
    const View all = group_.room(group_.local.front(), std::ssize(levels) * value_bytes_);
    collect(values, all);
    with_parts(group_.local.front(), [&](const ReductionParts& parts) { parts.join(all, levels, target.out); });
  }

  /// Launches the work that needs no other member's data. The head goes first, so that it can be sent while the rest
  /// runs.
  void start(const ReductionParts& parts, const ReductionShare& share, const View& head, const View& tile,
             const View& values) const {
    parts.store(0, head);
    const std::int64_t own = std::ssize(share.subtrees) - (share.tail != 0 ? 1 : 0);
    if (share.tail != 0)
      parts.store(share.subtrees.back().first - share.begin, tile.part(0, share.tail * element_bytes_));
    for (std::int64_t k = 0; k < own; ++k) {
      const Subtree& subtree = share.subtrees[to_size(k)];
      parts.reduce({subtree.first - share.begin, subtree.first, subtree.count},
                   values.part(k * value_bytes_, value_bytes_));
    }
  }

  Group& group_;
  const Partitioned& lead_;
  std::string purpose_;
  Shape shape_;
  OnMember on_member_;
  std::vector<int> order_;
  std::vector<std::int64_t> rows_;
  std::int64_t lines_ = 1;
  std::int64_t value_bytes_ = 0;
  std::int64_t element_bytes_ = 0;
};

std::vector<std::int64_t> for_each_member(const Group& group, FunctionRef<std::int64_t(int)> count) {
  std::vector<std::int64_t> counts(to_size(group.size()));
  for (int member = 0; member < group.size(); ++member) counts[to_size(member)] = count(member);
  return counts;
}

std::vector<std::int64_t> rows_of_members(const Group& group, const Division& division) {
  return for_each_member(group, [&](int member) { return division.block(member).extent(0); });
}

bool has_any_order(ArrayReduction which, Scalar scalar) {
  using enum ArrayReduction;
  return which == min || which == max || which == min_max ||
         (!is_float(scalar) && (which == sum || which == dot || which == product));
}

/// For a join that commutes.
bool has_any_order(const Layout& value) {
  bool is_exact = true;
  for_each_leaf(value, [&](Scalar scalar, std::size_t) { is_exact = is_exact && !is_float(scalar); });
  return is_exact;
}

/// Uninitialized memory for a value of each point, in the order of the loops, on the member that runs the point.
Partitioned room_for_points(const Partitioned& lead, const Space& space, std::int64_t value_bytes) {
  Partitioned values{lead.group, space.shape(), value_bytes, {}, "a map over " + lead.name, lead.axes};
  for (std::size_t axis = 0; axis < split_axes; ++axis) {
    Cuts& cuts = values.division.cuts[axis] = {0};
    if (axis >= to_size(lead.axes)) {
      cuts.push_back(cells_of_shape(space.shape())[axis]);
      continue;
    }
    const Range& loop = space[static_cast<int>(axis)];
    const int slabs = lead.division.slabs(axis);
    values.division.reversed[axis] = loop.step < 0;
    for (int k = 0; k < slabs; ++k)
      cuts.push_back(cuts.back() + part_of(loop, lead.division.cuts[axis], loop.step < 0 ? slabs - 1 - k : k).size());
  }
  values.allocate(Contents::uninitialized);
  return values;
}

/// The order of a reduction runs across blocks, so the map's values are stored, and moved into whole rows.
void reduce_through_rows(Recording& recording, SpreadLambda& spread, const Space& space, bool in_order,
                         const LambdaOptions& options, Target& target) {
  const Group& group = spread.group();
  const Division rows = divide(space.shape(), group.size(), group.weights);
  std::optional<Partitioned> moved;
  const auto store_and_move = [&] {
    const Partitioned values = room_for_points(spread.lead(), space, target.result_bytes);
    spread.run([&](int member, const Space& part, bool with_halos) {
      spread.bind(member, with_halos);
      Recording loop = storing_loop(recording, spread.part(member), values.holdings.at(member).memory);
      return run_loop(loop, {part, options});
    });
    moved = redistributed(values, rows, 1);
  };
  const auto on_member = [&](int member, UseReduction use) {
    spread.bind(member, true);
    const View values = moved->share(member);
    const Space points(values.bytes / target.result_bytes);
    Recording stored = reduction_of_stored(recording, points, values);
    with_lambda_reduction(stored, points, in_order, options, {.result_bytes = target.result_bytes}, use);
  };
  SplitReduction(spread.lead(), rows_of_members(group, rows), false, space.shape(), on_member)
      .run(recording.where(), target, store_and_move, [] {});  // Blocks across rows take several members.
}

}  // namespace

void reduce_partitioned_array(ArrayReduction which, Scalar scalar, const Partitioned& x, const Partitioned* y,
                              Target& target) {
  if (y != nullptr) {
    require_alike(x, *y, "dot");
    check_same_size("dot", x.shape, y->shape.size());
  }
  const bool in_rows = x.division.is_in_rows();
  if (!in_rows && (target.lines != Target::Lines::all || !has_any_order(which, scalar))) {
    const Partitioned rows = in_whole_rows(x);
    const Partitioned others = y != nullptr && y != &x ? in_whole_rows(*y) : rows;
    return reduce_partitioned_array(which, scalar, rows, y != nullptr ? &others : nullptr, target);
  }
  std::map<int, std::array<View, 2>> shares;
  const auto take_shares = [&] {
    for (const int member : x.group->local)
      shares[member] = {dense_share(x, member), y != nullptr ? dense_share(*y, member) : View{}};
  };
  const auto on_member = [&](int member, UseReduction use) {
    with_array_reduction(which, scalar, shares[member][0], shares[member][1], {}, use);
  };
  // Where any order will do, the blocks count as one line, one after another.
  const auto elements = [&](int member) { return x.division.block(member).size() * x.cell_bytes() / x.element_size; };
  SplitReduction(x, in_rows ? rows_of_members(*x.group, x.division) : for_each_member(*x.group, elements), false,
                 in_rows ? x.shape : Shape{x.shape.size()}, on_member)
      .run(name_of(which), target, take_shares,
           [&] { reduce_array(which, scalar, x.shape, shares[0][0], shares[0][1], target); });
}

void reduce_partitioned(Recording& recording, const Space& space, const Shape& shape, bool in_order,
                        const LambdaOptions& options, Target& target) {
  SpreadLambda spread(recording, space);
  // The shapes differ only when count_if(), any() or all() has flattened a plain Array. The PartitionedArray must then
  // have come from the predicate.
  if (shape != space.shape()) recording.fail("its predicate cannot use a PartitionedArray");
  const bool in_rows = spread.lead().division.is_in_rows();
  if (in_rows || (target.lines == Target::Lines::all && !in_order && has_any_order(recording.result_of(0)))) {
    const auto on_member = [&](int member, UseReduction use) {
      spread.bind(member, true);
      with_lambda_reduction(recording, spread.part(member), in_order, options, {.result_bytes = target.result_bytes},
                            use);
    };
    const auto count = [&](int member) {
      return in_rows ? part_of(space[0], spread.lead().cuts(), member).size() : spread.part(member).size();
    };
    const auto alone = [&] {
      spread.bind(0, true);
      reduce_recorded(recording, space, shape, in_order, options, target);
    };
    SplitReduction(spread.lead(), for_each_member(spread.group(), count), space[0].step < 0,
                   in_rows ? shape : Shape{shape.size()}, on_member)
        .run(
            recording.where(), target, [&] { spread.prepare(); }, alone);
  } else {
    reduce_through_rows(recording, spread, space, in_order, options, target);
  }
  spread.add_up_tallies();
}

}  // namespace gridloom::detail
