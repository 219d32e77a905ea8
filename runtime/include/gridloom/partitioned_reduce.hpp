/// \file
/// The reductions of a PartitionedArray. Each has the bits that it has for an Array. A
/// result reaches every rank, and is a plain Array where its form gives one. Segments throw ArgumentError.
#pragma once

#include <gridloom/partitioned_array.hpp>
#include <gridloom/reduce.hpp>

namespace gridloom {

namespace detail {

void reduce_partitioned_array(ArrayReduction which, Scalar scalar, const Partitioned& x, const Partitioned* y,
                              Target& target);

template <class R, class T, int Rank, class Form>
auto reduce_array(ArrayReduction which, const PartitionedArray<T, Rank>& x, const Form& form,
                  const Partitioned* y = nullptr) {
  return deliver<R, Rank>(
      form, [&](Target& target) { reduce_partitioned_array(which, scalar_of<T>(), x.state(), y, target); });
}

template <class Identity, class T, int Rank, class Predicate, class Join, class Form>
auto reduce_truths(Recorder&& recorder, const Identity& identity, const PartitionedArray<T, Rank>& x,
                   Predicate& predicate, Join join, const Form& form) {
  auto map = [&](const auto&... at) -> decltype(cast<bool>(predicate(std::declval<decltype(x(at...))&>()))) {
    Value<T> value = x(at...);
    return cast<bool>(predicate(value));
  };
  return reduce_lambdas<Rank>(std::move(recorder), x.shape(), x.shape(), false, identity, map, join, form, {});
}

}  // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses)
#define GRIDLOOM_REDUCTION_(name, which, Result, finish)                                 \
  template <RealNumber T, int Rank, ReductionForm Form = ToHostForm>                     \
  auto name(const PartitionedArray<T, Rank>& x, const Form& form = {}) {                 \
    return finish(detail::reduce_array<Result>(detail::ArrayReduction::which, x, form)); \
  }
GRIDLOOM_REDUCTION_(sum, sum, SumType<T>, )
GRIDLOOM_REDUCTION_(product, product, SumType<T>, )
GRIDLOOM_REDUCTION_(min_value, min, ComputeType<T>, )
GRIDLOOM_REDUCTION_(max_value, max, ComputeType<T>, )
GRIDLOOM_REDUCTION_(min_max, min_max, MinMax<ComputeType<T>>, )
GRIDLOOM_REDUCTION_(argmin, argmin, Extremum<ComputeType<T>>, detail::if_found)
GRIDLOOM_REDUCTION_(argmax, argmax, Extremum<ComputeType<T>>, detail::if_found)
GRIDLOOM_REDUCTION_(norm, norm, MeanType<T>, )
GRIDLOOM_REDUCTION_(statistics, statistics, Statistics<ComputeType<T>>, )
#undef GRIDLOOM_REDUCTION_

#define GRIDLOOM_TRUTHS_(name, identity, joined)                                                           \
  template <Recordable T, int Rank, PredicateOf<T> Predicate, ReductionForm Form = ToHostForm>             \
  auto name(const PartitionedArray<T, Rank>& x, Predicate&& predicate, const Form& form = {},              \
            detail::CallSite site = {}) {                                                                  \
    return detail::reduce_truths(                                                                          \
        {#name, site}, identity, x, predicate, [](const auto& a, const auto& b) { return joined; }, form); \
  }
GRIDLOOM_TRUTHS_(count_if, std::int64_t{0}, a + b)
GRIDLOOM_TRUTHS_(any, false, a || b)
GRIDLOOM_TRUTHS_(all, true, (a && b))
#undef GRIDLOOM_TRUTHS_
// NOLINTEND(bugprone-macro-parentheses)

template <RealNumber T, int Rank, ReductionForm Form = ToHostForm>
auto any(const PartitionedArray<T, Rank>& x, const Form& form = {}, detail::CallSite site = {}) {
  return gridloom::any(x, detail::Itself{}, form, site);
}

template <RealNumber T, int Rank, ReductionForm Form = ToHostForm>
auto all(const PartitionedArray<T, Rank>& x, const Form& form = {}, detail::CallSite site = {}) {
  return gridloom::all(x, detail::Itself{}, form, site);
}

/// The arrays must be split alike, and have as many elements.
template <RealNumber T, int RankX, int RankY, ReductionForm Form = ToHostForm>
auto dot(const PartitionedArray<T, RankX>& x, const PartitionedArray<T, RankY>& y, const Form& form = {}) {
  return detail::reduce_array<SumType<T>>(detail::ArrayReduction::dot, x, form, &y.state());
}

}  // namespace gridloom
