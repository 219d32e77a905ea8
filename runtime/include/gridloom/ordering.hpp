/// \file
/// How sorts and searches compare elements.
#pragma once

#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

#include <gridloom/detail/recorder.hpp>
#include <gridloom/math.hpp>

namespace gridloom {

/// Of numbers: -0 equals +0, and NaN is the largest. Equal keys keep their order under both.
enum class Order { ascending, descending };

/// A function of two Values of T that gives a truth value, such as a lambda with `auto` parameters. It must not store.
template <class F, class T>
concept ComparisonOf = requires(F compare, Value<std::remove_const_t<T>> value) {
  { compare(value, value) } -> Operand;
};

/// An Order for numbers, or a function that says whether its first operand goes before its second. If that is no strict
/// weak ordering, as `a < b` is not beside a NaN, elements come out in an unspecified order, but none is lost.
template <class F, class T>
concept OrderingOf = (std::same_as<F, Order> && RealNumber<std::remove_const_t<T>>) || ComparisonOf<F, T>;

namespace detail {

/// A number that `<` puts in the Order. Floats go by their bits, since a device may take subnormal ones for zero.
template <class T>
auto ascending_key(const Value<T>& value) {
  if constexpr (std::integral<T>) {
    return value;
  } else {
    using Bits = std::make_signed_t<BitsOf<T>>;
    constexpr Bits most = std::numeric_limits<Bits>::max();
    const Value<Bits> bits = gridloom::bit_cast<Bits>(value);
    const auto magnitude = bits & constant(most);
    const auto infinity = constant(std::bit_cast<Bits>(std::numeric_limits<T>::infinity()));
    return select(magnitude > infinity, constant(most), select(bits < constant(Bits{0}), -magnitude, magnitude));
  }
}

template <class Less, class T>
Value<bool> goes_before(Less& less, Value<T> a, Value<T> b) {
  if constexpr (std::same_as<std::remove_const_t<Less>, Order>) {
    return less == Order::ascending ? ascending_key(a) < ascending_key(b) : ascending_key(b) < ascending_key(a);
  } else {
    return cast<bool>(less(a, b));
  }
}

/// Records the one function that a merge sort needs.
template <class T, class Less>
Recording& record_ordering(Recorder& recorder, Less& less) {
  recorder.function<bool>([&] {
    const Value<T> a = recorder.input<T>(Input::a);
    const Value<T> b = recorder.input<T>(Input::b);
    return goes_before(less, a, b);
  });
  return recorder.recording();
}

}  // namespace detail
}  // namespace gridloom
