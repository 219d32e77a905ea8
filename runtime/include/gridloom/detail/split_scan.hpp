/// \file
/// A scan over several members, in the order of docs/algorithms.md. That order's tree ignores where shares begin:
///
/// 1. Each member totals the lanes that end in its share.
/// 2. It sweeps up the subtrees that lie wholly among those. Entry k of its tree holds the largest that ends at lane k.
/// 3. All gather the roots, and each joins them into the subtrees that it needs and that begin before its first lane.
/// 4. Each batch of 32 lanes gets what precedes it: one subtree for each set bit of its first lane's number.
/// 5. Each lane joins those for the other bits of its own, and goes through its elements.
#pragma once

#include <functional>
#include <span>

#include <gridloom/parallel_for.hpp>
#include <gridloom/partitioned_array.hpp>
#include <gridloom/select.hpp>

namespace gridloom::detail {

/// One launch of one of those steps. Its numbers come in an array, so that all members and sizes share a kernel.
struct ScanStep {
  enum Kind { total_lanes, sweep, join_roots, start_batches, scan_lanes };
  /// Places in `numbers`.
  enum Number : int {
    begin,  ///< Of the share, in elements.
    end,
    first_lane,  ///< The lanes that end in the share.
    end_lane,
    /// In step 2, the lanes in each subtree that it starts from. In 3, the joins. Then, the first batch's entry.
    amount,
    /// In step 3, for each join: two entries and the one for its result. Then, for each bit: its outer subtree's.
    list,
  };
  /// Of one sweep, and of a batch.
  static constexpr int levels = 5;

  Kind kind;
  std::int64_t points;
  Array<std::int64_t> numbers;
  View head;  ///< The first lane's elements, as far as they lie before the share.
  View in;
  View tree;
  View out;
};

/// The number of elements in a lane.
constexpr int scan_lane(std::size_t value_size) { return value_size <= 4 ? 16 : value_size <= 8 ? 8 : 4; }

Event scan_across(const char* what, const Partitioned& in, const Partitioned& out, std::size_t value_size,
                  const std::function<void(const ScanStep&)>& launch);

/// Gives each NaN the bits that a scan's results have.
void make_nans_canonical(std::span<Cell> cells);

/// Launches the steps of a scan from T to U, whose values are V.
template <class T, class U, class V, class Join>
class SplitScan {
 public:
  SplitScan(const ScanStep& step, const V* initial, Join& join, CallSite site)
      : step_(step), initial_(initial), join_(join), site_(site) {}

  void launch() const {
    switch (step_.kind) {
      case ScanStep::total_lanes: return run([&](const IndexValue& point) { total_lane(point); });
      case ScanStep::sweep: return run([&](const IndexValue& point) { sweep(point); });
      case ScanStep::join_roots: return run([&](const IndexValue& /*point*/) { join_roots(); });
      case ScanStep::start_batches: return run([&](const IndexValue& point) { start_batch(point); });
      case ScanStep::scan_lanes: return run([&](const IndexValue& point) { scan_lane_at(point); });
    }
  }

 private:
  static constexpr int lane_length = scan_lane(sizeof(V));

  template <class S>
  static Value<V> as_value(const S& source) {
    return FromCells{cells_as<V>(source).data()};
  }

  template <class Body>
  void run(const Body& body) const {
    parallel_for(step_.points, body, {}, site_);
  }
  [[nodiscard]] IndexValue number(int which) const { return step_.numbers[constant(which)]; }
  [[nodiscard]] IndexValue listed(const IndexValue& at) const { return step_.numbers[at + constant(+ScanStep::list)]; }
  Value<V> joined(Value<V> a, Value<V> b) const { return as_value(join_(a, b)); }

  /// Where a lane starts in the share, which for the first may be negative.
  [[nodiscard]] IndexValue start_of(const IndexValue& point) const {
    return (number(ScanStep::first_lane) + point) * constant(lane_length) - number(ScanStep::begin);
  }
  Value<V> read(const IndexValue& start, const IndexValue& k, bool is_whole) const {
    if (is_whole) return as_value(in_[start + k]);
    Var<V> value = V{};
    if_(start + k < constant(0), [&] { value = as_value(head_[k]); }).else_([&] { value = as_value(in_[start + k]); });
    return value;
  }
  void write(const IndexValue& at, const Value<V>& value) const {
    Cells<V> cells = cells_of(value);
    make_nans_canonical(cells);
    out_[at] = Value<V>(FromCells{cells.data()});
  }

