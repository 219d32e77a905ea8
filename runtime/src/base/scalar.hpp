/// \file
/// Numbers whose type is known only at run time.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include <gridloom/detail/type.hpp>

namespace gridloom::detail {

constexpr bool is_float(Scalar scalar) { return scalar >= Scalar::f16; }
constexpr bool is_short_float(Scalar scalar) { return scalar == Scalar::f16 || scalar == Scalar::bf16; }
/// As ComputeType.
constexpr Scalar computed_in(Scalar scalar) { return is_short_float(scalar) ? Scalar::f32 : scalar; }

/// The value of the bits of a half or a bfloat16.
float short_float_value(Scalar scalar, std::uint64_t bits);

std::int64_t size_of(Scalar scalar);

/// The name in C++, for messages.
std::string_view cpp_name(Scalar scalar);

/// Calls `function` with the number at `bytes`, in its own type. A half or a bfloat16 is passed as its bits.
template <class F>
auto visit_scalar(Scalar scalar, const void* bytes, const F& function) {
  const auto as = [&](auto value) {
    std::memcpy(&value, bytes, sizeof(value));
    return function(value);
  };
  switch (scalar) {
    case Scalar::boolean: return as(bool{});
    case Scalar::i8: return as(std::int8_t{});
    case Scalar::i16: return as(std::int16_t{});
    case Scalar::u16:
    case Scalar::bf16:
    case Scalar::f16: return as(std::uint16_t{});
    case Scalar::i32: return as(std::int32_t{});
    case Scalar::u32: return as(std::uint32_t{});
    case Scalar::i64: return as(std::int64_t{});
    case Scalar::u64: return as(std::uint64_t{});
    case Scalar::f32: return as(float{});
    case Scalar::f64: return as(double{});
    default: return as(std::uint8_t{});
  }
}

/// Converts a number to another type. Returns false if that would change its value, or turn a floating-point number
/// into an integer. A double may round to a float.
[[nodiscard]] bool convert_keeping_value(Scalar from, const void* value, Scalar to, void* result);

}  // namespace gridloom::detail
