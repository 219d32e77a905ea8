/// \file
/// A scan over several members, in the order of docs/algorithms.md. That order's tree ignores where shares begin:
///
/// 1. Each member totals the lanes that end in its share.
/// 2. It sweeps up the subtrees that lie wholly among those. Entry k of its tree holds the largest that ends at lane k.
/// 3. All gather the roots, and each joins them into the subtrees that it needs and that begin before its first lane.
/// 4. Each lane joins one subtree for each set bit of its number, and goes through its elements.
#pragma once

#include <functional>
#include <span>

#include <gridloom/parallel_for.hpp>
#include <gridloom/partitioned_array.hpp>
#include <gridloom/select.hpp>

namespace gridloom::detail {

/// One launch of one of those steps. Its numbers come in an array, so that all members and sizes share a kernel.
struct ScanStep {
  enum Kind { total_lanes, sweep, join_roots, scan_lanes };
  /// Places in `numbers`.
  enum Number : int {
    begin,  ///< Of the share, in elements.
    end,
    first_lane,  ///< The lanes that end in the share.
    end_lane,
    amount,  ///< Of a sweep, the lanes in each subtree that it starts from. Else how many joins `list` has.
    list,    ///< For each join: two entries and the one for its result. In step 4, for each bit: its outer subtree.
  };
  static constexpr int sweep_levels = 5;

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
  Value<V> read(const IndexValue& start, const IndexValue& k) const {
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
    Var<V> total = read(start, constant(0));
    for_(constant(1), constant(lane_length), [&](const IndexValue& k) { total = joined(total, read(start, k)); });
    tree_[point] = total;
  }

  void sweep(const IndexValue& point) const {
    const IndexValue first = number(ScanStep::first_lane);
    const IndexValue lanes = number(ScanStep::end_lane) - first;
    const IndexValue width = number(ScanStep::amount) << constant(ScanStep::sweep_levels);
    const IndexValue start = (first / width + point) * width - first;
    for_(constant(ScanStep::sweep_levels), [&](const IndexValue& level) {
      const IndexValue side = number(ScanStep::amount) << level;
      for_(constant(1 << (ScanStep::sweep_levels - 1)) >> level, [&](const IndexValue& pair) {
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

  void scan_lane_at(const IndexValue& point) const {
    const IndexValue first = number(ScanStep::first_lane);
    const IndexValue lane = first + point;
    Var<V> prefix = initial_ != nullptr ? *initial_ : V{};
    Var<bool> has_prefix = constant(initial_ != nullptr);
    const auto after_prefix = [&](const Value<V>& value) {
      Var<V> result = value;
      if_(has_prefix, [&] { result = joined(prefix, value); });
      return Value<V>(result);
    };
    Var<std::int64_t> passed = constant(0);
    while_([&] { return passed != lane; },
           [&] {
             const IndexValue bit = constant(63) - countl_zero(cast<std::uint64_t>(lane - passed));
             const IndexValue next = passed + (constant(std::int64_t{1}) << bit);
             prefix = after_prefix(tree_[select(passed >= first, next - first - constant(1), listed(bit))]);
             has_prefix = constant(true);
             passed = next;
           });
    const IndexValue start = start_of(point);
    const IndexValue left = number(ScanStep::end) - number(ScanStep::begin) - start;
    Var<V> running = V{};
    Var<V> result = prefix;
    for_(select(left < constant(lane_length), left, constant(std::int64_t{lane_length})), [&](const IndexValue& k) {
      const Value<V> element = read(start, k);
      const Value<V> before = result;
      if_(k == constant(0), [&] { running = element; }).else_([&] { running = joined(running, element); });
      result = after_prefix(running);
      if_(start + k >= constant(0), [&] { write(start + k, initial_ != nullptr ? before : Value<V>(result)); });
    });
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