  void total_lane(const IndexValue& point) const {
    const IndexValue start = start_of(point);
    const auto add_up = [&](bool is_whole) {
      Var<V> total = read(start, constant(0), is_whole);
      for_(constant(1), constant(lane_length),
           [&](const IndexValue& k) { total = joined(total, read(start, k, is_whole)); });
      tree_[point] = total;
    };
    if_(start >= constant(0), [&] { add_up(true); }).else_([&] { add_up(false); });
  }

  void sweep(const IndexValue& point) const {
    const IndexValue first = number(ScanStep::first_lane);
    const IndexValue lanes = number(ScanStep::end_lane) - first;
    const IndexValue width = number(ScanStep::amount) << constant(ScanStep::levels);
    const IndexValue start = (first / width + point) * width - first;
    for_(constant(ScanStep::levels), [&](const IndexValue& level) {
      const IndexValue side = number(ScanStep::amount) << level;
      for_(constant(1 << (ScanStep::levels - 1)) >> level, [&](const IndexValue& pair) {
        const IndexValue left = start + pair * (side + side);
        const IndexValue last = left + side + side - constant(1);
        if_((left >= constant(0)) & (last < lanes), [&] { tree_[last] = joined(tree_[last - side], tree_[last]); });
      });
    });
  }

  void join_roots() const {
    for_(number(ScanStep::amount), [&](const IndexValue& k) {
      const auto entry = [&](int which) { return listed(k * constant(3) + constant(which)); };
      tree_[entry(2)] = joined(tree_[entry(0)], tree_[entry(1)]);
    });
  }

  /// `value` after what precedes a lane, which for an inclusive scan's first is nothing.
  Value<V> after(const Value<V>& prefix, const IndexValue& lane, const Value<V>& value) const {
    if (initial_ != nullptr) return joined(prefix, value);
    Var<V> result = value;
    if_(lane != constant(0), [&] { result = joined(prefix, value); });
    return result;
  }

  /// What precedes a lane, from what precedes one whose number has only the upper of its bits.
  Value<V> prefix_of(const IndexValue& lane, const IndexValue& earlier, const Value<V>& before_that) const {
    const IndexValue first = number(ScanStep::first_lane);
    Var<V> prefix = before_that;
    Var<std::int64_t> passed = earlier;
    while_([&] { return passed != lane; },
           [&] {
             const IndexValue bit = constant(63) - countl_zero(cast<std::uint64_t>(lane - passed));
             const IndexValue next = passed + (constant(std::int64_t{1}) << bit);
             prefix = after(prefix, passed, tree_[select(passed >= first, next - first - constant(1), listed(bit))]);
             passed = next;
           });
    return prefix;
  }

  void start_batch(const IndexValue& point) const {
    const IndexValue batch = (number(ScanStep::first_lane) >> constant(ScanStep::levels)) + point;
    tree_[number(ScanStep::amount) + point] =
        prefix_of(batch << constant(ScanStep::levels), constant(0), initial_ != nullptr ? *initial_ : V{});
  }

  void scan_lane_at(const IndexValue& point) const {
    const IndexValue lane = number(ScanStep::first_lane) + point;
    const IndexValue batch = lane >> constant(ScanStep::levels);
    const IndexValue entry =
        number(ScanStep::amount) + batch - (number(ScanStep::first_lane) >> constant(ScanStep::levels));
    const Value<V> prefix = prefix_of(lane, batch << constant(ScanStep::levels), tree_[entry]);
    const IndexValue start = start_of(point);
    const IndexValue left = number(ScanStep::end) - number(ScanStep::begin) - start;
    const auto go_through = [&](const auto& count, bool is_whole) {
      Var<V> running = read(start, constant(0), is_whole);
      const auto give = [&](const IndexValue& k, const Value<V>& result) {
        if_(is_whole ? constant(true) : start + k >= constant(0), [&] { write(start + k, result); });
      };
      give(constant(0), initial_ != nullptr ? prefix : after(prefix, lane, running));
      for_(constant(1), count, [&](const IndexValue& k) {
        const Value<V> before = running;
        running = joined(running, read(start, k, is_whole));
        give(k, after(prefix, lane, initial_ != nullptr ? before : Value<V>(running)));
      });
    };
    if_((start >= constant(0)) & (left >= constant(lane_length)), [&] {
      go_through(constant(lane_length), true);
    }).else_([&] { go_through((min)(left, constant(std::int64_t{lane_length})), false); });
  }

  const ScanStep& step_;
  const V* initial_;  ///< Null for an inclusive scan.
  Join& join_;
  CallSite site_;
  Array<T> head_ = as_array<T>(step_.head);
  Array<T> in_ = as_array<T>(step_.in);
  Array<V> tree_ = as_array<V>(step_.tree);
  Array<U> out_ = as_array<U>(step_.out);
};

}  // namespace gridloom::detail
