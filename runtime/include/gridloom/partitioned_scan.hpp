/// \file
/// The scans of a PartitionedArray. Each has the bits that it has for an Array, and on several members waits for the
/// input. A join may read only plain arrays that are on every local member's device.
#pragma once

#include <gridloom/detail/redistribution.hpp>
#include <gridloom/detail/split_scan.hpp>
#include <gridloom/partitioned_select.hpp>
#include <gridloom/scan.hpp>

namespace gridloom {

/// What reduce_by_key() gives for partitioned arrays.
template <class K, class V>
struct PartitionedKeyedValues {
  PartitionedArray<K> keys;
  PartitionedArray<V> values;
};

namespace detail {

template <class T, int InRank, class U, int OutRank, class Join>
Event scan_partitioned(const char* what, const PartitionedArray<T, InRank>& in, const PartitionedArray<U, OutRank>& out,
                       const ComputeType<U>* initial, Join& join, CallSite site) {
  require_one_group(in.state(), out.state(), what);
  check_same_size(what, out.shape(), in.size());
  if (in.group().size() == 1) return scan_array({what, site}, in.share(0), out.share(0), initial, join);
  // A scan of nothing refuses a bad join, on every rank.
  scan_array({what, site}, Array<T, InRank>(), Array<U, OutRank>(), initial, join);
  return scan_across(what, in.state(), out.state(), sizeof(ComputeType<U>), [&](const ScanStep& step) {
    SplitScan<T, U, ComputeType<U>, Join>(step, initial, join, site).launch();
  });
}

template <class T, class U, int Rank, class Join>
Event scan_partitioned(const char* what, const PartitionedArray<T, Rank>& in, const PartitionedArray<U, Rank>& out,
                       const ComputeType<U>* initial, Axis axis, Join& join, CallSite site) {
  checked_axis(what, in.shape(), axis.index);
  if constexpr (Rank == 1) {
    return scan_partitioned(what, in, out, initial, join, site);
  } else {
    return on_whole_lines(what, in.state(), out.state(), axis.index, false,
                          [&](const Strided& from, const Strided& to) {
                            const Lines lines = lines_of(what, from.shape, axis);
                            scan_array({what, site}, Array<T, Rank>(from), Array<U, Rank>(to), initial, join, &lines);
                          });
  }
}

/// What a segmented scan carries: how many runs of equal keys have begun, and the join of the latest so far. Its size
/// gives the scan the lanes that reduce_by_key() has on one device.
template <class V>
struct OpenRun {
  std::int64_t begun;
  V value;
};
GRIDLOOM_STRUCT_TEMPLATE_(OpenRun<T>, begun, value);

/// Joins `term(i)` over each run of equal keys, as join_runs() does.
template <class R, class K, class Term, class Join>
PartitionedKeyedValues<K, R> join_partitioned_runs(const char* what, const PartitionedArray<K>& keys, Term term,
                                                   Join& join, CallSite site) {
  refuse_count_inside_capture(what);
  using Run = OpenRun<R>;
  const Equal equal{true};
  const PartitionedArray<bool> begins = mark_changes(keys, equal, -1, site);
  const PartitionedArray<Run> runs = array_like<Run>(keys);
  parallel_for(
      keys.size(), [&](const IndexValue& i) { runs[i] = make<Run>(begins[i], term(i)); }, {}, site);
  auto join_two = [&](const Value<Run>& a, const Value<Run>& b) {
    Var<R> value = b.value;
    if_(b.begun == 0, [&] { value = join(a.value, b.value); });
    return make<Run>(a.begun + b.begun, value);
  };
  scan_partitioned(what, runs, runs, nullptr, join_two, site);
  const PartitionedArray<R> totals = array_like<R>(keys);
  parallel_for(
      keys.size(), [&](const IndexValue& i) { totals[i] = runs[i].value; }, {}, site);
  return {marked(what, keys, begins, site), marked(what, totals, mark_changes(keys, equal, 1, site), site)};
}

template <class R, class K, class V, class Join>
PartitionedKeyedValues<K, R> reduce_partitioned_runs(const PartitionedArray<K>& keys, const PartitionedArray<V>& values,
                                                     Join& join, CallSite site) {
  check_keys_and_values("reduce_by_key", keys.size(), values.size());
  require_alike(keys.state(), values.state(), "reduce_by_key");
  return join_partitioned_runs<R>(
      "reduce_by_key", keys, [&](const IndexValue& i) { return values[i]; }, join, site);
}

}  // namespace detail

/// The arrays must have one group and as many elements. They need not be split alike.
template <Recordable T, int InRank, Recordable U, int OutRank, JoinOf<U> Join = detail::Plus>
Event inclusive_scan(const PartitionedArray<T, InRank>& in, const PartitionedArray<U, OutRank>& out, Join join = {},
                     detail::CallSite site = {}) {
  return detail::scan_partitioned("inclusive_scan", in, out, nullptr, join, site);
}
template <Recordable T, int InRank, Recordable U, int OutRank, class Initial = U, JoinOf<U> Join = detail::Plus>
requires std::convertible_to<Plain<Initial>, U> Event exclusive_scan(const PartitionedArray<T, InRank>& in,
                                                                     const PartitionedArray<U, OutRank>& out,
                                                                     const Initial& initial, Join join = {},
                                                                     detail::CallSite site = {}) {
  const ComputeType<U> first = detail::initial_value<U>(initial);
  return detail::scan_partitioned("exclusive_scan", in, out, &first, join, site);
}

/// These two scan each line along an Axis, of arrays of one shape. If that axis is split, the elements travel to
/// members that hold whole lines, and back.
template <Recordable T, Recordable U, int Rank, std::same_as<Axis> A, JoinOf<U> Join = detail::Plus>
Event inclusive_scan(const PartitionedArray<T, Rank>& in, const PartitionedArray<U, Rank>& out, const A& axis,
                     Join join = {}, detail::CallSite site = {}) {
  return detail::scan_partitioned("inclusive_scan", in, out, nullptr, axis, join, site);
}
template <Recordable T, Recordable U, int Rank, class Initial = U, std::same_as<Axis> A, JoinOf<U> Join = detail::Plus>
requires std::convertible_to<Plain<Initial>, U> Event exclusive_scan(const PartitionedArray<T, Rank>& in,
                                                                     const PartitionedArray<U, Rank>& out,
                                                                     const Initial& initial, const A& axis,
                                                                     Join join = {}, detail::CallSite site = {}) {
  const ComputeType<U> first = detail::initial_value<U>(initial);
  return detail::scan_partitioned("exclusive_scan", in, out, &first, axis, join, site);
}

// Two arrays of one type would otherwise match the standard algorithms of these names just as well.
template <Recordable T, int Rank, JoinOf<T> Join>
Event inclusive_scan(const PartitionedArray<T, Rank>& in, const PartitionedArray<T, Rank>& out, Join join,
                     detail::CallSite site = {}) {
  return detail::scan_partitioned("inclusive_scan", in, out, nullptr, join, site);
}
template <Recordable T, int Rank, class Initial = T, JoinOf<T> Join>
Event exclusive_scan(const PartitionedArray<T, Rank>& in, const PartitionedArray<T, Rank>& out, const Initial& initial,
                     Join join, detail::CallSite site = {}) {
  const ComputeType<T> first = detail::initial_value<T>(initial);
  return detail::scan_partitioned("exclusive_scan", in, out, &first, join, site);
}
template <Recordable T, int Rank, std::same_as<Axis> A, JoinOf<T> Join = detail::Plus>
Event inclusive_scan(const PartitionedArray<T, Rank>& in, const PartitionedArray<T, Rank>& out, const A& axis,
                     Join join = {}, detail::CallSite site = {}) {
  return detail::scan_partitioned("inclusive_scan", in, out, nullptr, axis, join, site);
}
template <Recordable T, int Rank, class Initial = T, std::same_as<Axis> A, JoinOf<T> Join = detail::Plus>
Event exclusive_scan(const PartitionedArray<T, Rank>& in, const PartitionedArray<T, Rank>& out, const Initial& initial,
                     const A& axis, Join join = {}, detail::CallSite site = {}) {
  const ComputeType<T> first = detail::initial_value<T>(initial);
  return detail::scan_partitioned("exclusive_scan", in, out, &first, axis, join, site);
}

/// These three give new arrays, and wait for the number of runs. A run may span any number of members.
template <Recordable K, RealNumber V>
requires Operand<K>
[[nodiscard]] auto reduce_by_key(const PartitionedArray<K>& keys, const PartitionedArray<V>& values,
                                 detail::CallSite site = {}) {
  detail::Plus plus;
  return detail::reduce_partitioned_runs<SumType<V>>(keys, values, plus, site);
}
template <Recordable K, Recordable V, JoinOf<V> Join>
requires Operand<K>
[[nodiscard]] auto reduce_by_key(const PartitionedArray<K>& keys, const PartitionedArray<V>& values, Join join,
                                 detail::CallSite site = {}) {
  return detail::reduce_partitioned_runs<V>(keys, values, join, site);
}
template <Recordable K>
requires Operand<K>
[[nodiscard]] PartitionedKeyedValues<K, std::int64_t> run_lengths(const PartitionedArray<K>& keys,
                                                                  detail::CallSite site = {}) {
  detail::Plus plus;
  return detail::join_partitioned_runs<std::int64_t>("run_lengths", keys, detail::one_for_each, plus, site);
}

}  // namespace gridloom
