/// \file
/// The selections of a PartitionedArray. Each gives what it gives for an Array, as new arrays of the same group that
/// are split as any of their size, and waits for their sizes.
#pragma once

#include <gridloom/detail/redistribution.hpp>
#include <gridloom/scan.hpp>
#include <gridloom/select.hpp>

namespace gridloom {

/// What partition() gives for a partitioned array.
template <class T>
struct PartitionedParts {
  PartitionedArray<T> kept;
  PartitionedArray<T> others;
};

namespace detail {

/// A new array that is split as `flat` is, of `mark(i)` for each of its indices.
template <class T, class Mark>
PartitionedArray<bool> marks_for(const PartitionedArray<T>& flat, Mark mark, CallSite site) {
  PartitionedArray<bool> marks = array_like<bool>(flat);
  parallel_for(
      flat.size(), [&](const IndexValue& i) { marks[i] = cast<bool>(mark(i)); }, {}, site);
  return marks;
}

template <class T, class Predicate>
PartitionedArray<bool> mark_by_value(const PartitionedArray<T>& flat, Predicate& predicate, CallSite site) {
  const auto holds = [&](const IndexValue& i) {
    Value<T> value = flat[i];
    return cast<bool>(predicate(value));
  };
  return marks_for(flat, holds, site);
}

/// Whether each element differs from its neighbour on one `side`, which is -1 or 1, or has none there.
template <class T, class Same>
PartitionedArray<bool> mark_changes(const PartitionedArray<T>& flat, Same& equal, int side, CallSite site) {
  const Anywhere<T, 1> around = flat.anywhere();
  const auto changes = [&](const IndexValue& i) {
    const IndexValue other = (min)((max)(i + side, constant(std::int64_t{0})), flat.size() - 1);
    Value<T> neighbour = around[other];
    Value<T> value = flat[i];
    return (other == i) | !cast<bool>(equal(neighbour, value));
  };
  return marks_for(flat, changes, site);
}

template <class T>
PartitionedArray<T> marked(const char* what, const PartitionedArray<T>& flat, const PartitionedArray<bool>& marks,
                           CallSite site) {
  // An alias lends out no share, so the halos stay fresh.
  const PartitionedArray<T> elements = flattened(flat);
  return PartitionedArray<T>(concatenated(what, flat.state(), sizeof(T), [&](int member) {
    return gridloom::copy_if(elements.share(member), marks.share(member), site).view();
  }));
}

}  // namespace detail

template <Recordable T, int Rank, SelectorOf<T> Predicate>
[[nodiscard]] PartitionedArray<T> copy_if(const PartitionedArray<T, Rank>& x, Predicate predicate,
                                          detail::CallSite site = {}) {
  detail::refuse_count_inside_capture("copy_if");
  const PartitionedArray<T> flat = detail::flattened(x);
  return detail::marked("copy_if", flat, detail::mark_by_value(flat, predicate, site), site);
}

/// The arrays must have one group and as many elements.
template <Recordable T, int Rank, int MaskRank>
[[nodiscard]] PartitionedArray<T> copy_if(const PartitionedArray<T, Rank>& x,
                                          const PartitionedArray<bool, MaskRank>& mask, detail::CallSite site = {}) {
  detail::refuse_count_inside_capture("copy_if");
  detail::require_one_group(x.state(), mask.state(), "copy_if");
  detail::check_same_size("copy_if", x.shape(), mask.size());
  const PartitionedArray<T> flat = detail::flattened(x);
  return detail::marked("copy_if", flat, PartitionedArray<bool>(detail::flattened_like(mask.state(), flat.state())),
                        site);
}

template <Recordable T, int Rank, SelectorOf<T> Predicate>
[[nodiscard]] PartitionedParts<T> partition(const PartitionedArray<T, Rank>& x, Predicate predicate,
                                            detail::CallSite site = {}) {
  detail::refuse_count_inside_capture("partition");
  const PartitionedArray<T> flat = detail::flattened(x);
  const PartitionedArray<bool> marks = detail::mark_by_value(flat, predicate, site);
  const auto is_unmarked = [&](const detail::IndexValue& i) { return !marks[i]; };
  return {detail::marked("partition", flat, marks, site),
          detail::marked("partition", flat, detail::marks_for(flat, is_unmarked, site), site)};
}

template <Recordable T, int Rank, ComparisonOf<T> Equal = detail::Equal>
[[nodiscard]] PartitionedArray<T> unique(const PartitionedArray<T, Rank>& x, Equal equal = {},
                                         detail::CallSite site = {}) {
  detail::refuse_count_inside_capture("unique");
  // One lambda serves all members, so it takes the form that is right on any device.
  if constexpr (std::same_as<Equal, detail::Equal>) equal.flushes = true;
  const PartitionedArray<T> flat = detail::flattened(x);
  return detail::marked("unique", flat, detail::mark_changes(flat, equal, -1, site), site);
}

}  // namespace gridloom
