/// \file
/// Rounding for sizes, which are never negative.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

namespace gridloom::detail {

constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return a / b + (a % b != 0 ? 1 : 0); }
constexpr std::int64_t round_up(std::int64_t a, std::int64_t b) { return ceil_div(a, b) * b; }

constexpr std::int64_t floor_power_of_two(std::int64_t a) {
  return static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(a)));
}
constexpr std::int64_t ceil_power_of_two(std::int64_t a) {
  return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(a)));
}

constexpr std::size_t to_size(std::int64_t a) { return static_cast<std::size_t>(a); }

}  // namespace gridloom::detail
