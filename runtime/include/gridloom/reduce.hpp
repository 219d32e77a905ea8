/// \file
/// Reductions. Their order of operations depends on the element count alone (docs/reductions.md), so a result has the
/// same bits on every device with IEEE arithmetic, under every tuning. reduction_forms.hpp describes the `form`.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <type_traits>

#include <gridloom/complex.hpp>
#include <gridloom/detail/recorder.hpp>
#include <gridloom/reduction_forms.hpp>
#include <gridloom/struct.hpp>

namespace gridloom {

/// What sums and products of T accumulate in: its ComputeType if that is float or double, else 64 bits that wrap
/// around, signed for bool.
template <RealNumber T>
using SumType =
    std::conditional_t<std::is_floating_point_v<ComputeType<T>>, ComputeType<T>,
                       std::conditional_t<std::is_signed_v<T> || SameElement<T, bool>, std::int64_t, std::uint64_t>>;

/// The type of a mean or a norm of T: float if that is its ComputeType, else double.
template <RealNumber T>
using MeanType = std::conditional_t<std::same_as<ComputeType<T>, float>, float, double>;

template <Number T>
struct MinMax {
  T min;
  T max;
};
GRIDLOOM_STRUCT_TEMPLATE_(MinMax<T>, min, max);

/// An element, and its index in row-major order within its line. In an Array, the index for an empty line is -1.
template <Number T>
struct Extremum {
  std::int64_t index;
  T value;
};
GRIDLOOM_STRUCT_TEMPLATE_(Extremum<T>, index, value);

template <Number T>
struct Statistics {
  std::int64_t count;
  MeanType<T> mean;      ///< NaN for no elements.
  MeanType<T> variance;  ///< Of the population: the mean squared distance from the mean.
  T min;
  T max;
};
GRIDLOOM_STRUCT_TEMPLATE_(Statistics<T>, count, mean, variance, min, max);

namespace detail {

enum class ArrayReduction : std::uint8_t { sum, dot, product, min, max, min_max, argmin, argmax, norm, statistics };

void reduce_array(ArrayReduction which, Scalar scalar, const Shape& shape, const View& x, const View& y,
                  Target& target);
void reduce_recorded(Recording& recording, const Space& space, const Shape& shape, bool in_order,
                     const LambdaOptions& options, Target& target);

void reduce_partitioned(Recording& recording, const Space& space, const Shape& shape, bool in_order,
                        const LambdaOptions& options, Target& target);

template <class R, class T, int Rank, class Form>
auto reduce_array(ArrayReduction which, const Array<T, Rank>& x, const Form& form, const View& y = {}) {
  return deliver<R, Rank>(
      form, [&](Target& target) { reduce_array(which, scalar_of<T>(), x.shape(), dense(x).view(), y, target); });
}

template <class T>
std::optional<Extremum<T>> if_found(const Extremum<T>& found) {
  return found.index >= 0 ? std::optional(found) : std::nullopt;
}
template <class T, int Rank>
Array<T, Rank> if_found(const Array<T, Rank>& found) {
  return found;
}

template <class T, class Mapped>
concept HoldsNumber = Number<T> && Number<Mapped> && !std::same_as<T, bool> &&
                      (std::floating_point<T> == std::floating_point<Mapped>
                           ? (sizeof(T) > sizeof(Mapped) ||
                              (sizeof(T) == sizeof(Mapped) && (std::is_signed_v<Mapped> || std::is_unsigned_v<T>)))
                           : std::floating_point<T>);

/// Whether a T holds what a map gives without losing its fraction or its upper bits.
template <class T, class Mapped>
concept Accumulates = std::same_as<T, Mapped> || HoldsNumber<T, ComputeType<Mapped>> ||
    (ComplexType<T> &&
     (HoldsNumber<typename T::value_type, ComputeType<Mapped>> || std::same_as<Mapped, std::complex<float>>));

template <class Map>
concept GivesTerms = LoopBody<Map> && !std::is_void_v<ResultOfBody<Map>>;

template <class Map, class T>
concept TakesAccumulator =
    !GivesTerms<Map> && (LoopBody<Map> || NotGeneric<Map> || std::invocable<Map&, IndexValue&, T&>);

template <class T, class Join>
void record_join(Recorder& recorder, Join& join) {
  recorder.function<T>([&] {
    auto a = recorder.input<T>(Input::a);
    auto b = recorder.input<T>(Input::b);
    static_assert(!std::integral<T> || !std::floating_point<Plain<decltype(join(a, b))>>,
                  "the identity is an integer, or a scan's output is, and would narrow what the join gives");
    return join(a, b);
  });
}

/// `shape` is what the form's axes refer to.
template <int Rank, class Identity, class Map, class Join, class Form>
auto reduce_lambdas(Recorder&& recorder, const Space& space, const Shape& shape, bool in_order,
                    const Identity& identity, Map& map, Join& join, const Form& form, const LambdaOptions& options) {
  using T = Plain<Identity>;
  static_assert(!is_short_float_type<T>, "half and bfloat16 reduce in float; give a float as the identity");
  const T neutral = host_value(identity);
  recorder.function<T>([&] { return neutral; });
  static_assert(Recordable<Plain<ResultOfBody<Map>>>,
                "a map gives one number or struct; for several values, return make<T>(a, b, c)");
  static_assert(!Recordable<Plain<ResultOfBody<Map>>> || Accumulates<T, Plain<ResultOfBody<Map>>>,
                "the identity's type is the result's, and would narrow what the map gives; write 0.0f, 0.0 or "
                "std::int64_t{0} for 0");
  record_over<T>(recorder, space, map);
  record_join<T>(recorder, join);
  check_known_indices(recorder.recording(), space);
  const auto run = recorder.uses_partitioned_arrays() ? reduce_partitioned : reduce_recorded;
  return deliver<T, Rank>(form,
                          [&](Target& target) { run(recorder.recording(), space, shape, in_order, options, target); });
}

}  // namespace detail

/// The sum: 0 for no elements.
template <RealNumber T, int Rank, ReductionForm Form = ToHostForm>
auto sum(const Array<T, Rank>& x, const Form& form = {}) {
  return detail::reduce_array<SumType<T>>(detail::ArrayReduction::sum, x, form);
}

/// The sum of products of two arrays of one size, in row-major order whatever their shapes. An Axis is one of `x`.
template <RealNumber T, int RankX, SameElement<T> U, int RankY, ReductionForm Form = ToHostForm>
auto dot(const Array<T, RankX>& x, const Array<U, RankY>& y, const Form& form = {}) {
  return detail::reduce_array<SumType<T>>(detail::ArrayReduction::dot, x, form, detail::dense(y).view());
}

/// The product: 1 for no elements.
template <RealNumber T, int Rank, ReductionForm Form = ToHostForm>
auto product(const Array<T, Rank>& x, const Form& form = {}) {
  return detail::reduce_array<SumType<T>>(detail::ArrayReduction::product, x, form);
}

/// The smallest element, with -0 below 0: NaN if there is one, and for no elements +inf or the type's largest.
template <RealNumber T, int Rank, ReductionForm Form = ToHostForm>
auto min_value(const Array<T, Rank>& x, const Form& form = {}) {
  return detail::reduce_array<ComputeType<T>>(detail::ArrayReduction::min, x, form);
}

/// The largest element: NaN if there is one, and for no elements -inf or the type's lowest.
template <RealNumber T, int Rank, ReductionForm Form = ToHostForm>
auto max_value(const Array<T, Rank>& x, const Form& form = {}) {
  return detail::reduce_array<ComputeType<T>>(detail::ArrayReduction::max, x, form);
}

/// Both, as a MinMax, in one pass.
template <RealNumber T, int Rank, ReductionForm Form = ToHostForm>
auto min_max(const Array<T, Rank>& x, const Form& form = {}) {
  return detail::reduce_array<MinMax<ComputeType<T>>>(detail::ArrayReduction::min_max, x, form);
}

/// The Extremum that is the first NaN, else the first of the smallest elements. The host gets a std::optional, which is
/// empty for no elements.
template <RealNumber T, int Rank, ReductionForm Form = ToHostForm>
auto argmin(const Array<T, Rank>& x, const Form& form = {}) {
  return detail::if_found(detail::reduce_array<Extremum<ComputeType<T>>>(detail::ArrayReduction::argmin, x, form));
}

/// As argmin(), for the largest.
template <RealNumber T, int Rank, ReductionForm Form = ToHostForm>
auto argmax(const Array<T, Rank>& x, const Form& form = {}) {
  return detail::if_found(detail::reduce_array<Extremum<ComputeType<T>>>(detail::ArrayReduction::argmax, x, form));
}

/// The Euclidean norm, as a MeanType. It overflows or underflows only where the result itself does.
template <RealNumber T, int Rank, ReductionForm Form = ToHostForm>
auto norm(const Array<T, Rank>& x, const Form& form = {}) {
  return detail::reduce_array<MeanType<T>>(detail::ArrayReduction::norm, x, form);
}

/// The Statistics, in one pass that stays accurate for values far from 0.
template <RealNumber T, int Rank, ReductionForm Form = ToHostForm>
auto statistics(const Array<T, Rank>& x, const Form& form = {}) {
  return detail::reduce_array<Statistics<ComputeType<T>>>(detail::ArrayReduction::statistics, x, form);
}

/// Joins `map(indices...)` over the space. `map` runs once for each point, and may store as a parallel_for's body does.
///
/// `join` must be associative and commutative, and joining with `identity` must change nothing. The result has the
/// identity's type, which may be a struct of up to 256 bytes.
template <class Identity, LoopBody Map, class Join, ReductionForm Form = ToHostForm>
requires Recordable<Plain<Identity>> && detail::GivesTerms<Map>
auto reduce(const Space& space, const Identity& identity, Map&& map, Join&& join, const Form& form = {},
            const LambdaOptions& options = {}, detail::CallSite site = {}) {
  return detail::reduce_lambdas<detail::rank_of_body<Map>()>({"reduce", site}, space, space.shape(), false, identity,
                                                             map, join, form, options);
}

/// The same, where a count and an identity of one type would otherwise select std::reduce.
template <class Count, class Map, class Join>
requires std::integral<Count> && LoopBody<Map> Count reduce(Count count, Count identity, Map map, Join join) {
  return gridloom::reduce(Space(count), identity, map, join);
}

/// These two do not compile, and say what to write instead.
template <class Identity, class Map, class Join, class... More>
requires Recordable<Plain<Identity>> && detail::TakesAccumulator<Map, Identity> detail::Refused reduce(
    const Space& /*space*/, const Identity& /*identity*/, Map&& /*map*/, Join&& /*join*/, const More&... /*more*/) {
  detail::refuse_accumulator<Map>();
  return {};
}
template <class Map, class... More>
requires std::is_class_v<Map> &&(!Recordable<Plain<Map>>)detail::Refused
    reduce(const Space& /*space*/, const Map& /*map*/, const More&... /*more*/) {
  detail::refuse_accumulator<Map>();
  return {};
}

/// As reduce(), but operands keep their row-major order, so that `join` need not commute.
template <class Identity, LoopBody Map, class Join, ReductionForm Form = ToHostForm>
requires Recordable<Plain<Identity>>
auto fold(const Space& space, const Identity& identity, Map&& map, Join&& join, const Form& form = {},
          const LambdaOptions& options = {}, detail::CallSite site = {}) {
  return detail::reduce_lambdas<detail::rank_of_body<Map>()>({"fold", site}, space, space.shape(), true, identity, map,
                                                             join, form, options);
}

namespace detail {

template <class T>
concept ComplexElement = ComplexType<std::remove_const_t<T>>;

/// Reduces `term(i)` for each element `i` of `x`, in row-major order.
template <class T, int Rank, class Term, class Join, class Form>
auto reduce_terms(Recorder&& recorder, const Array<T, Rank>& x, int identity, Term term, Join join, const Form& form) {
  return reduce_lambdas<Rank>(std::move(recorder), x.size(), x.shape(), false,
                              std::remove_const_t<T>(static_cast<float>(identity)), term, join, form, {});
}

}  // namespace detail

/// These three have the bits of reduce() with `+` or `*`. dot() does not conjugate.
template <detail::ComplexElement T, int Rank, ReductionForm Form = ToHostForm>
auto sum(const Array<T, Rank>& x, const Form& form = {}, detail::CallSite site = {}) {
  return detail::reduce_terms(
      {"sum", site}, x, 0, [xs = detail::in_a_row(x)](const detail::IndexValue& i) { return xs[i]; }, std::plus(),
      form);
}
template <detail::ComplexElement T, int Rank, ReductionForm Form = ToHostForm>
auto product(const Array<T, Rank>& x, const Form& form = {}, detail::CallSite site = {}) {
  return detail::reduce_terms(
      {"product", site}, x, 1, [xs = detail::in_a_row(x)](const detail::IndexValue& i) { return xs[i]; },
      std::multiplies(), form);
}
template <detail::ComplexElement T, int RankX, SameElement<T> U, int RankY, ReductionForm Form = ToHostForm>
auto dot(const Array<T, RankX>& x, const Array<U, RankY>& y, const Form& form = {}, detail::CallSite site = {}) {
  detail::check_same_size("dot", x.shape(), y.size());
  const auto term = [xs = detail::in_a_row(x), ys = detail::in_a_row(y)](const detail::IndexValue& i) {
    return xs[i] * ys[i];
  };
  return detail::reduce_terms({"dot", site}, x, 0, term, std::plus(), form);
}

/// A function that takes an element's Value and gives a truth value.
template <class F, class T>
concept PredicateOf = requires(F predicate, Value<std::remove_const_t<T>> value) {
  { predicate(value) } -> Operand;
};

namespace detail {

struct Itself {
  template <class V>
  V operator()(const V& value) const {
    return value;
  }
};

template <class Identity, class T, int Rank, class Predicate, class Join, class Form>
auto reduce_truths(Recorder&& recorder, const Identity& identity, const Array<T, Rank>& x, Predicate& predicate,
                   Join join, const Form& form) {
  const Array<T> flat = in_a_row(x);
  auto map = [&](const IndexValue& i) {
    Value<std::remove_const_t<T>> value = flat[i];
    return cast<bool>(predicate(value));
  };
  return reduce_lambdas<Rank>(std::move(recorder), x.size(), x.shape(), false, identity, map, join, form, {});
}

}  // namespace detail

/// How many elements satisfy the predicate, as a std::int64_t.
template <Recordable T, int Rank, PredicateOf<T> Predicate, ReductionForm Form = ToHostForm>
auto count_if(const Array<T, Rank>& x, Predicate&& predicate, const Form& form = {}, detail::CallSite site = {}) {
  return detail::reduce_truths(
      {"count_if", site}, std::int64_t{0}, x, predicate, [](const auto& a, const auto& b) { return a + b; }, form);
}

/// Whether any element satisfies the predicate. All are looked at.
template <Recordable T, int Rank, PredicateOf<T> Predicate, ReductionForm Form = ToHostForm>
auto any(const Array<T, Rank>& x, Predicate&& predicate, const Form& form = {}, detail::CallSite site = {}) {
  return detail::reduce_truths(
      {"any", site}, false, x, predicate, [](const auto& a, const auto& b) { return a || b; }, form);
}

/// Whether every element satisfies the predicate: true for no elements.
template <Recordable T, int Rank, PredicateOf<T> Predicate, ReductionForm Form = ToHostForm>
auto all(const Array<T, Rank>& x, Predicate&& predicate, const Form& form = {}, detail::CallSite site = {}) {
  return detail::reduce_truths(
      {"all", site}, true, x, predicate, [](const auto& a, const auto& b) { return a && b; }, form);
}

/// Whether any element is other than 0.
template <RealNumber T, int Rank, ReductionForm Form = ToHostForm>
auto any(const Array<T, Rank>& x, const Form& form = {}, detail::CallSite site = {}) {
  return gridloom::any(x, detail::Itself{}, form, site);
}

/// Whether every element is other than 0.
template <RealNumber T, int Rank, ReductionForm Form = ToHostForm>
auto all(const Array<T, Rank>& x, const Form& form = {}, detail::CallSite site = {}) {
  return gridloom::all(x, detail::Itself{}, form, site);
}

}  // namespace gridloom
