/// \file
/// Floating-point numbers of 16 bits. They are for storage, and need no OpenCL extension: arithmetic on them is in
/// float, and gives a float.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

#include <gridloom/detail/type.hpp>

namespace gridloom {

/// Use it as `half` or `bfloat16`.
template <int ExponentBits>
class ShortFloat {
 public:
  ShortFloat() = default;

  /// Rounds to the nearest, and a tie to the even one. A double is rounded once, and an integer to a float first. Any
  /// NaN becomes the one whose bits are 0x7fff.
  template <class A>
  requires std::is_arithmetic_v<A> || detail::is_short_float_type<A>
  constexpr ShortFloat(A value) {
    if constexpr (std::is_floating_point_v<A> && sizeof(A) > sizeof(float)) {
      bits_ = rounded(to_odd(value));
    } else {
      bits_ = rounded(std::bit_cast<std::uint32_t>(static_cast<float>(value)));
    }
  }

  /// It is exact. A half's signaling NaN becomes a quiet one, as a processor's conversion makes it.
  constexpr operator float() const {
    if constexpr (ExponentBits == 8) return std::bit_cast<float>(std::uint32_t{bits_} << 16);
    const std::uint32_t size = bits_ & 0x7fffU;
    const std::uint32_t wide = size < 0x400 ? std::bit_cast<std::uint32_t>(static_cast<float>(size) * 0x1p-24f)
                                            : (size << 13) + (size < 0x7c00 ? 0x38000000 : 0x70000000);
    return std::bit_cast<float>(wide | (size > 0x7c00 ? 0x400000 : 0) | (bits_ & 0x8000U) << 16);
  }

  [[nodiscard]] static constexpr ShortFloat from_bits(std::uint16_t bits) { return std::bit_cast<ShortFloat>(bits); }
  [[nodiscard]] constexpr std::uint16_t bits() const { return bits_; }

  constexpr ShortFloat& operator+=(RealNumber auto other) { return *this = +*this + +other; }
  constexpr ShortFloat& operator-=(RealNumber auto other) { return *this = +*this - +other; }
  constexpr ShortFloat& operator*=(RealNumber auto other) { return *this = +*this * +other; }
  constexpr ShortFloat& operator/=(RealNumber auto other) { return *this = +*this / +other; }

 private:
  // The conversions must give the bits of those in algorithms/short_floats.cl.

  /// The bits of a float, whose last is set if it is not exact, so that rounding it again gives what rounding once
  /// would.
  template <class Wide>
  static constexpr std::uint32_t to_odd(Wide value) {
    const auto nearest = static_cast<float>(value);
    const auto bits = std::bit_cast<std::uint32_t>(nearest);
    const bool is_inexact = value < nearest || value > nearest;
    return !is_inexact || (bits & 1) != 0 ? bits : (value > nearest) == (value > 0) ? bits + 1 : bits - 1;
  }

  static constexpr std::uint16_t rounded(std::uint32_t bits) {
    const std::uint32_t size = bits & 0x7fffffff;
    if (size > 0x7f800000) return 0x7fff;
    if constexpr (ExponentBits == 8) return static_cast<std::uint16_t>((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
    // Adding 0.5 leaves a subnormal's bits at the end of the float's, rounded.
    const std::uint32_t narrow = size >= 0x47800000 ? 0x7c00
                                 : size >= 0x38800000
                                     ? (size - 0x38000000 + 0xfff + (size >> 13 & 1)) >> 13
                                     : std::bit_cast<std::uint32_t>(std::bit_cast<float>(size) + 0.5f) - 0x3f000000;
    return static_cast<std::uint16_t>(narrow | (bits >> 16 & 0x8000));
  }

  std::uint16_t bits_;
};

/// IEEE 754's binary16: 11 significant bits, and a largest number of 65504.
using half = ShortFloat<5>;
/// The upper half of a float: 8 significant bits, and a float's range.
using bfloat16 = ShortFloat<8>;

}  // namespace gridloom

// NOLINTBEGIN(cert-dcl58-cpp)
/// Beside any other number, they count as a float.
template <int Bits, class A>
requires std::is_arithmetic_v<A>
struct std::common_type<gridloom::ShortFloat<Bits>, A> : std::common_type<float, A> {
};
template <class A, int Bits>
requires std::is_arithmetic_v<A>
struct std::common_type<A, gridloom::ShortFloat<Bits>> : std::common_type<A, float> {
};
template <int Bits, int OtherBits>
requires(Bits != OtherBits) struct std::common_type<gridloom::ShortFloat<Bits>, gridloom::ShortFloat<OtherBits>>
    : std::common_type<float> {
};

template <int Bits>
struct std::numeric_limits<gridloom::ShortFloat<Bits>> : std::numeric_limits<float> {
  using Type = gridloom::ShortFloat<Bits>;

  static constexpr bool is_iec559 = Bits == 5;
  static constexpr int digits = 16 - Bits;
  static constexpr int digits10 = Bits == 5 ? 3 : 2;
  static constexpr int max_digits10 = digits10 + 2;
  static constexpr int max_exponent = 1 << (Bits - 1);
  static constexpr int min_exponent = 3 - max_exponent;
  static constexpr int max_exponent10 = Bits == 5 ? 4 : 38;
  static constexpr int min_exponent10 = Bits == 5 ? -4 : -37;

  static constexpr Type infinity() { return std::numeric_limits<float>::infinity(); }
  static constexpr Type(max)() { return Type::from_bits(static_cast<std::uint16_t>(infinity().bits() - 1)); }
  static constexpr Type lowest() { return -(max)(); }
  static constexpr Type(min)() { return Type::from_bits(1 << (digits - 1)); }
  static constexpr Type denorm_min() { return Type::from_bits(1); }
  static constexpr Type epsilon() { return 1.0f / (1 << (digits - 1)); }
  static constexpr Type round_error() { return 0.5f; }
  // NOLINTBEGIN(readability-identifier-naming)
  static constexpr Type quiet_NaN() { return Type::from_bits(0x7fff); }
  static constexpr Type signaling_NaN() { return Type::from_bits(static_cast<std::uint16_t>(infinity().bits() + 1)); }
  // NOLINTEND(readability-identifier-naming)
};
// NOLINTEND(cert-dcl58-cpp)
