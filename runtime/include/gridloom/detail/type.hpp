/// \file
/// What the untyped runtime knows about a C++ type.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

namespace gridloom {

/// A type whose bytes can be copied to a device and mean the same there.
template <class T>
concept Storable = std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> && !std::is_array_v<T> &&
                   !std::is_volatile_v<T> && !std::same_as<std::remove_const_t<T>, long double>;

/// bool, an integer of up to 64 bits, float or double.
template <class T>
concept Number = std::is_arithmetic_v<T> && sizeof(T) <= 8 && Storable<T>;

template <int ExponentBits>
class ShortFloat;

namespace detail {

template <class T>
inline constexpr bool is_short_float_type =
    std::same_as<std::remove_const_t<T>, ShortFloat<5>> || std::same_as<std::remove_const_t<T>, ShortFloat<8>>;

/// `none` stands for a struct or any other type that is just bytes.
enum class Scalar : std::uint8_t { none, boolean, i8, u8, i16, u16, i32, u32, i64, u64, f16, f32, f64, bf16 };

template <class T>
constexpr Scalar scalar_of() {
  using enum Scalar;
  if constexpr (std::is_enum_v<T>) {
    return scalar_of<std::underlying_type_t<T>>();
  } else if constexpr (is_short_float_type<T>) {
    return std::same_as<std::remove_const_t<T>, ShortFloat<5>> ? f16 : bf16;
  } else if constexpr (!Number<T>) {
    return none;
  } else if constexpr (std::same_as<std::remove_const_t<T>, bool>) {
    return boolean;
  } else if constexpr (std::is_floating_point_v<T>) {
    return sizeof(T) == 4 ? f32 : f64;
  } else if constexpr (std::is_signed_v<T>) {
    return sizeof(T) == 1 ? i8 : sizeof(T) == 2 ? i16 : sizeof(T) == 4 ? i32 : i64;
  } else {
    return sizeof(T) == 1 ? u8 : sizeof(T) == 2 ? u16 : sizeof(T) == 4 ? u32 : u64;
  }
}

/// The form of cl_float4 and its kin, whose header is not included here.
template <class T>
concept VectorUnion = std::is_union_v<T> && Number<std::remove_extent_t<decltype(T::s)>> && sizeof(T) == sizeof(T::s) &&
                      std::extent_v<decltype(T::s)> >= 2 && 16 % std::extent_v<decltype(T::s)> == 0;

/// The form of std::complex.
template <class T>
concept ComplexPair = std::floating_point<typename T::value_type> && Number<typename T::value_type> &&
                          sizeof(T) == 2 * sizeof(typename T::value_type) &&
                      requires(const T& number) {
  number.real();
  number.imag();
};

struct Type {
  Scalar scalar = Scalar::none;  ///< Of each lane.
  std::int64_t size = 0;
  std::int64_t lanes = 1;
  bool is_complex = false;
};

template <Storable T>
constexpr Type make_type() {
  if constexpr (VectorUnion<T>) {
    return {scalar_of<std::remove_extent_t<decltype(T::s)>>(), sizeof(T), std::extent_v<decltype(T::s)>};
  } else if constexpr (ComplexPair<T>) {
    return {scalar_of<typename T::value_type>(), sizeof(T), 2, true};
  } else {
    return {scalar_of<T>(), sizeof(T)};
  }
}

template <Storable T>
inline constexpr Type type_of = make_type<T>();

}  // namespace detail

/// A Number, a half or a bfloat16.
template <class T>
concept RealNumber = Number<T> || detail::is_short_float_type<T>;

/// What a T is computed and reduced in: float for half and bfloat16, else T without const.
template <class T>
using ComputeType = std::conditional_t<detail::is_short_float_type<T>, float, std::remove_const_t<T>>;

}  // namespace gridloom
