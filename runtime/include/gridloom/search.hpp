/// \file
/// What sorted arrays are for: searching and merging. And the first few of an order, without sorting all. None waits.
#pragma once

#include <cstdint>
#include <type_traits>

#include <gridloom/parallel_for.hpp>
#include <gridloom/sort.hpp>

namespace gridloom {

/// Some of an array's elements, and where they are in it.
template <class T>
struct Ranked {
  Array<T> values;
  Array<std::int64_t> indices;
};

namespace detail {

/// `out` has room for both.
Event merge_sorted(Recording& ordering, const Layout& layout, const View& first, const View& second, const View& out);

/// How many at the start of `sorted` lie before `value`: those that go before it and, for an upper bound, its equals.
template <bool Upper, class T, class Less>
IndexValue bound_of(const Array<T>& sorted, const Value<std::remove_const_t<T>>& value, Less& less) {
  if (sorted.empty()) return constant(0);
  const auto is_passed = [&](const Value<std::remove_const_t<T>>& element) {
    if constexpr (Upper) {
      return !goes_before(less, value, element);
    } else {
      return goes_before(less, element, value);
    }
  };
  // Every point halves the same lengths, so none branches.
  Var<std::int64_t> first = constant(0);
  Var<std::int64_t> length = sorted.size();
  while_([&] { return length > constant(1); },
         [&] {
           const IndexValue half = length >> constant(1);
           first += select(is_passed(sorted[first + half - constant(1)]), half, constant(0));
           length -= half;
         });
  return first + cast<std::int64_t>(is_passed(sorted[first]));
}

template <bool Upper, class T, class U, int Rank, class Less>
Array<std::int64_t, Rank> bounds_of(const Array<T>& sorted, const Array<U, Rank>& wanted, Less& less, CallSite site) {
  if (sorted.empty()) return Array<std::int64_t, Rank>(wanted.device(), wanted.shape());
  auto places = Array<std::int64_t, Rank>::uninitialized(sorted.device(), wanted.shape());
  const Array<U> all = in_a_row(wanted);
  const Array<std::int64_t> out = places.flatten();
  parallel_for(
      all.size(), [&](const IndexValue& i) { out[i] = bound_of<Upper>(sorted, all[i], less); }, {}, site);
  return places;
}

/// The length of the chunks in which to look for the first k of so many elements. Throws ArgumentError for a bad k.
std::int64_t chunk_for_ranking(const char* what, std::int64_t k, std::int64_t count);

template <class T, class Less>
Array<std::int64_t> argsort_by(const Array<T>& keys, Less& less, CallSite site) {
  if constexpr (std::same_as<Less, Order>) {
    return gridloom::argsort(keys, less);
  } else {
    return gridloom::argsort(keys, less, site);
  }
}

/// The first k elements lie in the k chunks whose own first ones come first, or after the last whole chunk. So only
/// those are sorted.
template <class T, class Less>
Ranked<std::remove_const_t<T>> first_in_order(const char* what, const Array<T>& x, std::int64_t k, Less less,
                                              CallSite site) {
  using Item = std::remove_const_t<T>;
  const std::int64_t chunk = chunk_for_ranking(what, k, x.size());
  const auto pick = [&](std::int64_t count, const auto& index_of) {
    Ranked<Item> picked{Array<Item>::uninitialized(x.device(), count),
                        Array<std::int64_t>::uninitialized(x.device(), count)};
    parallel_for(
        count,
        [&](const IndexValue& i) {
          const IndexValue index = index_of(i);
          picked.values[i] = x[index];
          picked.indices[i] = index;
        },
        {}, site);
    return picked;
  };
  const std::int64_t chunks = x.size() / chunk;
  const auto leaders = Array<Item>::uninitialized(x.device(), chunks);
  const auto find_leader = [&](const IndexValue& c) {
    Var<Item> leader = x[c * chunk];
    for_(constant(1), chunk, [&](const IndexValue& at) {
      const Value<Item> element = x[c * chunk + at];
      leader = select(goes_before(less, element, Value<Item>(leader)), element, Value<Item>(leader));
    });
    leaders[c] = leader;
  };
  parallel_for(chunks, find_leader, {}, site);
  const Array<std::int64_t> chosen = argsort_by(leaders, less, site).slice(0, k);
  if (chunk == 1) return pick(k, [&](const IndexValue& i) { return chosen[i]; });
  gridloom::sort(chosen);
  const Ranked<Item> candidates = pick(k * chunk + x.size() % chunk, [&](const IndexValue& i) {
    return select(i < k * chunk, chosen[i / chunk], chunks) * chunk + i % chunk;
  });
  const Array<std::int64_t> order = argsort_by(candidates.values, less, site);
  return pick(k, [&](const IndexValue& i) { return candidates.indices[order[i]]; });
}

}  // namespace detail

/// For each wanted element: the first place in `sorted` whose element does not go before it, or the size of `sorted`.
/// That must be sorted by `less`.
template <Recordable T, SameElement<T> U, int Rank, OrderingOf<T> Less = Order>
[[nodiscard]] Array<std::int64_t, Rank> lower_bound(const Array<T>& sorted, const Array<U, Rank>& wanted,
                                                    Less less = {}, detail::CallSite site = {}) {
  return detail::bounds_of<false>(sorted, wanted, less, site);
}

/// The same, for the first element that the wanted one goes before.
template <Recordable T, SameElement<T> U, int Rank, OrderingOf<T> Less = Order>
[[nodiscard]] Array<std::int64_t, Rank> upper_bound(const Array<T>& sorted, const Array<U, Rank>& wanted,
                                                    Less less = {}, detail::CallSite site = {}) {
  return detail::bounds_of<true>(sorted, wanted, less, site);
}

/// The same two for one value of the elements' type, in a lambda or on the host.
template <Recordable T, class S, OrderingOf<T> Less = Order>
requires std::same_as<Plain<S>, Plain<T>>
[[nodiscard]] detail::Indexing<std::int64_t, S> lower_bound(const Array<T>& sorted, const S& wanted, Less less = {}) {
  return detail::Indexing<std::int64_t, S>(detail::bound_of<false>(sorted, wanted, less));
}
template <Recordable T, class S, OrderingOf<T> Less = Order>
requires std::same_as<Plain<S>, Plain<T>>
[[nodiscard]] detail::Indexing<std::int64_t, S> upper_bound(const Array<T>& sorted, const S& wanted, Less less = {}) {
  return detail::Indexing<std::int64_t, S>(detail::bound_of<true>(sorted, wanted, less));
}

// Two arrays of one type would otherwise match the standard algorithms of these names just as well.
template <Recordable T, OrderingOf<T> Less>
[[nodiscard]] Array<std::int64_t> lower_bound(const Array<T>& sorted, const Array<T>& wanted, const Less& less,
                                              detail::CallSite site = {}) {
  return gridloom::lower_bound<T, T, 1, Less>(sorted, wanted, less, site);
}
template <Recordable T, OrderingOf<T> Less>
[[nodiscard]] Array<std::int64_t> upper_bound(const Array<T>& sorted, const Array<T>& wanted, const Less& less,
                                              detail::CallSite site = {}) {
  return gridloom::upper_bound<T, T, 1, Less>(sorted, wanted, less, site);
}

/// The elements of two arrays that are sorted by `less`, in one new sorted array. Of equal ones, those of `first` come
/// first.
template <Recordable T, SameElement<T> U, OrderingOf<T> Less = Order>
[[nodiscard]] Array<std::remove_const_t<T>> merge(const Array<T>& first, const Array<U>& second, Less less = {},
                                                  detail::CallSite site = {}) {
  using Item = std::remove_const_t<T>;
  const Array<T> a = detail::dense(first);
  const Array<U> b = detail::dense(second);
  auto out = Array<Item>::uninitialized(a.empty() ? b.device() : a.device(), a.size() + b.size());
  detail::Recorder recorder("merge", site);
  detail::merge_sorted(detail::record_ordering<Item>(recorder, less), detail::layout_of<Item>, a.view(), b.view(),
                       out.view());
  return out;
}

/// What a stable sort by `less` would put first, in that order. Throws ArgumentError unless k is from 0 to the size.
template <Recordable T, OrderingOf<T> Less = Order>
[[nodiscard]] Ranked<std::remove_const_t<T>> smallest(const Array<T>& x, std::int64_t k, Less less = {},
                                                      detail::CallSite site = {}) {
  return detail::first_in_order("smallest", x, k, less, site);
}

/// The k largest, from the largest down. Of equal elements, the earlier ones come first.
template <Recordable T, OrderingOf<T> Less = Order>
[[nodiscard]] Ranked<std::remove_const_t<T>> largest(const Array<T>& x, std::int64_t k, Less less = {},
                                                     detail::CallSite site = {}) {
  if constexpr (std::same_as<Less, Order>) {
    return detail::first_in_order("largest", x, k, less == Order::ascending ? Order::descending : Order::ascending,
                                  site);
  } else {
    using Item = Value<std::remove_const_t<T>>;
    return detail::first_in_order(
        "largest", x, k, [&](const Item& a, const Item& b) { return detail::goes_before(less, b, a); }, site);
  }
}

}  // namespace gridloom
