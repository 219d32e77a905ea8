/// \file
/// Prefix sums (scans) of an array's elements, in row-major order. The order of operations depends on an element's
/// index alone (docs/algorithms.md), so results have the same bits in every run, and on every device with IEEE
/// arithmetic.
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <gridloom/control.hpp>
#include <gridloom/detail/equal.hpp>
#include <gridloom/detail/lines.hpp>
#include <gridloom/error.hpp>
#include <gridloom/reduce.hpp>

namespace gridloom {

/// A function of two Values of T, such as a lambda with `auto` parameters.
template <class F, class T>
concept JoinOf = requires(F join, Value<std::remove_const_t<T>> value) {
  join(value, value);
};

/// What reduce_by_key() gives: an element of each for every run of keys.
template <class K, class V>
struct KeyedValues {
  Array<K> keys;
  Array<V> values;
};

namespace detail {

struct Plus {
  template <class V>
  auto operator()(const V& a, const V& b) const {
    return a + b;
  }
};

/// Throws ArgumentError unless the arrays are as long, and are either the same elements or apart.
void check_scan(const Recorder& recorder, const Indexed& in, const Indexed& out);
/// The recording holds four functions: the initial value, and a read, a join and a write. Without `lines`, all is one
/// line.
Event scan_recorded(Recording& recording, std::int64_t count, bool exclusive, const Lines* lines);

template <class T, class Read, class Join, class Write>
Event scan_lambdas(Recorder& recorder, std::int64_t count, const T* initial, Read read, Join& join, Write write,
                   const Lines* lines = nullptr) {
  recorder.function<T>([&] { return initial != nullptr ? *initial : T{}; });
  recorder.function<T>([&] { return read(recorder.input<std::int64_t>(Input::i)); });
  record_join<T>(recorder, join);
  recorder.function<void>([&] {
    const auto index = recorder.input<std::int64_t>(Input::i);
    write(index, recorder.input<T>(Input::value));
  });
  return scan_recorded(recorder.recording(), count, initial != nullptr, lines);
}

template <class T, int InRank, class U, int OutRank, class Join>
Event scan_array(Recorder&& recorder, const Array<T, InRank>& in, const Array<U, OutRank>& out,
                 const ComputeType<U>* initial, Join& join, const Lines* lines = nullptr) {
  static_assert(Accumulates<ComputeType<U>, std::remove_const_t<T>>,
                "a scan accumulates in the output's type, which would narrow the input");
  const Array<T> from = dense(in).flatten();
  const bool has_gaps = lines != nullptr && lines->segments != nullptr;
  return write_densely(out, has_gaps ? Access::read_write : Access::overwrite, [&](const Array<U, OutRank>& results) {
    const Array<U> to = results.flatten();
    check_scan(recorder, from.indexed(), to.indexed());
    return scan_lambdas<ComputeType<U>>(
        recorder, in.size(), initial, [&](const IndexValue& i) { return from[i]; }, join,
        [&](const IndexValue& i, const Value<ComputeType<U>>& value) { to[i] = value; }, lines);
  });
}

template <class U, class Initial>
ComputeType<U> initial_value(const Initial& initial) {
  static_assert(!std::integral<U> || !std::floating_point<Plain<Initial>>,
                "the output's type would narrow the initial value");
  const auto first = static_cast<ComputeType<U>>(host_value(initial));
  if constexpr (std::integral<U> && std::integral<Plain<Initial>>) {
    if (std::cmp_not_equal(+first, +host_value(initial)))
      throw ArgumentError("exclusive_scan: the output's type cannot hold the initial value");
  }
  return first;
}

/// The recording holds the functions that join_runs() gives it.
Event runs_recorded(Recording& recording, std::int64_t count);

void refuse_count_inside_capture(const char* what);
void check_keys_and_values(const char* what, std::int64_t keys, std::int64_t values);
/// Throws ArgumentError unless the outputs for keys, values and their count are large enough, and apart from all else.
void check_runs(const char* what, const Strided& keys, const Strided& values, const std::array<Strided, 3>& outputs);

template <class K>
auto begins_run(const Array<K>& keys) {
  return [&keys, equal = equal_for(keys)](const IndexValue& i) {
    const Value<std::remove_const_t<K>> key = keys[i];
    const Value<std::remove_const_t<K>> before = keys[select(i == 0, i, i - 1)];
    return (i == 0) | !cast<bool>(equal(key, before));
  };
}

/// Joins `term(i)` over each run of equal keys. `runs`, unless it is empty, gets their number.
template <class K, class Term, class Join, class R>
Event join_runs(Recorder&& recorder, const Array<K>& keys, Term term, Join& join,
                const KeyedValues<std::remove_const_t<K>, R>& out, const Array<std::int64_t>& runs) {
  const std::int64_t count = keys.size();
  if (count == 0) return runs.fill(0);
  using Key = std::remove_const_t<K>;
  const auto index = [&] { return recorder.input<std::int64_t>(Input::i); };
  recorder.function<R>([&] { return term(index()); });
  recorder.function<Key>([&] { return keys[index()]; });
  record_join<R>(recorder, join);
  recorder.function<bool>([&] {
    const auto before = recorder.input<Key>(Input::a);
    return cast<bool>(equal_for(keys)(before, recorder.input<Key>(Input::b)));
  });
  const auto record_write = [&]<class T>(const Array<T>& results) {
    recorder.function<void>([&] {
      const auto run = index();
      results[run] = recorder.input<T>(Input::value);
    });
  };
  record_write(out.keys);
  record_write(out.values);
  recorder.function<void>([&] {
    if (!runs.empty()) runs[0] = index();
  });
  return runs_recorded(recorder.recording(), count);
}

/// The same into new arrays, for whose size it waits.
template <class R, class K, class Term, class Join>
KeyedValues<std::remove_const_t<K>, R> new_runs(const char* what, const Array<K>& keys, Term term, Join& join,
                                                CallSite site) {
  refuse_count_inside_capture(what);
  const std::int64_t runs =
      gridloom::reduce(Space(keys.size()), std::int64_t{0}, begins_run(keys), Plus{}, ToHostForm{}, {}, site);
  KeyedValues<std::remove_const_t<K>, R> result{Array<std::remove_const_t<K>>::uninitialized(keys.device(), runs),
                                                Array<R>::uninitialized(keys.device(), runs)};
  join_runs({what, site}, keys, term, join, result, {});
  return result;
}

template <class R, class K, class V, class Join>
KeyedValues<std::remove_const_t<K>, R> reduce_runs(const Array<K>& keys, const Array<V>& values, Join& join,
                                                   CallSite site) {
  check_keys_and_values("reduce_by_key", keys.size(), values.size());
  return new_runs<R>(
      "reduce_by_key", keys, [&](const IndexValue& i) { return values[i]; }, join, site);
}

inline Value<std::int64_t> one_for_each(const IndexValue& /*index*/) { return constant(std::int64_t{1}); }

}  // namespace detail

/// out[i] = in[0] + ... + in[i], or the same with `join`, which must be associative and need not commute. It does not
/// wait. It accumulates in the output's ComputeType, which may be wider. `out` may be `in`, and must otherwise not
/// overlap it.
template <Recordable T, int InRank, Recordable U, int OutRank, JoinOf<U> Join = detail::Plus>
requires(!std::is_const_v<U>) Event inclusive_scan(const Array<T, InRank>& in, const Array<U, OutRank>& out,
                                                   Join join = {}, detail::CallSite site = {}) {
  return detail::scan_array({"inclusive_scan", site}, in, out, nullptr, join);
}

/// out[i] = initial + in[0] + ... + in[i - 1]; otherwise as inclusive_scan(). `initial` converts to the output's type.
template <Recordable T, int InRank, Recordable U, int OutRank, class Initial = U, JoinOf<U> Join = detail::Plus>
requires(!std::is_const_v<U> && std::convertible_to<Plain<Initial>, U>) Event
    exclusive_scan(const Array<T, InRank>& in, const Array<U, OutRank>& out, const Initial& initial, Join join = {},
                   detail::CallSite site = {}) {
  const ComputeType<U> first = detail::initial_value<U>(initial);
  return detail::scan_array({"exclusive_scan", site}, in, out, &first, join);
}

/// These two scan each line along an Axis of `in`, or each of some Segments, with the bits that it would have alone.
/// Elements of `out` that lie in no segment stay as they are.
template <Recordable T, int InRank, Recordable U, int OutRank, LinesForm L, JoinOf<U> Join = detail::Plus>
requires(!std::is_const_v<U>) Event inclusive_scan(const Array<T, InRank>& in, const Array<U, OutRank>& out,
                                                   const L& lines, Join join = {}, detail::CallSite site = {}) {
  const detail::Lines each = detail::lines_of("inclusive_scan", in.shape(), lines);
  return detail::scan_array({"inclusive_scan", site}, in, out, nullptr, join, &each);
}
template <Recordable T, int InRank, Recordable U, int OutRank, class Initial = U, LinesForm L,
          JoinOf<U> Join = detail::Plus>
requires(!std::is_const_v<U> && std::convertible_to<Plain<Initial>, U>) Event
    exclusive_scan(const Array<T, InRank>& in, const Array<U, OutRank>& out, const Initial& initial, const L& lines,
                   Join join = {}, detail::CallSite site = {}) {
  const detail::Lines each = detail::lines_of("exclusive_scan", in.shape(), lines);
  const ComputeType<U> first = detail::initial_value<U>(initial);
  return detail::scan_array({"exclusive_scan", site}, in, out, &first, join, &each);
}

// Two arrays of one type would otherwise match the standard algorithms of these names just as well.
template <Recordable T, int Rank, JoinOf<T> Join>
Event inclusive_scan(const Array<T, Rank>& in, const Array<T, Rank>& out, Join join, detail::CallSite site = {}) {
  return gridloom::inclusive_scan(Array<const T, Rank>(in), out, join, site);
}
template <Recordable T, int Rank, class Initial = T, JoinOf<T> Join>
Event exclusive_scan(const Array<T, Rank>& in, const Array<T, Rank>& out, const Initial& initial, Join join,
                     detail::CallSite site = {}) {
  return gridloom::exclusive_scan(Array<const T, Rank>(in), out, initial, join, site);
}
template <Recordable T, int Rank, LinesForm L, JoinOf<T> Join = detail::Plus>
requires(!std::is_const_v<T>) Event inclusive_scan(const Array<T, Rank>& in, const Array<T, Rank>& out, const L& lines,
                                                   Join join = {}, detail::CallSite site = {}) {
  return gridloom::inclusive_scan(Array<const T, Rank>(in), out, lines, join, site);
}
template <Recordable T, int Rank, class Initial = T, LinesForm L, JoinOf<T> Join = detail::Plus>
requires(!std::is_const_v<T>) Event
    exclusive_scan(const Array<T, Rank>& in, const Array<T, Rank>& out, const Initial& initial, const L& lines,
                   Join join = {}, detail::CallSite site = {}) {
  return gridloom::exclusive_scan(Array<const T, Rank>(in), out, initial, lines, join, site);
}

/// For each run of equal keys in a row: its first key, and the sum of its values as a SumType. It waits for the number
/// of runs. Throws ArgumentError unless the arrays are as long.
template <Recordable K, RealNumber V>
requires Operand<std::remove_const_t<K>>
[[nodiscard]] auto reduce_by_key(const Array<K>& keys, const Array<V>& values, detail::CallSite site = {}) {
  detail::Plus plus;
  return detail::reduce_runs<SumType<V>>(keys, values, plus, site);
}

/// The same, with an associative `join` that need not commute, in the values' own type.
template <Recordable K, Recordable V, JoinOf<V> Join>
requires Operand<std::remove_const_t<K>>
[[nodiscard]] auto reduce_by_key(const Array<K>& keys, const Array<V>& values, Join join, detail::CallSite site = {}) {
  return detail::reduce_runs<std::remove_const_t<V>>(keys, values, join, site);
}

/// The same with no wait, into the start of arrays that are at least as long as the keys. `count[0]` gets the number of
/// runs. It accumulates in the type of `out.values`.
template <Recordable K, Recordable V, Recordable R, JoinOf<R> Join = detail::Plus>
requires Operand<std::remove_const_t<K>> && detail::Accumulates<R, std::remove_const_t<V>> Event
reduce_by_key(const Array<K>& keys, const Array<V>& values, const KeyedValues<std::remove_const_t<K>, R>& out,
              const Array<std::int64_t>& count, Join join = {}, detail::CallSite site = {}) {
  detail::check_keys_and_values("reduce_by_key", keys.size(), values.size());
  detail::check_runs("reduce_by_key", keys.strided(), values.strided(),
                     {out.keys.strided(), out.values.strided(), count.strided()});
  return detail::join_runs(
      {"reduce_by_key", site}, keys, [&](const detail::IndexValue& i) { return values[i]; }, join, out, count);
}

/// For each run of equal keys in a row: its first key, and its length. It waits for the number of runs.
template <Recordable K>
requires Operand<std::remove_const_t<K>>
[[nodiscard]] KeyedValues<std::remove_const_t<K>, std::int64_t> run_lengths(const Array<K>& keys,
                                                                            detail::CallSite site = {}) {
  detail::Plus plus;
  return detail::new_runs<std::int64_t>("run_lengths", keys, detail::one_for_each, plus, site);
}

/// The same with no wait, as for reduce_by_key().
template <Recordable K>
requires Operand<std::remove_const_t<K>> Event run_lengths(const Array<K>& keys,
                                                           const KeyedValues<std::remove_const_t<K>, std::int64_t>& out,
                                                           const Array<std::int64_t>& count,
                                                           detail::CallSite site = {}) {
  detail::check_runs("run_lengths", keys.strided(), keys.strided(),
                     {out.keys.strided(), out.values.strided(), count.strided()});
  detail::Plus plus;
  return detail::join_runs({"run_lengths", site}, keys, detail::one_for_each, plus, out, count);
}

}  // namespace gridloom
