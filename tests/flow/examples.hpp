/// \file
/// Functions as users write them, each of two ints. One text serves plain numbers and a lambda's.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <utility>
#include <vector>

#include <gridloom/gridloom.hpp>

namespace flow {

using gridloom::cast;
using gridloom::forever;
using gridloom::range;

template <class T>
struct Interval {
  T low, high;

  Interval operator+(const Interval& other) const { return {low + other.low, high + other.high}; }
  Interval& operator|=(const Interval& other) {
    if (other.low < low) low = other.low;
    if (other.high > high) high = other.high;
    return *this;
  }
  [[nodiscard]] T width() const {
    if (high < low) return 0;
    return high - low;
  }
};

template <class T>
T sign(T a) {
  if (a > 0) return 1;
  return a < 0 ? T(-1) : T(0);
}

template <class T>
T standard_choices(T a, T b) {
  const auto [low, high] = std::minmax(a, b);
  return std::max(a, b) + 3 * std::min(a, 4) + 7 * std::clamp(a, -2, 5) + std::clamp(a, T(-1), T(3)) +
         11 * (high - low) + std::max({a, b, a * b});
}

template <class T>
T own_struct(T a, T b) {
  Interval<T> all{a, b};
  for (auto k : range(b % 4)) all |= Interval<T>{a - k, a + k} + all;
  return all.width() * sign(a - b);
}

template <class T>
T plain_state(T a, T b) {
  int count = 0;
  bool seen = false;
  for (int bit = 0; bit < 6; ++bit) {
    if ((a >> bit & 1) != 0) ++count;
    if (b == bit) seen = true;
  }
  const std::array table{3, 1, 4, 1, 5, 9, 2};
  if (seen) return a + table[static_cast<std::size_t>(count)];
  return b * count;
}

template <class T>
T chosen_reference(T a, T b) {
  T& smaller = a < b ? a : b;
  if (smaller % 2 == 0) smaller += 100;
  if (a > b) std::swap(a, b);
  return a * 1000 + b;
}

template <class T>
T sorting_network(T a, T b) {
  std::array<T, 4> items{a, b, a ^ b, a - b};
  for (std::size_t end = items.size(); end > 1; --end) {
    for (std::size_t k = 1; k < end; ++k) {
      if (items[k] < items[k - 1]) std::swap(items[k], items[k - 1]);
    }
  }
  return items[0] + 10 * items[1] + 100 * items[2] + 1000 * items[3];
}

template <class T>
T collatz(T a, T b) {
  auto n = a * a + 1;
  for (auto step : forever()) {
    if (n == 1 || step > 40 + b) return cast<int>(step);
    n = n % 2 == 0 ? n / 2 : 3 * n + 1;
  }
  return -1;
}

template <class T>
T euclid(T a, T b) {
  for ([[maybe_unused]] auto step : forever()) {
    if (b == 0) break;
    a = std::exchange(b, a % b);
  }
  return a;
}

template <class T>
T nested_jumps(T a, T b) {
  T total = 0;
  for (auto outer : range(a, b + 5)) {
    if (outer % 3 == 0) continue;
    for (auto inner : range(outer, -6, -2)) {
      if (inner == b) break;
      if (total > 60) return -total;
      total += inner * inner;
    }
    ++total;
  }
  return total;
}

template <class T>
std::optional<T> first_divisor(T n) {
  for (auto k : range(2, n)) {
    if (n % k == 0) return k;
  }
  return std::nullopt;
}

template <class T>
T optional_result(T a, T b) {
  return first_divisor<T>(a * a + b).value_or(T(0));
}

template <class T>
T either_variable(T a, T b) {
  T first = 0;
  T second = 0;
  for (auto k : range(6)) {
    if ((a >> k & 1) != 0) {
      first = std::max(first, b + k);
    } else {
      second = std::max(second, b + k);
    }
  }
  return first * 100 + second;
}

template <class T>
T mixed_styles(T a, T b) {
  if (a == 3) return b;
  gridloom::Var<int> total = 0;
  gridloom::for_(a, [&](auto k) {
    gridloom::if_(k == 7, gridloom::break_);
    if (k % 2 == 0) return;
    for (auto more : range(b)) total += 3 * (k ^ more);
  });
  gridloom::while_([&] { return total > 50; }, [&] { total /= 3; });
  if constexpr (gridloom::Wrapped<T>) {
    return total;
  } else {
    return gridloom::host_value(total);
  }
}

template <class T>
T many_returns(T a, T b) {
  for (int k = 0; k < 40; ++k) {
    if (a * b == k - 10) return k * k;
    if (a > k) b = b + 1;
  }
  return b;
}

template <class T>
struct Example {
  const char* name;
  T (*function)(T, T);
};

template <class T>
inline constexpr std::array<Example<T>, 12> examples{{
    {"standard_choices", standard_choices<T>},
    {"own_struct", own_struct<T>},
    {"plain_state", plain_state<T>},
    {"chosen_reference", chosen_reference<T>},
    {"sorting_network", sorting_network<T>},
    {"collatz", collatz<T>},
    {"euclid", euclid<T>},
    {"nested_jumps", nested_jumps<T>},
    {"optional_result", optional_result<T>},
    {"either_variable", either_variable<T>},
    {"mixed_styles", mixed_styles<T>},
    {"many_returns", many_returns<T>},
}};

/// Each example is called with every pair of operands in [least_operand, least_operand + side).
inline constexpr int side = 20;
inline constexpr int least_operand = -6;

inline std::vector<int> on_host(std::size_t example) {
  std::vector<int> results(std::size_t{side} * side);
  for (int point = 0; int& result : results) {
    result = examples<int>[example].function(point / side + least_operand, point % side + least_operand);
    ++point;
  }
  return results;
}

inline auto lambda_of(std::size_t example, const gridloom::Array<int>& out) {
  return [example, &out](auto point) {
    const auto function = examples<gridloom::Value<int>>[example].function;
    out[point] = function(point / side + least_operand, point % side + least_operand);
  };
}

}  // namespace flow
