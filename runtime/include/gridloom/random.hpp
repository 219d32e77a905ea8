/// \file
/// Random numbers with no state: each is a function of a seed, a counter such as the loop's index, and a draw that
/// tells apart several numbers for one counter. The host computes the same ones from plain arguments.
#pragma once

#include <concepts>
#include <cstdint>
#include <limits>

#include <gridloom/math.hpp>

namespace gridloom {

namespace detail {
std::uint64_t philox(std::uint64_t seed, std::uint64_t counter, std::uint64_t draw);

/// A constant that leaves the kind of a Result to the other operands.
template <class... Operands, class T>
Result<T, Operands...> constant_among(T value) {
  if constexpr ((Wrapped<Operands> || ...)) {
    return Result<T, Operands...>(constant(value));
  } else {
    return value;
  }
}
}  // namespace detail

/// 64 bits: the first two words, low then high, of Philox4x32-10 with `seed` as its key and {counter, draw} as its
/// counter. They are the same on every device.
template <IntegerOperand S, IntegerOperand C, IntegerOperand D = int>
[[nodiscard]] Result<std::uint64_t, S, C, D> random_bits(const S& seed, const C& counter, const D& draw = 0) {
  return detail::compute<std::uint64_t, std::uint64_t>(detail::Op::random_bits, detail::philox, seed, counter, draw);
}

/// Uniform in [0, 1), from the top bits of random_bits(). The same on every device.
template <std::floating_point T = float, IntegerOperand S, IntegerOperand C, IntegerOperand D = int>
[[nodiscard]] Result<T, S, C, D> random_uniform(const S& seed, const C& counter, const D& draw = 0) {
  constexpr int digits = std::numeric_limits<T>::digits;
  using Bits = std::conditional_t < digits<32, std::int32_t, std::int64_t>;
  const auto top = cast<Bits>(random_bits(seed, counter, draw) >> detail::constant_among<S, C, D>(64 - digits));
  return cast<T>(top) * detail::constant_among<S, C, D>(1 / static_cast<T>(std::uint64_t{1} << digits));
}

/// Normal, with mean 0 and variance 1. It uses log and cos, so its last bits differ between devices.
template <std::floating_point T = float, IntegerOperand S, IntegerOperand C, IntegerOperand D = int>
[[nodiscard]] Result<T, S, C, D> random_normal(const S& seed, const C& counter, const D& draw = 0) {
  const auto radius = sqrt(T{-2} * log(T{1} - random_uniform<T>(seed, counter, draw)));
  return radius * cos(static_cast<T>(6.283185307179586) * random_uniform<T>(seed, counter, ~cast<std::uint64_t>(draw)));
}

}  // namespace gridloom
