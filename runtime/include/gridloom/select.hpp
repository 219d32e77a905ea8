/// \file
/// Choosing elements by a predicate or by their indices. Elements keep their row-major order. A predicate may be called
/// more than once for an element, and must not store.
#pragma once

#include <cstdint>
#include <optional>
#include <type_traits>

#include <gridloom/detail/equal.hpp>
#include <gridloom/ordering.hpp>
#include <gridloom/parallel_for.hpp>
#include <gridloom/reduce.hpp>

namespace gridloom {

/// What partition() gives: two slices of one new array.
template <class T>
struct Partition {
  Array<T> kept;
  Array<T> others;
};

/// A predicate that is not an Array, which could be called too, but would be indexed by the elements.
template <class F, class T>
concept SelectorOf = PredicateOf<F, T> && !requires {
  F::rank;
};

namespace detail {

struct Selection {
  View in;
  View out;
  bool given = false;  ///< Whether the caller has set `out`.
  bool with_others = false;
  std::int64_t kept = 0;
  std::optional<View> count{};  ///< If set, it gets that number in place of the host.
  Event done{};                 ///< With `count`.
};

/// The recording holds two functions: a read, and whether to keep what it gives.
void select_recorded(Recording& recording, Selection& selection);

/// `keeps(i, before, value)` says whether to keep element i. The first stands in for the one before it.
template <class T, int Rank, class Keeps>
Selection select_lambda(Recorder&& recorder, const Array<T, Rank>& x, Keeps keeps, Selection selection = {}) {
  const Array<T> flat = dense(x).flatten();
  recorder.function<std::remove_const_t<T>>([&] { return flat[recorder.input<std::int64_t>(Input::i)]; });
  recorder.function<bool>([&] {
    const auto index = recorder.input<std::int64_t>(Input::i);
    auto before = recorder.input<std::remove_const_t<T>>(Input::a);
    auto value = recorder.input<std::remove_const_t<T>>(Input::value);
    return cast<bool>(keeps(index, before, value));
  });
  selection.in = flat.view();
  select_recorded(recorder.recording(), selection);
  return selection;
}

/// The same, into `out`. Gives how many are kept.
template <class T, int Rank, class U, class Keeps>
std::int64_t select_into(Recorder&& recorder, const Array<T, Rank>& x, Keeps keeps, const Array<U>& out,
                         bool with_others) {
  std::int64_t kept = 0;
  write_densely(out, with_others ? Access::overwrite : Access::read_write, [&](const Array<U>& results) {
    kept = select_lambda(std::move(recorder), x, keeps, {{}, results.view(), true, with_others}).kept;
    return Event();
  });
  return kept;
}

/// Throws ArgumentError if they overlap.
void check_count_beside(const Recorder& recorder, const Strided& count, const Strided& out);

/// As select_into(), with their number left in `count`.
template <class T, int Rank, class U, class Keeps>
Event select_and_count(Recorder&& recorder, const Array<T, Rank>& x, Keeps keeps, const Array<U>& out,
                       const Array<std::int64_t>& count) {
  check_count_beside(recorder, count.strided(), out.strided());
  return write_densely(out, Access::read_write, [&](const Array<U>& results) {
    return select_lambda(std::move(recorder), x, keeps,
                         {.in = {}, .out = results.view(), .given = true, .count = count.view()})
        .done;
  });
}

/// For unique(): whether an element differs from the one before it.
template <class T, int Rank, class Same>
auto first_of_run(const Array<T, Rank>& x, Same& equal) {
  if constexpr (std::same_as<Same, Equal>) equal = equal_for(x);
  return [&equal](const IndexValue& i, auto& before, auto& value) {
    return (i == constant(0)) | !cast<bool>(equal(before, value));
  };
}

template <class Predicate>
auto by_value(Predicate& predicate) {
  return [&predicate](const IndexValue&, const auto&, auto& value) { return predicate(value); };
}

template <class T>
Array<std::remove_const_t<T>> as_array(const View& view) {
  return {view, Shape{view.bytes / std::int64_t{sizeof(T)}}};
}

/// Throws ArgumentError unless `moved` has an element for each index, `written` is apart from `read` and the indices,
/// and every index is below `extent`.
void check_indexed_copy(const char* what, const Indexed& indices, std::int64_t moved, std::int64_t extent,
                        const Strided& read, const Strided& written);

}  // namespace detail

/// The elements that satisfy the predicate, as a new array. It waits for their number.
template <Recordable T, int Rank, SelectorOf<T> Predicate>
[[nodiscard]] Array<std::remove_const_t<T>> copy_if(const Array<T, Rank>& x, Predicate predicate,
                                                    detail::CallSite site = {}) {
  return detail::as_array<T>(detail::select_lambda({"copy_if", site}, x, detail::by_value(predicate)).out);
}

/// The same, into the start of `out`, of which it gives that slice. Throws ArgumentError if they do not fit, or `out`
/// overlaps what is read.
template <Recordable T, int Rank, SelectorOf<T> Predicate>
Array<std::remove_const_t<T>> copy_if(const Array<T, Rank>& x, const Array<std::remove_const_t<T>>& out,
                                      Predicate predicate, detail::CallSite site = {}) {
  return out.slice(0, detail::select_into({"copy_if", site}, x, detail::by_value(predicate), out, false));
}

/// The same with no wait, so that a graph can hold it. `out` needs room for all of `x`, and `count[0]` gets the number
/// that are kept.
template <Recordable T, int Rank, SelectorOf<T> Predicate>
Event copy_if(const Array<T, Rank>& x, const Array<std::remove_const_t<T>>& out, const Array<std::int64_t>& count,
              Predicate predicate, detail::CallSite site = {}) {
  return detail::select_and_count({"copy_if", site}, x, detail::by_value(predicate), out, count);
}

// Two arrays of one type would otherwise match std::copy_if just as well.
template <Recordable T, SelectorOf<T> Predicate>
requires(!std::is_const_v<T>) Event copy_if(const Array<T>& x, const Array<T>& out, const Array<std::int64_t>& count,
                                            Predicate predicate, detail::CallSite site = {}) {
  return gridloom::copy_if(Array<const T>(x), out, count, predicate, site);
}

/// The elements whose places in `mask` are true, as a new array. Throws ArgumentError unless the arrays are as long.
template <Recordable T, int Rank, SameElement<bool> M, int MaskRank>
[[nodiscard]] Array<std::remove_const_t<T>> copy_if(const Array<T, Rank>& x, const Array<M, MaskRank>& mask,
                                                    detail::CallSite site = {}) {
  detail::check_same_size("copy_if", x.shape(), mask.size());
  const Array<M> flat_mask = detail::in_a_row(mask);
  const auto is_marked = [&](const detail::IndexValue& i, const auto&, const auto&) { return flat_mask[i]; };
  return detail::as_array<T>(detail::select_lambda({"copy_if", site}, x, is_marked).out);
}

/// The elements that satisfy the predicate, and the others. `x` stays as it is. It waits for their numbers.
template <Recordable T, int Rank, SelectorOf<T> Predicate>
[[nodiscard]] Partition<std::remove_const_t<T>> partition(const Array<T, Rank>& x, Predicate predicate,
                                                          detail::CallSite site = {}) {
  const detail::Selection selection =
      detail::select_lambda({"partition", site}, x, detail::by_value(predicate), {{}, {}, false, true});
  const auto all = detail::as_array<T>(selection.out);
  return {all.slice(0, selection.kept), all.slice(selection.kept, all.size())};
}

/// The same, into an array as long as `x` that does not overlap what is read: first those kept, then the others.
template <Recordable T, int Rank, std::same_as<std::remove_const_t<T>> U, SelectorOf<T> Predicate>
Partition<U> partition(const Array<T, Rank>& x, const Array<U>& out, Predicate predicate, detail::CallSite site = {}) {
  const std::int64_t kept = detail::select_into({"partition", site}, x, detail::by_value(predicate), out, true);
  return {out.slice(0, kept), out.slice(kept, out.size())};
}

// Two arrays of one type would otherwise match std::partition just as well.
template <Recordable T, SelectorOf<T> Predicate>
Partition<T> partition(const Array<T>& x, const Array<T>& out, Predicate predicate, detail::CallSite site = {}) {
  return gridloom::partition(Array<const T>(x), out, predicate, site);
}

/// The first element of each run of equal ones, as a new array; sort first to remove all repeats. `equal(before,
/// value)` compares an element with the one before it. It waits for their number.
template <Recordable T, int Rank, ComparisonOf<T> Equal = detail::Equal>
[[nodiscard]] Array<std::remove_const_t<T>> unique(const Array<T, Rank>& x, Equal equal = {},
                                                   detail::CallSite site = {}) {
  return detail::as_array<T>(detail::select_lambda({"unique", site}, x, detail::first_of_run(x, equal)).out);
}

/// The same with no wait, as for copy_if().
template <Recordable T, int Rank, std::same_as<std::remove_const_t<T>> U, ComparisonOf<T> Equal = detail::Equal>
Event unique(const Array<T, Rank>& x, const Array<U>& out, const Array<std::int64_t>& count, Equal equal = {},
             detail::CallSite site = {}) {
  return detail::select_and_count({"unique", site}, x, detail::first_of_run(x, equal), out, count);
}

// Two arrays of one type would otherwise match std::unique just as well.
template <Recordable T>
Event unique(const Array<T>& x, const Array<T>& out, const Array<std::int64_t>& count, detail::CallSite site = {}) {
  return gridloom::unique(Array<const T>(x), out, count, detail::Equal{}, site);
}

/// out[i] = x[indices[i]]. It waits to check the indices, and throws ArgumentError, with nothing changed, for one
/// outside `x`, for sizes that differ, or if `out` overlaps an input.
template <Recordable T, std::integral I>
Event gather(const Array<T>& x, const Array<I>& indices, const Array<std::remove_const_t<T>>& out,
             detail::CallSite site = {}) {
  const Array<I> at = detail::dense(indices);
  detail::check_indexed_copy("gather", at.indexed(), out.size(), x.size(), x.strided(), out.strided());
  return parallel_for(
      out.size(), [&](const detail::IndexValue& i) { out[i] = x[at[i]]; }, {}, site);
}

/// The same, as a new array.
template <Recordable T, std::integral I>
[[nodiscard]] Array<std::remove_const_t<T>> gather(const Array<T>& x, const Array<I>& indices,
                                                   detail::CallSite site = {}) {
  auto out = Array<std::remove_const_t<T>>::uninitialized(indices.spanned().storage ? indices.device() : x.device(),
                                                          indices.size());
  gather(x, indices, out, site);
  return out;
}

/// out[indices[i]] = x[i], checked as gather() is. Where an index repeats, each number in that element comes from any
/// one of its sources.
template <Recordable T, std::integral I>
Event scatter(const Array<T>& x, const Array<I>& indices, const Array<std::remove_const_t<T>>& out,
              detail::CallSite site = {}) {
  const Array<I> at = detail::dense(indices);
  detail::check_indexed_copy("scatter", at.indexed(), x.size(), out.size(), x.strided(), out.strided());
  return parallel_for(
      x.size(), [&](const detail::IndexValue& i) { out[at[i]] = x[i]; }, {}, site);
}

}  // namespace gridloom
