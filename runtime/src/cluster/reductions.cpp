/// \file
/// Reductions over partitioned arrays. They join in the same order as on one device, and so give the same bits.
#include <algorithm>
#include <cstring>
#include <numeric>

#include <gridloom/partitioned_algorithms.hpp>

#include "algorithm/reduction_parts.hpp"
#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "cluster/spread_lambda.hpp"

namespace gridloom::detail {
namespace {

/// A reduction whose source is in parts, one for each member.
class SplitReduction {
 public:
  /// Calls `use` with the reduction of a member's part, whose elements count from 0.
  using OnMember = FunctionRef<void(int member, UseReduction use)>;

  /// `outer` is the outermost of the loops that make `shape`.
  SplitReduction(const Partitioned& lead, const Range& outer, const Shape& shape, OnMember on_member)
      : group_(*lead.group), lead_(lead), shape_(shape), on_member_(on_member), order_(to_size(group_.size())) {
    for (int member = 0; member < group_.size(); ++member) rows_.push_back(part_of(outer, lead.cuts, member).size());
    std::iota(order_.begin(), order_.end(), 0);
    if (outer.step < 0) std::reverse(order_.begin(), order_.end());
  }

  /// `prepare` runs once the form has been checked.
  void run(std::string_view name, Target& target, FunctionRef<void()> prepare) {
    if (target.running != nullptr || target.lines == Target::Lines::segments)
      throw ArgumentError(formatted("{}: a PartitionedArray is reduced as a whole or along an Axis", name));
    const bool across_members = target.lines == Target::Lines::all || target.axis == 0 || target.axis == -shape_.rank();
    const int home = group_.local.front();
    group_.together([&] {
      if (target.given && target.out.storage && device_of(target.out) != group_.device(home))
        throw ArgumentError(formatted("{}: the array for the results must be on the group's device()", name));
      prepare();
      if (group_.size() == 1) return on_member_(0, [&](const Reduction& each) { run_reduction(each, shape_, target); });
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
  /// Gathers one view from each member to the host, concatenated in loop order.
  std::vector<std::byte> collect(const std::vector<View>& views) const {
    Cuts cuts{0};
    for (const View& view : views) cuts.push_back(cuts.back() + view.bytes);
    std::vector<std::byte> all(to_size(cuts.back()));
    for (const int member : group_.local)
      download(views[to_size(member)], all.data() + cuts[to_size(member)], views[to_size(member)].bytes);
    group_.all_gather(purpose_, all.data(), cuts);
    std::vector<std::byte> ordered;
    for (const int member : order_)
      ordered.insert(ordered.end(), all.begin() + cuts[to_size(member)], all.begin() + cuts[to_size(member + 1)]);
    return ordered;
  }

  [[nodiscard]] View room(int member, std::int64_t bytes) const {
    return group_.is_local(member) ? allocate(group_.device(member), bytes, Contents::uninitialized)
                                   : View{.storage = nullptr, .bytes = bytes};
  }

  void reduce_rows(const Target& target) const {
    std::vector<View> results;
    results.reserve(rows_.size());
    for (int member = 0; member < group_.size(); ++member)
      results.push_back(room(member, target.out.bytes / shape_[0] * rows_[to_size(member)]));
    for (const int member : group_.local) {
      Shape shape = shape_;
      shape[0] = rows_[to_size(member)];
      Target part = target;
      part.given = true;
      part.out = results[to_size(member)];
      on_member_(member, [&](const Reduction& reduction) { run_reduction(reduction, shape, part); });
    }
    upload(collect(results).data(), target.out.bytes, target.out);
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
      heads[k] = room(member, share.head * element_bytes_);
      if (share.head != 0) {
        moves.push_back({member, finisher, heads[k],
                         tiles[to_size(finisher)].part(begin % tile_size * element_bytes_, heads[k].bytes)});
      }
      tiles[k] = room(member, share.tail == 0 ? 0 : share.subtrees.back().count * element_bytes_);
      if (share.tail != 0) finisher = member;
      values[k] = room(member, std::ssize(share.subtrees) * value_bytes_);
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
    const std::vector<std::byte> all = collect(values);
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

}  // namespace

void reduce_partitioned_array(ArrayReduction which, Scalar scalar, const Partitioned& x, const Partitioned* y,
                              Target& target) {
  if (y != nullptr) {
    require_alike(x, *y, "dot");
    check_same_size("dot", x.shape, y->shape.size());
  }
  const auto on_member = [&](int member, UseReduction use) {
    with_array_reduction(which, scalar, share_of(x, member), y != nullptr ? share_of(*y, member) : View{}, {}, use);
  };
  SplitReduction(x, x.shape[0], x.shape, on_member).run(name_of(which), target, [] {});
}

void reduce_partitioned(Recording& recording, const Space& space, const Shape& shape, bool in_order,
                        const LambdaOptions& options, Target& target) {
  SpreadLambda spread(recording);
  const auto on_member = [&](int member, UseReduction use) {
    spread.bind(member, true);
    with_lambda_reduction(recording, with_outer(space, part_of(space[0], spread.lead().cuts, member)), in_order,
                          options, {.result_bytes = target.result_bytes}, use);
  };
  // The shapes differ only when count_if(), any() or all() has flattened a plain Array. The PartitionedArray must then
  // have come from the predicate.
  if (shape != space.shape()) recording.fail("its predicate cannot use a PartitionedArray");
  SplitReduction(spread.lead(), space[0], shape, on_member).run(recording.where(), target, [&] {
    spread.exchange_halos();
  });
  spread.add_up_tallies();
}

}  // namespace gridloom::detail
