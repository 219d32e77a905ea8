/// \file
/// The host's side of a scan over several members.
#include <gridloom/detail/split_scan.hpp>

#include <limits>

#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "cluster/redistribution.hpp"
#include "plan/scan_share.hpp"

namespace gridloom::detail {
namespace {

class ScanOfShares {
 public:
  /// The arrays have rank 1, and are split alike.
  ScanOfShares(std::string purpose, const Partitioned& in, const Partitioned& out, std::size_t value_size,
               const std::function<void(const ScanStep&)>& launch)
      : purpose_(std::move(purpose)),
        group_(*in.group),
        in_(in),
        out_(out),
        value_bytes_(to_index(value_size)),
        lane_(scan_lane(value_size)),
        launch_(launch) {}

  void run() {
    fetch_heads();
    std::vector<LaneSubtree> roots;
    Cuts first_roots{0};
    for (int member = 0; member < group_.size(); ++member) {
      for (const LaneSubtree& root : subtrees_of(lanes_of(member))) roots.push_back(root);
      first_roots.push_back(std::ssize(roots));
    }
    std::map<int, View> own_roots;
    for (const int member : group_.local) {
      // After its own lanes come the roots so far, the results of joining those, and what precedes each batch.
      const std::int64_t entries = lanes_of(member).size() + 2 * first_roots[to_size(member + 1)] + batches_of(member);
      trees_[member] = group_.room(member, entries * value_bytes_);
      own_roots[member] = sweep_up(member);
    }
    Cuts bytes = first_roots;
    for (std::int64_t& each : bytes) each *= value_bytes_;
    std::vector<std::byte> values(to_size(bytes.back()));
    for (const auto& [member, own] : own_roots) download(own, values.data() + bytes[to_size(member)], own.bytes);
    group_.all_gather(purpose_, values.data(), bytes);
    for (const int member : group_.local)
      finish(member, std::span(roots).first(to_size(first_roots[to_size(member + 1)])), values.data());
  }

 private:
  [[nodiscard]] Range elements_of(int member) const { return in_.division.slab(0, member); }
  [[nodiscard]] Range lanes_of(int member) const {
    return {elements_of(member).begin / lane_, elements_of(member).end / lane_};
  }

  /// That the member's elements lie in.
  [[nodiscard]] std::int64_t batches_of(int member) const {
    const std::int64_t batch = lane_ << ScanStep::levels;
    return ceil_div(elements_of(member).end, batch) - elements_of(member).begin / batch;
  }

  void fetch_heads() {
    Wants wants = blocks_of(in_.division);
    for (Range& wanted : wants[0])
      wanted = wanted.size() == 0 ? Range() : Range(wanted.begin / lane_ * lane_, wanted.begin);
    for (const int member : group_.local) {
      const std::int64_t first = lanes_of(member).begin * lane_;
      heads_[member] = {group_.room(member, lane_ * in_.element_size), {{first, 0, 0}, {first + lane_, 1, 1}}};
    }
    Shipment shipment{in_.holdings, heads_, in_.element_size};
    plan_parcels(in_.division, in_.division, wants, {}, group_.local, shipment.parcels);
    Exchange(in_.group, purpose_, {std::move(shipment)}).run();
  }

  void step(int member, ScanStep::Kind kind, std::int64_t points, std::int64_t amount = 0,
            std::span<const std::int64_t> list = {}) const {
    if (points == 0) return;
    std::vector numbers{elements_of(member).begin, elements_of(member).end, lanes_of(member).begin,
                        lanes_of(member).end, amount};
    numbers.insert(numbers.end(), list.begin(), list.end());
    launch_({kind, points, Array<std::int64_t>(group_.device(member), numbers), heads_.at(member).memory,
             in_.share(member), trees_.at(member), out_.share(member)});
  }

  /// Gives the values of the member's roots.
  [[nodiscard]] View sweep_up(int member) const {
    const Range lanes = lanes_of(member);
    step(member, ScanStep::total_lanes, lanes.size());
    for (std::int64_t stride = 1; 2 * stride <= lanes.size(); stride <<= ScanStep::levels) {
      const std::int64_t width = stride << ScanStep::levels;
      step(member, ScanStep::sweep, ceil_div(lanes.end, width) - lanes.begin / width, stride);
    }
    const std::vector<LaneSubtree> roots = subtrees_of(lanes);
    View values = group_.room(member, std::ssize(roots) * value_bytes_);
    for (std::size_t k = 0; k < roots.size(); ++k) {
      const std::int64_t entry = roots[k].first + roots[k].lanes - 1 - lanes.begin;
      copy(trees_.at(member).part(entry * value_bytes_, value_bytes_),
           values.part(to_index(k) * value_bytes_, value_bytes_));
    }
    return values;
  }

  /// `roots` are those of this member and the ones before it.
  void finish(int member, std::span<const LaneSubtree> roots, const std::byte* values) const {
    if (elements_of(member).size() == 0) return;
    const Range lanes = lanes_of(member);
    const View room = trees_.at(member).part(lanes.size() * value_bytes_, std::ssize(roots) * value_bytes_);
    upload(values, room.bytes, room);
    const OuterSubtrees outer = plan_outer_subtrees(roots, lanes.begin, lanes.size());
    step(member, ScanStep::join_roots, outer.joins.empty() ? 0 : 1, std::ssize(outer.joins) / 3, outer.joins);
    const std::int64_t first_batch = lanes.size() + 2 * std::ssize(roots);
    step(member, ScanStep::start_batches, batches_of(member), first_batch, outer.entries);
    step(member, ScanStep::scan_lanes, ceil_div(elements_of(member).end, lane_) - lanes.begin, first_batch,
         outer.entries);
  }

  std::string purpose_;
  Group& group_;
  const Partitioned& in_;
  const Partitioned& out_;
  std::int64_t value_bytes_;
  std::int64_t lane_;
  const std::function<void(const ScanStep&)>& launch_;
  Holdings heads_;
  std::map<int, View> trees_;
};

}  // namespace

Event scan_across(const char* what, const Partitioned& in, const Partitioned& out, std::size_t value_size,
                  const std::function<void(const ScanStep&)>& launch) {
  refuse_waiting_for_members(*in.group, what);
  in.group->together([&] {
    const std::shared_ptr<Partitioned> from = flattened(in);
    const bool is_direct = !out.is_in_blocks() && are_alike(flat_alias(out), *from);
    const Partitioned to = is_direct ? flat_alias(out) : *make_like(*from, out.element_size);
    out.note_all_written();
    ScanOfShares(formatted("{} of {}", what, in.name), *from, to, value_size, launch).run();
    if (!is_direct) copy(to, out);
  });
  return work_so_far(*in.group);
}

void make_nans_canonical(std::span<Cell> cells) {
  for (Cell& cell : cells) {
    if (cell.scalar != Scalar::f32 && cell.scalar != Scalar::f64) continue;
    const Cell nan = cell.scalar == Scalar::f32 ? constant_cell(std::numeric_limits<float>::quiet_NaN())
                                                : constant_cell(std::numeric_limits<double>::quiet_NaN());
    cell = choose(record_operation(Op::not_equal, Scalar::boolean, cell, cell), nan, cell);
  }
}

}  // namespace gridloom::detail
